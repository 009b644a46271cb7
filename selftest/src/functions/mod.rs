//! Every device function, with the same assertions in the emulator, through its PTX, and on a GPU.

mod atomics;
mod bulk_copies;
mod copies;
mod integers;
mod language;
mod maths;
mod memory;
#[rustfmt::skip]
mod pages;
mod position;
mod rings;
mod structs;
mod tensor_cores;
mod warpgroups;
mod warps;

use anyhow::ensure;
use common::Lab;
use common::harness::{Skipped, Test, ptx_of};
use warplab::emulator::Config;
use warplab::{BoundsChecks, Error, Session};

/// A named check, which panics if a result is wrong.
type Check = (&'static str, fn() -> warplab::Result<()>);

/// A name, words from the finding that the emulator must give, and the code that earns it.
type Misuse = (&'static str, &'static str, fn() -> warplab::Result<()>);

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
        structs::CHECKS,
        atomics::CHECKS,
        warps::CHECKS,
        maths::CHECKS,
        integers::CHECKS,
        language::CHECKS,
        pages::CHECKS,
    ]
    .concat();
    let by_arch = [
        ("sm_70", checks),
        ("sm_80", [copies::CHECKS, tensor_cores::CHECKS].concat()),
        ("sm_90a", [bulk_copies::CHECKS, rings::CHECKS, warpgroups::CHECKS].concat()),
    ];
    let checks = by_arch
        .into_iter()
        .flat_map(|(arch, checks)| checks.into_iter().map(move |check| (arch, check)));
    let tests = checks.flat_map(|(arch, (name, check))| {
        let emulated = Test::new(format!("function::{name}::in_the_emulator"), move || {
            has_no_finding(Session::emulated(Config::default()), check)
        });
        // On a GPU, most of these functions are other code than in the emulator.
        let through_ptx = Test::skippable(format!("function::{name}::through_ptx"), move || {
            let run = |ptx| has_no_finding(Session::interpreted(Config::default(), ptx), check);
            ptx_of(lab).map_or_else(|skipped| Ok(Some(skipped)), |ptx| run(ptx).map(|()| None))
        });
        let on_gpu = Test::on_gpu(lab, format!("function::{name}::on_a_gpu"), move |settings| {
            if settings.gpu.is_some_and(|gpu| !gpu.info.runs(arch)) {
                return Ok(Some(Skipped(format!("needs {arch}"))));
            }
            for checks in [BoundsChecks::On, BoundsChecks::Off] {
                Session::gpu(0, checks).and_then(|_session| check()).map_err(Error::into_anyhow)?;
            }
            Ok(None)
        });
        [emulated, through_ptx, on_gpu]
    });
    let misuses = [
        structs::MISUSES,
        copies::MISUSES,
        tensor_cores::MISUSES,
        warpgroups::MISUSES,
        bulk_copies::MISUSES,
    ]
    .concat();
    tests.chain(misuses.into_iter().map(is_found)).chain(rings::faults()).collect()
}

fn has_no_finding(
    session: warplab::Result<Session>,
    check: fn() -> warplab::Result<()>,
) -> anyhow::Result<()> {
    let session = session.map_err(Error::into_anyhow)?;
    let result = check();
    let findings = session.finish().findings;
    ensure!(findings.is_empty(), "{findings:#?}");
    result.map_err(Error::into_anyhow)
}

fn is_found((name, words, code): Misuse) -> Test {
    Test::new(format!("function::misuse::{name}"), move || {
        let session = Session::emulated(Config::default()).map_err(Error::into_anyhow)?;
        let result = code();
        let findings = session.finish().findings;
        ensure!(findings.iter().any(|finding| finding.message.contains(words)), "{findings:#?}");
        result.map_err(Error::into_anyhow)
    })
}
