//! Tests of the course itself.
//!
//! It is also a lab whose exercises are programs with known mistakes, so that
//! `cargo run -p selftest -- --exercise no-barrier-after-use` shows what a student would be told.

#![allow(dead_code, reason = "the tests and the program each use only a part")]

#[cfg(test)]
mod checklist;
mod counters;
#[cfg(test)]
mod cpp;
#[cfg(test)]
mod functions;
mod matrices;
mod mistakes;
mod sound;
#[cfg(test)]
mod timed_sizes;
#[cfg(test)]
mod traps;
mod vectors;
#[cfg(test)]
mod whole_program;

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
enum Command {
    /// Launch each kernel of the counter tests once on the GPU, for Nsight Compute to count
    Counters,
}

fn main() -> ExitCode {
    let mut lab = common::empty_lab!();
    lab.exercises.extend(mistakes::all().into_iter().map(|(exercise, _)| exercise));
    lab.exercises.extend(sound::all());
    cfg_select! {
        test => {
            if let Some(status) = whole_program::act_if_asked() {
                return status;
            }
            lab.exercises.extend(checklist::all().chain(cpp::all()));
            common::serve_if_asked(&lab);
            let lab = &*Box::leak(Box::new(lab));
            let tests = [
                mistakes::tests(lab),
                sound::tests(lab),
                functions::tests(lab),
                checklist::tests(lab),
                cpp::tests(lab),
                counters::tests(),
                timed_sizes::tests(),
                traps::tests(lab),
                whole_program::tests(lab),
            ];
            common::harness::run(tests.into_iter().flatten().collect())
        }
        _ => lab.main_with(|Command::Counters, context| counters::launch_all(context)),
    }
}
