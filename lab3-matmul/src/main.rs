//! Lab 3.1: matrix multiplication, tuned. The manual is `README.md`.

// An unfinished exercise has not used all that it was given yet.
#![cfg_attr(
    any(test, not(feature = "solutions")),
    allow(dead_code, unreachable_code, unused_mut, unused_variables)
)]

#[cfg(any(test, student = "advanced"))]
mod advanced;
#[cfg(any(test, student = "basic"))]
mod basic;
mod commands;
#[allow(dead_code, reason = "a build has the exercises of some levels only")]
mod given;
#[cfg(any(test, student = "intermediate"))]
mod intermediate;
#[allow(dead_code, reason = "a build has the exercises of some levels only")]
mod rules;
#[cfg(all(has_solutions, any(test, feature = "solutions")))]
mod solutions;
#[cfg(any(test, not(feature = "solutions")))]
mod table;

fn main() -> std::process::ExitCode {
    // The workers of a test must also know the attempts that the goals are tried on.
    #[cfg(all(test, has_solutions))]
    common::serve_if_asked(&solutions::tests::with_attempts(common::lab!()));

    let mut lab = common::lab!();
    lab.bench_epilogue = Some(commands::below_bench);
    lab.main_with_tests(commands::run, || {
        let suites = [
            commands::tests(),
            #[cfg(all(test, has_solutions))]
            solutions::tests::tests(common::lab!()),
        ];
        suites.into_iter().flatten().collect()
    })
}
