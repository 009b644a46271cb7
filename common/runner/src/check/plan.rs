//! Which cases an exercise gets, and where each runs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use proptest::strategy::{Strategy, ValueTree};

use super::{Gpu, Pace, Settings};
use crate::exercise::Exercise;
use lab_task::strategy::{self, AnySize};
use lab_task::{Case, Size, Sizes, Task, Values};

/// Random sizes, beside the edges that are always tried.
const RANDOM_SIZES: usize = 12;
/// About how much longer the emulator takes over tuned C++, which it interprets, than over Rust.
const CPP_SLOWDOWN: f64 = 8.0;
/// A witness gets each timed input through pipes, and several times over.
const MOST_WITNESSED_BYTES: f64 = (64 << 20) as f64;

/// What the user wants in place of the generated cases.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// From `--size`.
    pub sizes: Vec<Size>,
    /// From `--values`.
    pub values: Option<Values>,
    /// From `--input`.
    pub files: Vec<PathBuf>,
    /// From `--variant`.
    pub variant: Option<String>,
}

impl Inputs {
    /// Whether they leave every generated case in.
    pub(crate) fn are_the_generated_ones(&self) -> bool {
        let Self { sizes, values, files, variant } = self;
        sizes.is_empty() && values.is_none() && files.is_empty() && variant.is_none()
    }

    /// The variant of a case that runs in only one: the user's, or else the task's first.
    pub(crate) fn one_variant(&self, task: &dyn Task) -> Result<Option<String>> {
        let first = task.variants().into_iter().next();
        ensure!(self.variant.is_none() || first.is_some(), "it takes no `--variant`");
        Ok(self.variant.clone().or(first))
    }
}

/// The task's variants, or the one `None` of a task that has none.
pub(super) fn every_variant(task: &dyn Task) -> Vec<Option<String>> {
    let variants = task.variants();
    if variants.is_empty() { vec![None] } else { variants.into_iter().map(Some).collect() }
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
    /// To estimate the time of, once the code is right.
    pub estimated: Option<Case>,
    /// Whether the goal's estimates are left out once a counted target is missed, for a caller that needs only the status.
    pub saves_estimates: bool,
    /// Whether the user chose the cases.
    pub is_users_own: bool,
    /// The one variant that the user asked for.
    pub variant: Option<String>,
    /// The cases that the user chose, without the stricter ones that go with them.
    pub chosen: Vec<Case>,
    /// Whether the report is to show all that those print.
    pub shows_prints: bool,
}

impl Plan {
    /// Fails, before anything runs, if the user's sizes or files do not suit the exercise or the machine.
    pub fn new(exercise: &Exercise, inputs: &Inputs, settings: &Settings) -> Result<Self> {
        let task = &*exercise.task;
        let settings = &settings.suited_to(task);
        let plan = if inputs.sizes.is_empty() && inputs.files.is_empty() {
            Self::generated(task, inputs, settings)
        } else {
            Self::users_own(task, inputs, settings)
        };
        plan.with_context(|| format!("`{}` cannot run this", exercise.name))
    }

    /// Adds an estimate at the timed size, if the task has one.
    pub fn add_estimate(&mut self, task: &dyn Task, settings: &Settings) {
        let variant = self.variant.clone().or_else(|| task.variants().into_iter().next());
        let case = |size| Case::new(size, Values::Random, settings.seed).in_variant(variant);
        self.estimated = task.sizes().timed.map(case);
    }

    /// Leaves out the timing, and the generated cases that only a GPU runs.
    pub fn keep_small(&mut self) {
        self.timed = None;
        self.on_gpu.retain(|case| self.is_users_own || self.emulated.contains(case));
    }

    fn generated(task: &dyn Task, inputs: &Inputs, settings: &Settings) -> Result<Self> {
        let sizes = task.sizes();
        let sorts = inputs.values.map_or_else(|| task.values(), |values| vec![values]);
        let variant = inputs.one_variant(task)?;
        let variants =
            if inputs.variant.is_some() { vec![variant.clone()] } else { every_variant(task) };
        let case = |size: &Size, values, variant: &Option<String>| {
            Case::new(size.clone(), values, settings.seed).in_variant(variant.clone())
        };
        let with_each_sort = |list: &[Size]| -> Vec<Case> {
            let mut cases = Vec::new();
            for size in list.iter().filter(|size| sizes.allows(size)) {
                for variant in &variants {
                    cases.extend(sorts.iter().map(|&values| case(size, values, variant)));
                }
            }
            cases
        };
        let mut emulated = with_each_sort(&sizes.edges);
        let drawn = random_sizes(&sizes, settings.seed).into_iter().zip(sorts.iter().cycle());
        for ((size, &values), variant) in drawn.zip(variants.iter().cycle()) {
            let case = case(&size, values, variant);
            if !emulated.contains(&case) {
                emulated.push(case);
            }
        }
        emulated.sort_by_key(|case| case.size.rank());

        // A small card skips the sizes that it cannot hold, and is timed at a smaller one, as a slow card is.
        let fits = |size: &Size| {
            let admit = |gpu: &Gpu| settings.limits.admit_to_gpu(&task.cost(size), &gpu.info);
            settings.gpu.as_ref().is_some_and(|gpu| admit(gpu).is_ok())
        };
        let mut on_gpu = [emulated.clone(), with_each_sort(&sizes.large)].concat();
        on_gpu.retain(|case| fits(&case.size));
        let suits_witness = |size: &Size| {
            !settings.is_witnessed || task.cost(size).input_bytes <= MOST_WITNESSED_BYTES
        };
        let timed = settings.gpu.as_ref().zip(sizes.timed.as_ref()).and_then(|(gpu, full)| {
            let possible =
                sizes.halvings(full.clone()).filter(|size| fits(size) && suits_witness(size));
            let size = Pace::of(&gpu.info).timed_size(task, full, possible)?;
            Some(case(&size, Values::Random, &variant))
        });
        let plan =
            Self { emulated, on_gpu, timed, variant: inputs.variant.clone(), ..Self::default() };
        if inputs.variant.is_some() {
            let mut cases = plan.emulated.iter().chain(&plan.on_gpu).chain(&plan.timed);
            cases.try_for_each(|case| task.vet(case))?;
        }
        Ok(plan)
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
            let case = Case::new(size, values, settings.seed)
                .with_files(inputs.files.clone())
                .in_variant(inputs.one_variant(task)?);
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
                    let slowdown = if settings.cuda.is_some() { CPP_SLOWDOWN } else { 1.0 };
                    let is_quick = admitted.is_ok()
                        && cost.steps * slowdown <= settings.limits.max_steps / 16.0;
                    plan.emulated.extend(cases.iter().filter(|_| is_quick).cloned());
                    plan.timed = sizes.timed.as_ref().map(|_| case.clone());
                    plan.on_gpu.extend(cases);
                }
            }
            task.vet(&case)?;
            plan.chosen.push(case);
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
