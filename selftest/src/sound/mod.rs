//! Right programs that a careless checker would take for wrong ones.

mod atomic_sum;
mod chained_scan;
mod last_block_finishes;
pub mod long_dot_products;
mod neighbouring_bytes;
pub mod one_word_for_all;
mod other_waits;
mod printing;
mod spin_lock;
mod streams_in_order;
mod warp_tail;

use anyhow::ensure;
use common::check::{Inputs, Plan, Settings, Status, check};
use common::harness::{Test, settings};
use common::matmul::Matmul;
use common::{Exercise, Lab, Task, render};

use crate::vectors::Vector;

/// Each seed is another schedule.
const SEEDS: u64 = 4;

pub fn all() -> Vec<Exercise> {
    vec![
        exercise("atomic_sum", Vector::sum(atomic_sum::run)),
        exercise("last_block_finishes", Vector::sum(last_block_finishes::run)),
        exercise("one_word_for_all", Vector::double(one_word_for_all::run)),
        exercise("warp_tail", Vector::sum(warp_tail::run).lengths(1..=64)),
        exercise("printing", printing::Printing),
        exercise("spin_lock", Vector::sum(spin_lock::run)),
        exercise("chained_scan", Vector::running_sums(chained_scan::run)),
        exercise("neighbouring_bytes", Vector::double(neighbouring_bytes::run)),
        exercise("other_waits", Vector::double(other_waits::run)),
        exercise("streams_in_order", Vector::double(streams_in_order::run)),
        exercise(
            "long_dot_products",
            Matmul::on_host(long_dot_products::run)
                .with_sizes(|sizes| sizes.edges = vec![[5, 7, 8192].into()]),
        ),
    ]
}

fn exercise(module: &'static str, task: impl Task + 'static) -> Exercise {
    let mut exercise = Exercise::new(module, task);
    exercise.file = format!("selftest/src/sound/{module}.rs");
    exercise
}

pub fn tests(lab: &'static Lab) -> Vec<Test> {
    let exercises = lab.exercises.iter().filter(|exercise| exercise.file.contains("/sound/"));
    let tests = exercises.flat_map(|exercise| {
        let name = format!("no_false_alarm::{}", exercise.name);
        let emulated = Test::new(format!("{name}::in_the_emulator"), move || {
            (1..=SEEDS).try_for_each(|seed| {
                let mut settings = settings()?;
                settings.seed = seed;
                passes(lab, exercise, &settings)
            })
        });
        let on_gpu = Test::on_gpu(lab, format!("{name}::on_a_gpu"), move |settings| {
            passes(lab, exercise, &settings).map(|()| None)
        });
        [emulated, on_gpu]
    });
    tests.collect()
}

fn passes(lab: &Lab, exercise: &Exercise, settings: &Settings) -> anyhow::Result<()> {
    let mut plan = Plan::new(exercise, &Inputs::default(), settings)?;
    plan.timed = None;
    let outcome = check(exercise, &plan, settings)?;
    ensure!(
        outcome.status == Status::Passed && outcome.warnings.is_empty(),
        "{}",
        render::text::outcome(lab, &outcome)
    );
    Ok(())
}
