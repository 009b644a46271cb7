//! The tests of targets that read an estimate. Their names end in `estimated`, so that they can be run apart, with
//! the PTX of another build.

use std::env;

use anyhow::Result;
use lab_schema::report::Unjudged;
use lab_task::Target;
use warplab::RustPtx;

use super::backends::settings;
use crate::check::{Outcome, Settings};
use crate::lab::Lab;
use crate::test::{Skipped, Test};

/// Names the `OUT_DIR` of a build of the same lab with `rust-src`, for a test binary that was built without.
const PTX_FOLDER: &str = "WARPLAB_PTX_FOLDER";

/// Where the PTX of the lab's Rust kernels is, or why a test that needs it is skipped.
pub fn ptx_of(lab: &Lab) -> Result<RustPtx, Skipped> {
    match env::var_os(PTX_FOLDER) {
        Some(folder) => Ok(RustPtx::Built(folder.into())),
        None if lab.has_gpu_code => Ok(RustPtx::Embedded),
        None => Err(Skipped("there is no PTX without `rust-src`".to_owned())),
    }
}

/// Whether an estimated target's name holds `text`.
pub(super) fn is_estimated(targets: &[Target], text: &str) -> bool {
    targets.iter().any(|target| target.is_estimated() && target.name().contains(text))
}

/// A pass shows nothing of the goal if the machine could not make the estimate.
pub(super) fn skipped_without_estimate(outcome: &Outcome<'_>) -> Option<Skipped> {
    let Some(Unjudged::Machine(why)) = &outcome.why_unjudged else { return None };
    Some(Skipped(format!("its goal is not judged: {why}")))
}

/// A test that gets settings with PTX.
pub fn with_estimates(
    lab: &'static Lab,
    name: &str,
    run: impl FnOnce(&Settings) -> Result<()> + Send + 'static,
) -> Test {
    skippable_with_estimates(lab, name, |settings| run(&settings).map(|()| None))
}

/// The same, for a test that may have a reason of its own to be skipped.
pub(super) fn skippable_with_estimates(
    lab: &'static Lab,
    name: &str,
    run: impl FnOnce(Settings) -> Result<Option<Skipped>> + Send + 'static,
) -> Test {
    Test::skippable(format!("{name}::estimated"), move || match ptx_of(lab) {
        Ok(ptx) => run(Settings { ptx: Some(ptx), ..settings()? }),
        Err(skipped) => Ok(Some(skipped)),
    })
}
