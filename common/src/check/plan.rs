//! Which cases an exercise gets, and where each runs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use proptest::strategy::{Strategy, ValueTree};

use super::Settings;
use crate::strategy::{self, AnySize};
use crate::{Case, Exercise, Size, Sizes, Task, Values};

/// Random sizes, beside the edges that are always tried.
const RANDOM_SIZES: usize = 12;

/// What the user wants in place of the generated cases.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// From `--size`.
    pub sizes: Vec<Size>,
    /// From `--values`.
    pub values: Option<Values>,
    /// From `--input`.
    pub files: Vec<PathBuf>,
}

/// The cases of one check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Plan {
    /// For the emulator.
    pub emulated: Vec<Case>,
    /// For a GPU, if there is one.
    pub on_gpu: Vec<Case>,
    /// To time on a GPU.
    pub timed: Option<Case>,
    /// Whether the user chose the cases.
    pub is_users_own: bool,
}

impl Plan {
    /// Fails, before anything runs, if the user's sizes or files do not suit the exercise or the machine.
    pub fn new(exercise: &Exercise, inputs: &Inputs, settings: &Settings) -> Result<Self> {
        let task = &*exercise.task;
        if inputs.sizes.is_empty() && inputs.files.is_empty() {
            return Ok(Self::generated(task, inputs, settings));
        }
        Self::users_own(task, inputs, settings)
            .with_context(|| format!("`{}` cannot run this", exercise.name))
    }

    fn generated(task: &dyn Task, inputs: &Inputs, settings: &Settings) -> Self {
        let sizes = task.sizes();
        let sorts = inputs.values.map_or_else(|| task.values(), |values| vec![values]);
        let with_each_sort = |list: &[Size]| -> Vec<Case> {
            let allowed = list.iter().filter(|size| sizes.allows(size));
            allowed
                .flat_map(|size| {
                    sorts.iter().map(|&values| Case::new(size.clone(), values, settings.seed))
                })
                .collect()
        };
        let mut emulated = with_each_sort(&sizes.edges);
        let drawn = random_sizes(&sizes, settings.seed).into_iter().zip(sorts.iter().cycle());
        for case in drawn.map(|(size, &values)| Case::new(size, values, settings.seed)) {
            if !emulated.contains(&case) {
                emulated.push(case);
            }
        }
        emulated.sort_by_key(|case| case.size.rank());

        // A small card skips the sizes that it cannot hold.
        let fits = |case: &Case| {
            settings.gpu.as_ref().is_some_and(|gpu| {
                settings.limits.admit_to_gpu(&task.cost(&case.size), &gpu.info).is_ok()
            })
        };
        let on_gpu =
            emulated.iter().cloned().chain(with_each_sort(&sizes.large)).filter(fits).collect();
        let timed = sizes
            .timed
            .clone()
            .map(|size| Case::new(size, Values::Random, settings.seed))
            .filter(fits);
        Self { emulated, on_gpu, timed, is_users_own: false }
    }

    fn users_own(task: &dyn Task, inputs: &Inputs, settings: &Settings) -> Result<Self> {
        let sizes = task.sizes();
        let given = if inputs.files.is_empty() {
            inputs.sizes.clone()
        } else {
            vec![task.size_of_files(&inputs.files)?]
        };
        let mut plan = Self { is_users_own: true, ..Self::default() };
        for size in &given {
            let size = sizes.accept(size)?;
            let (cost, described) = (task.cost(&size), sizes.describe(&size));
            let values = inputs.values.unwrap_or(Values::Random);
            let case =
                Case { files: inputs.files.clone(), ..Case::new(size, values, settings.seed) };
            // The last case is the one whose answer is shown and saved.
            let cases: Vec<_> =
                task.stricter_case(&case).into_iter().chain([case.clone()]).collect();
            let admitted = settings.limits.admit_to_emulator(&cost);
            match (&settings.gpu, admitted) {
                (None, Err(refusal)) => bail!("at {described} {refusal}"),
                (None, Ok(())) => plan.emulated.extend(cases),
                (Some(gpu), admitted) => {
                    if let Err(refusal) = settings.limits.admit_to_gpu(&cost, &gpu.info) {
                        bail!("at {described} {refusal}");
                    }
                    // With a GPU at hand, nobody wants to wait minutes for the emulator.
                    let is_quick =
                        admitted.is_ok() && cost.steps <= settings.limits.max_steps / 16.0;
                    plan.emulated.extend(cases.iter().filter(|_| is_quick).cloned());
                    plan.timed = sizes.timed.as_ref().map(|_| case);
                    plan.on_gpu.extend(cases);
                }
            }
        }
        Ok(plan)
    }
}

fn random_sizes(sizes: &Sizes, seed: u64) -> Vec<Size> {
    let mut runner = strategy::runner(seed);
    (0..RANDOM_SIZES)
        .filter_map(|_| Some(AnySize(&sizes.axes).new_tree(&mut runner).ok()?.current()))
        .collect()
}
