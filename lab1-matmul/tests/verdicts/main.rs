//! What a student sees for right, slow and wrong code, and for data of their own.
//!
//! This program is also a lab, whose exercises are the solutions and some likely mistakes. Each test
//! starts it again as that lab, and reads its JSON report.

use std::process::ExitCode;

#[cfg(has_solutions)]
mod goals;
#[cfg(has_solutions)]
mod lab;
#[cfg(has_solutions)]
mod own_data;

#[cfg(has_solutions)]
fn main() -> ExitCode {
    if std::env::var_os(lab::ACT_AS_LAB).is_some() {
        return lab::lab().main();
    }
    common::harness::run([goals::tests(), own_data::tests()].into_iter().flatten().collect())
}

#[cfg(not(has_solutions))]
fn main() -> ExitCode {
    common::harness::run(Vec::new())
}
