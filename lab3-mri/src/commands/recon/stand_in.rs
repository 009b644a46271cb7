//! Lets the runner treat a whole reconstruction as one case.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use common::check::Settings;
use common::compare::Mismatch;
use common::{Answer, Case, Context, Cost, Exercise, Resident, Sizes, Task};

use crate::commands::engine::Engine;
use crate::recon::image_grid;
use crate::recon::job::Job;
use crate::recon::toeplitz::Toeplitz;

/// The runner's view of a job. A worker finds code by its exercise's name, so the stand-in has that name,
/// but the limits of a whole reconstruction.
pub struct StandIn {
    pub exercise: Exercise,
    pub settings: Settings,
    cost: Arc<Mutex<Cost>>,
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

    /// That needs the scan, which the reconstructor has.
    fn judge(&self, _: &Case, _: &Answer) -> Result<Option<Mismatch>> {
        Ok(None)
    }
}

impl StandIn {
    pub fn new(context: &Context<'_>, real: &Exercise) -> Self {
        let cost = Arc::new(Mutex::new(Cost::default()));
        let exercise = real.with_task(WholeJob(real.task.sizes(), Arc::clone(&cost)));
        // A terminal gets a bar for the whole job.
        let mut settings = context.settings.clone();
        settings.shows_progress = !std::io::stderr().is_terminal();
        Self { exercise, cost, settings }
    }

    /// Sets the limits for `job`, whose sums `engine` would make.
    pub fn expect(&self, job: &Job, engine: &Engine<'_>) {
        *self.cost.lock().unwrap_or_else(PoisonError::into_inner) = cost(job, engine);
    }
}

/// That of Q, of each FHd, and of the weights and the solver around them.
fn cost(job: &Job, engine: &Engine<'_>) -> Cost {
    let of = |grid| engine.exercise.task.cost(&engine.size(job.samples, grid));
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
