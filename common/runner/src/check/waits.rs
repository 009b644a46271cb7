//! Finds a missing wait.
//!
//! The host reads pinned and unified memory without a driver call, so the emulator cannot see it
//! happen too early. But code that fails as written, and passes when the emulator waits after every
//! call, lacks a wait. Leaving one operation pending at a time then shows for which.

use anyhow::Result;
use warplab::emulator::{Finding, Kind, Waits};

use super::{Place, Trial, Trials};

/// The most operations to try, the latest first.
const MAX_SUSPECTS: usize = 32;

pub fn missing_wait(failed: &Trial, trials: &mut Trials<'_>) -> Result<Option<Finding>> {
    let is_unexplained = failed
        .findings
        .iter()
        .all(|finding| matches!(finding.kind, Kind::WrongResult | Kind::Panic));
    if !is_unexplained || failed.report.host_visible.is_empty() {
        return Ok(None);
    }
    let mut run_with = |except| {
        trials.config.waits = Waits::AfterEveryCall { except };
        let trial = trials.run(&failed.case, Place::Emulator);
        trials.config.waits = Waits::AsWritten;
        trial
    };
    let patient = run_with(None)?;
    if !patient.passed() {
        return Ok(None);
    }
    let operations = &patient.report.host_visible;
    let mut pending = operations.last();
    for (position, operation) in operations.iter().enumerate().rev().take(MAX_SUSPECTS) {
        if !run_with(Some(position))?.passed() {
            pending = Some(operation);
            break;
        }
    }
    Ok(pending.map(|operation| {
        Finding::new(Kind::MissingSync, format!("the host used memory while {} was still pending", operation.description))
            .label(operation.site.clone(), "this only queues the work")
            .note("the answer is right once the host waits; on a GPU it depends on which of the two is faster")
            .help("call `stream.synchronize()?`, or `synchronize()?` for all streams, before the host touches that memory")
    }))
}
