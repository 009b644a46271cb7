//! A lab's tests, for `cargo test`.
//!
//! A lab's program is its own test binary, with `harness = false`. Only so can it hold both the
//! student's code and the solutions, and start itself as a worker.

mod as_lab;
mod attempts;
mod backends;
mod barriers;
mod estimated;
mod exercises;
mod timed;
mod twins;

pub(crate) use as_lab::code_of_lab_to_act_as;
pub use as_lab::{as_students_lab, run_as_lab, run_as_lab_with};
pub(crate) use attempts::tests_of_attempts;
pub use backends::settings;
pub use estimated::{ptx_of, with_estimates};
pub use exercises::tests_of;
pub(crate) use twins::tests_of_twins;

pub use crate::asserting;
pub use crate::test::{Skipped, Test, run};
