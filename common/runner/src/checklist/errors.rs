//! The line about errors. Code that drops an error looks right until one occurs, so each call is made
//! to fail in turn.

use std::collections::BTreeSet;

use anyhow::Result;
use warplab::emulator::Kind;

use super::evidence::Evidence;
use super::words::counted;
use super::{Mark, State};
use crate::check::{Place, Trials};

/// Each takes a run of its own.
const MOST_CALLS: usize = 40;

pub fn none_ignored(evidence: &Evidence<'_>, trials: &mut Trials<'_>) -> Result<Mark> {
    // One pass of a loop stands for all.
    let mut seen = BTreeSet::new();
    let distinct =
        evidence.own_calls().filter(|own| seen.insert((&own.call.name, &own.call.stack)));
    let calls: Vec<_> = distinct.take(MOST_CALLS).collect();
    if calls.is_empty() {
        return Ok(Mark::new(State::NotApplicable, "the code neither launches, copies nor waits"));
    }
    for own in &calls {
        trials.config.failing_call = Some(own.position);
        let trial = trials.run(&evidence.case, Place::Emulator)?;
        // An error that is returned or unwrapped is a `Panic`. Any other fault came of going on.
        let has_stopped = trial.answer.is_none()
            && trial.findings.iter().all(|finding| finding.kind == Kind::Panic);
        if !has_stopped {
            let (name, site) = (&own.call.name, own.site);
            return Ok(Mark::new(
                State::Missed,
                format!("the code goes on when `{name}` fails at {site}"),
            ));
        }
    }
    let calls = counted(calls.len(), "call was", "calls were");
    Ok(Mark::new(State::Met, format!("{calls} made to fail, and the code stopped each time")))
}
