//! Has a worker do a whole reconstruction with an exercise's code, and checks its sums.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use common::check::{Inputs, Place, Plan, Settings, Trials};
use common::compare::Mismatch;
use common::{Answer, Case, Context, Cost, Exercise, Resident, Sizes, Task, Values};
use indicatif::{ProgressBar, ProgressStyle};
use warplab::emulator::{Finding, Kind};

use super::engine::Engine;
use crate::input::{Input, Voxels};
use crate::judge::reconstruction::{Wrong, first_wrong, lattices};
use crate::recon::acquisition::Acquisition;
use crate::recon::job::{self, Job};
use crate::recon::toeplitz::Toeplitz;
use crate::recon::trajectory::Trajectory;
use crate::recon::{Images, Method, image_grid, phantom};

/// The runner's view of a job. A worker finds code by its exercise's name, so the stand-in has that name,
/// but the limits of a whole reconstruction.
pub struct StandIn {
    exercise: Exercise,
    cost: Arc<Mutex<Cost>>,
    settings: Settings,
}

struct WholeJob(Sizes, Arc<Mutex<Cost>>);

impl Task for WholeJob {
    fn sizes(&self) -> Sizes {
        self.0.clone()
    }

    fn cost(&self, _: &common::Size) -> Cost {
        *self.1.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, _: &Case) -> warplab::Result<Answer> {
        unreachable!("a worker has the exercise's own task")
    }

    /// That needs the scan, which [`Reconstructor::run`] has.
    fn judge(&self, _: &Case, _: &Answer) -> Result<Option<Mismatch>> {
        Ok(None)
    }
}

impl StandIn {
    pub fn new(context: &Context<'_>, real: &Exercise) -> Self {
        let cost = Arc::new(Mutex::new(Cost::default()));
        let mut exercise = Exercise::new(real.name, WholeJob(real.task.sizes(), Arc::clone(&cost)));
        exercise.code = real.code;
        // A terminal gets a bar for the whole job.
        let mut settings = context.settings.clone();
        settings.shows_progress = !std::io::stderr().is_terminal();
        Self { exercise, cost, settings }
    }
}

pub struct Reconstructor<'a> {
    engine: Engine<'a>,
    stand_in: &'a StandIn,
    trials: Trials<'a>,
}

impl<'a> Reconstructor<'a> {
    pub fn new(engine: Engine<'a>, stand_in: &'a StandIn) -> Self {
        Self { engine, stand_in, trials: Trials::new(&stand_in.exercise, &stand_in.settings) }
    }

    /// Reconstructs a tiny slice, a tiny volume and a tall one. A long sum's worst case is so wide that it
    /// tells little, but these sums are short. They also get a GPU's worker started.
    pub fn rehearse(&mut self, method: Method) -> Result<()> {
        for shape in [[8, 8, 1], [6; 3], [4, 4, 48]] {
            let scan = phantom::scan(shape, Trajectory::Radial.points(shape, 1.0), 1);
            self.run(&scan, Method { iterations: 1, ..method }, &ProgressBar::hidden())?;
        }
        Ok(())
    }

    /// The images of a scan, if its sums are right. `bar` follows the solver's iterations.
    pub fn run(&mut self, scan: &Acquisition, method: Method, bar: &ProgressBar) -> Result<Images> {
        let (StandIn { exercise, cost, settings }, shape) = (self.stand_in, scan.shape);
        let (samples, coils, lattices) =
            (scan.k.len(), scan.coils.len(), lattices(scan, settings.seed));
        let checked = lattices.each_ref().map(|lattice| lattice.voxels());
        let job = Job { shape, samples, coils, method, checked };
        *cost.lock().unwrap_or_else(PoisonError::into_inner) = self.cost(&job);

        let size = self.engine.size(samples, image_grid(shape));
        Plan::new(exercise, &Inputs { sizes: vec![size.clone()], ..Inputs::default() }, settings)?;
        let folder = tempfile::Builder::new().prefix("lab3-mri-").tempdir()?;
        job.write(scan, folder.path()).context("cannot write a temporary file")?;
        let mut case = Case::new(size, Values::Random, settings.seed);
        (case.files, case.variant) =
            (vec![folder.path().to_owned()], Some(job::VARIANT.to_owned()));
        let place = if settings.gpu.is_some() { Place::CheckedGpu } else { Place::Emulator };
        bar.set_length(job.steps());
        let mut trial = following(folder.path(), bar, || self.trials.run(&case, place))?;

        let Some(answer) = trial.answer.as_ref().filter(|_| trial.passed()) else {
            self.repeat_alone(scan, &vec![1.0; samples], 0)?;
            bail!(self.engine.stopped(trial));
        };
        let done = job.done(answer)?;
        if let Some(Wrong { coil, message }) = first_wrong(scan, &lattices, &done) {
            self.repeat_alone(scan, &done.images.roots, coil.unwrap_or(0))?;
            trial.findings.push(Finding::new(Kind::WrongResult, message));
            bail!(self.engine.stopped(trial));
        }
        Ok(done.images)
    }

    /// Runs Q and one FHd as ordinary cases. If one fails, its report has an input that the user can run again.
    fn repeat_alone(&mut self, scan: &Acquisition, roots: &[f32], coil: usize) -> Result<()> {
        let shape = scan.shape;
        let per_voxel = |axis: usize| scan.k.iter().map(move |k| k[axis] / shape[axis] as f32);
        let mut input = Input {
            k: (0..3).flat_map(per_voxel).collect(),
            phi: [roots, &vec![0.0; roots.len()]].concat(),
            data: Vec::new(),
            voxels: Voxels::Grid(Toeplitz::grid_of_q(shape)),
        };
        self.engine.sum(&input)?;
        let weighted = || scan.coils[coil].iter().zip(roots).map(|(value, root)| value * root);
        input.data = weighted().map(|d| d.re).chain(weighted().map(|d| d.im)).collect();
        input.voxels = Voxels::Grid(image_grid(shape));
        self.engine.sum(&input).map(drop)
    }

    /// That of Q, of each FHd, and of the weights and the solver around them.
    fn cost(&self, job: &Job) -> Cost {
        let of = |grid| self.engine.exercise.task.cost(&self.engine.size(job.samples, grid));
        let (q, fhd) = (of(Toeplitz::grid_of_q(job.shape)), of(image_grid(job.shape)));
        let cells = Toeplitz::padded_shape(job.shape).iter().product::<usize>() as f64;
        let (samples, coils) = (job.samples as f64, job.coils as f64);
        let around = 600.0 * samples + 100.0 * cells * (1 + job.steps()) as f64;
        // What Q needed is freed before the solver starts.
        let solver_bytes = 32.0 * cells + fhd.resident.map_or(0.0, |fhd| fhd.device_bytes);
        let resident = q.resident.map(|Resident { host_bytes, device_bytes }| Resident {
            host_bytes,
            device_bytes: device_bytes.max(solver_bytes) + 24.0 * samples,
        });
        Cost {
            flops: q.flops + coils * fhd.flops + around,
            steps: q.steps + coils * fhd.steps + around,
            resident,
            ..q
        }
    }
}

/// A bar for the solver's iterations, on a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(
        "  sums and conjugate gradients {wide_bar} {pos}/{len} {elapsed}",
    );
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
}

/// Runs `work`, and meanwhile keeps `bar` at the steps that the job in `folder` has done.
fn following<T>(folder: &Path, bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    let (is_running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(Job::steps_done(folder));
            }
            bar.finish_and_clear();
        });
        let _until_the_end = is_running;
        work()
    })
}
