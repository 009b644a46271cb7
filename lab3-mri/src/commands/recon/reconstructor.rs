//! Has a worker do a whole reconstruction with an exercise's code, and checks its sums.

use anyhow::{Context as _, Result, bail};
use common::check::{Inputs, Place, Plan, Trials};
use common::{Case, Values};
use indicatif::ProgressBar;
use tempfile::TempDir;
use warplab::emulator::{Finding, Kind};

use super::progress::following;
use super::stand_in::StandIn;
use crate::commands::engine::Engine;
use crate::input::{Input, Voxels};
use crate::judge::lattice::Lattice;
use crate::judge::reconstruction::{Wrong, check, lattices};
use crate::recon::acquisition::Acquisition;
use crate::recon::job::{self, Job};
use crate::recon::toeplitz::Toeplitz;
use crate::recon::trajectory::Trajectory;
use crate::recon::{Images, Method, Shape, image_grid, phantom};

/// A scan that lies ready for a worker.
pub struct Order<'a> {
    scan: &'a Acquisition,
    job: Job,
    lattices: [Lattice; 2],
    folder: TempDir,
}

impl<'a> Order<'a> {
    /// The `seed` chooses the voxels that will be checked.
    pub fn new(scan: &'a Acquisition, method: Method, seed: u64) -> Result<Self> {
        let lattices = lattices(scan, seed);
        let checked = lattices.each_ref().map(Lattice::voxels);
        let job = Job {
            shape: scan.shape,
            samples: scan.k.len(),
            coils: scan.coils.len(),
            method,
            checked,
        };
        let folder = tempfile::Builder::new().prefix("lab3-mri-").tempdir()?;
        job.write(scan, folder.path()).context("cannot write a temporary file")?;
        Ok(Self { scan, job, lattices, folder })
    }
}

pub struct Reconstructor<'a> {
    engine: Engine<'a>,
    stand_in: &'a StandIn,
    trials: Trials<'a>,
    place: Place,
}

impl<'a> Reconstructor<'a> {
    pub fn new(engine: Engine<'a>, stand_in: &'a StandIn, place: Place) -> Self {
        Self {
            engine,
            stand_in,
            trials: Trials::new(&stand_in.exercise, &stand_in.settings),
            place,
        }
    }

    /// Reconstructs tiny phantoms, each of a shape and with so many times too few samples. A long sum's worst
    /// case is so wide that it tells little, but these sums are short.
    pub fn rehearse(&mut self, phantoms: &[(Shape, f64)], method: Method) -> Result<()> {
        for &(shape, undersample) in phantoms {
            let scan = phantom::scan(shape, Trajectory::Radial.points(shape, undersample), 1);
            let order =
                Order::new(&scan, Method { iterations: 1, ..method }, self.stand_in.settings.seed)?;
            self.run(&order, &ProgressBar::hidden())?;
        }
        Ok(())
    }

    /// The images of a scan and the relative L2 errors of Q and FHd, if those are right. `bar` follows the
    /// solver's iterations.
    pub fn run(&mut self, order: &Order<'_>, bar: &ProgressBar) -> Result<(Images, [f64; 2])> {
        let (StandIn { exercise, settings, .. }, Order { scan, job, lattices, folder }) =
            (self.stand_in, order);
        self.stand_in.expect(job, &self.engine);
        let size = self.engine.size(job.samples, image_grid(job.shape));
        Plan::new(exercise, &Inputs { sizes: vec![size.clone()], ..Inputs::default() }, settings)?;
        let mut case = Case::new(size, Values::Random, settings.seed);
        (case.files, case.variant) =
            (vec![folder.path().to_owned()], Some(job::VARIANT.to_owned()));
        bar.set_length(job.steps());
        let mut trial = following(folder.path(), bar, || self.trials.run(&case, self.place))?;

        let Some(answer) = trial.answer.as_ref().filter(|_| trial.passed()) else {
            self.repeat_alone(scan, &vec![1.0; job.samples], 0)?;
            bail!(self.engine.stopped(trial));
        };
        let done = job.done(answer)?;
        match check(scan, lattices, &done) {
            Ok(errors) => Ok((done.images, errors)),
            Err(Wrong { coil, message }) => {
                self.repeat_alone(scan, &done.images.roots, coil.unwrap_or(0))?;
                trial.findings.push(Finding::new(Kind::WrongResult, message));
                bail!(self.engine.stopped(trial))
            }
        }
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
}
