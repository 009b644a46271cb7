//! The tests of all that is not an exercise. `tests/commands.rs` runs the program itself.

mod formats;
mod judge;
mod real_data;
mod recon;

use common::harness::Test;

/// A test for each function, named after it.
macro_rules! tests {
    ($($function:ident),* $(,)?) => {{
        let module = module_path!().trim_start_matches("lab3_mri::").replace("tests::", "");
        vec![$(common::harness::Test::new(format!("{module}::{}", stringify!($function)), $function)),*]
    }};
}
pub(crate) use tests;

pub fn all() -> Vec<Test> {
    let suites = [formats::all(), judge::all(), real_data::all(), recon::all()];
    suites.into_iter().flatten().collect()
}
