//! Every device function, with the same assertions in the emulator and on a GPU.

mod atomics;
mod language;
mod maths;
mod memory;
mod position;
mod warps;

use anyhow::ensure;
use common::Lab;
use common::harness::Test;
use warplab::emulator::Config;
use warplab::{BoundsChecks, Error, Session};

/// A named check, which panics if a result is wrong.
type Check = (&'static str, fn() -> warplab::Result<()>);

/// The checks of a module, under their functions' names.
macro_rules! checks {
    ($($check:ident),* $(,)?) => {
        pub const CHECKS: &[super::Check] = &[$((stringify!($check), $check)),*];
    };
}
use checks;

pub fn tests(lab: &'static Lab) -> Vec<Test> {
    let checks = [
        position::CHECKS,
        memory::CHECKS,
        atomics::CHECKS,
        warps::CHECKS,
        maths::CHECKS,
        language::CHECKS,
    ]
    .concat();
    let tests = checks.into_iter().flat_map(|(name, check)| {
        let emulated = Test::new(format!("function::{name}::in_the_emulator"), move || {
            let session = Session::emulated(Config::default()).map_err(Error::into_anyhow)?;
            let result = check();
            let findings = session.finish().findings;
            ensure!(findings.is_empty(), "{findings:#?}");
            result.map_err(Error::into_anyhow)
        });
        let on_gpu = Test::on_gpu(lab, format!("function::{name}::on_a_gpu"), move |_| {
            for checks in [BoundsChecks::On, BoundsChecks::Off] {
                Session::gpu(0, checks).and_then(|_session| check()).map_err(Error::into_anyhow)?;
            }
            Ok(None)
        });
        [emulated, on_gpu]
    });
    tests.collect()
}
