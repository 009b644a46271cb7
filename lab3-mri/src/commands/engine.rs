//! Runs an exercise on a command's own data: in a worker, and judged like any other case.

use std::fmt;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use common::check::{Inputs, Outcome, Place, Plan, Trial, Trials};
use common::{Case, Code, Context, Exercise, Size, Values, render};
use serde_json::json;

use crate::formats::parboil;
use crate::given::problem::Grid;
use crate::input::{Input, Sum};
use crate::judge::task::takes_grid;

/// The report on code that gave no right answer.
#[derive(Debug)]
pub struct Stopped(String);

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Stopped {}

/// Whether the student's code reaches a `todo!()` at the smallest size.
fn is_to_do(context: &Context<'_>, exercise: &Exercise) -> bool {
    let size = Size(vec![1; exercise.task.sizes().axes.len()]);
    let variant = exercise.task.variants().into_iter().next();
    let case = Case::new(size, Values::Random, context.settings.seed).in_variant(variant);
    let trial = Trials::new(exercise, &context.settings).run(&case, Place::Emulator);
    trial.is_ok_and(|trial| trial.todo.is_some())
}

/// Of `exercises`, which are in the course's order, the last that is not to do. The starter of `nufft` is right as
/// it is, and would hide the student's own work. So it is chosen only if nothing else is begun.
pub fn choose<'a>(
    exercises: &[&'a Exercise],
    is_to_do: impl Fn(&Exercise) -> bool,
) -> Option<&'a Exercise> {
    let (last, earlier) = exercises.split_last()?;
    if last.code == Code::Solution || earlier.is_empty() {
        return Some(last);
    }
    let mut own_work = exercises.iter().rev().filter(|exercise| exercise.name != "nufft");
    Some(own_work.find(|exercise| !is_to_do(exercise)).unwrap_or(last))
}

pub struct Engine<'a> {
    context: &'a Context<'a>,
    pub exercise: &'a Exercise,
    trials: Trials<'a>,
}

impl<'a> Engine<'a> {
    pub fn new(context: &'a Context<'a>, exercise: &'a Exercise) -> Self {
        Self { context, exercise, trials: Trials::new(exercise, &context.settings) }
    }

    /// The most advanced exercise that is `wanted` and begun, or else the one that the user chose.
    pub fn most_advanced(context: &'a Context<'a>, wanted: impl Fn(&Exercise) -> bool) -> Self {
        let all = Vec::from_iter(context.exercises.iter().copied().filter(|one| wanted(one)));
        let chosen = choose(&all, |exercise| is_to_do(context, exercise));
        Self::new(context, chosen.unwrap_or(context.exercises[0]))
    }

    /// The exercise's size for this many samples on a grid.
    pub fn size(&self, samples: usize, grid: Grid) -> Size {
        let [width, height, depth] = grid.shape;
        match takes_grid(&*self.exercise.task) {
            true => [samples, width, height, depth].into(),
            false => [samples, grid.voxels()].into(),
        }
    }

    /// Fails if a run of this size would be past the limits.
    pub fn admit(&self, size: Size) -> Result<()> {
        let inputs = Inputs { sizes: vec![size], ..Inputs::default() };
        Plan::new(self.exercise, &inputs, &self.context.settings).map(drop)
    }

    /// The image of an input. The worker gets it in a file, which is kept if the code fails on it.
    pub fn sum(&mut self, input: &Input) -> Result<Vec<f32>> {
        let mut file = tempfile::Builder::new().prefix("lab3-mri-").suffix(".bin").tempfile()?;
        file.write_all(&parboil::encode_input(input)).context("cannot write a temporary file")?;
        let sum = if input.data.is_empty() { Sum::Q } else { Sum::Fhd };
        let result = self.sum_of_file(sum, file.path());
        file.disable_cleanup(result.as_ref().is_err_and(|error| error.is::<Stopped>()));
        result
    }

    /// The image of an input in Parboil's format: from the GPU if there is one.
    pub fn sum_of_file(&mut self, sum: Sum, path: &Path) -> Result<Vec<f32>> {
        let variant = Some(sum.variant().to_owned());
        let inputs = Inputs { files: vec![path.to_owned()], variant, ..Inputs::default() };
        let plan = Plan::new(self.exercise, &inputs, &self.context.settings)?;
        let (cases, place) = match self.context.settings.gpu {
            Some(_) => (&plan.on_gpu, Place::CheckedGpu),
            None => (&plan.emulated, Place::Emulator),
        };
        let trial = self.run(cases.last().context("there is nothing to run")?, place)?;
        Ok(trial.answer.context("the code gave no answer")?.values())
    }

    /// The time of Q on the GPU, for random data.
    pub fn milliseconds(&mut self, size: &Size) -> Result<f64> {
        let case = Case::new(size.clone(), Values::Random, self.context.settings.seed);
        let trial = self.run(&case, Place::TimedGpu { with_peer: false })?;
        Ok(trial.timing.context("the code was not timed")?.milliseconds)
    }

    fn run(&mut self, case: &Case, place: Place) -> Result<Trial> {
        let trial = self.trials.run(case, place)?;
        if !trial.passed() {
            bail!(self.stopped(trial));
        }
        Ok(trial)
    }

    /// The report on a trial that did not pass.
    pub fn stopped(&self, trial: Trial) -> Stopped {
        let outcome = &Outcome::of_stopped(self.exercise, trial);
        let Context { lab, heading, settings, json, .. } = self.context;
        Stopped(if *json {
            let stopped = json!([render::json::exercise(lab, outcome)]);
            render::json::object(heading, settings.seed, [("stopped", stopped)])
        } else {
            render::text::outcome(lab, outcome)
        })
    }
}
