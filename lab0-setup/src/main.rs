//! Lab 0: the device, and the first kernels. The manual is `README.md`.

// An unfinished exercise has not used all that it was given yet.
#![cfg_attr(
    any(test, not(feature = "solutions")),
    allow(dead_code, unreachable_code, unused_mut, unused_variables),
    allow(unused_imports, clippy::diverging_sub_expression)
)]

#[cfg(any(test, student = "advanced"))]
mod advanced;
#[cfg(any(test, student = "basic"))]
mod basic;
mod commands;
#[allow(dead_code, reason = "a build has the exercises of some levels only")]
mod goals;
#[cfg(any(test, student = "intermediate"))]
mod intermediate;
#[cfg(all(has_solutions, any(test, feature = "solutions")))]
mod solutions;
#[cfg(any(test, not(feature = "solutions")))]
mod table;
#[allow(dead_code, reason = "a build has the exercises of some levels only")]
mod tasks;

fn main() -> std::process::ExitCode {
    // The workers of a test must also know the flawed answers that the checks are tried on.
    #[cfg(all(test, has_solutions))]
    common::serve_if_asked(&solutions::flawed::added_to(common::lab!()));

    common::lab!().main_with_tests(commands::run, || {
        let suites = [
            commands::tests(),
            #[cfg(all(test, has_solutions))]
            solutions::flawed::tests(),
            #[cfg(all(test, has_solutions))]
            solutions::picture_tests::tests(),
        ];
        suites.into_iter().flatten().collect()
    })
}
