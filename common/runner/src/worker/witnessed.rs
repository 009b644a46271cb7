//! A run whose host code is in one worker, the guest, and whose device is in another, the witness. The runner
//! passes their messages on, so each can have a sandbox of its own.

use std::time::Duration;

use anyhow::{Result, bail};
use lab_schema::report::Lack;
use lab_task::{Secret, Task, Timing};
use warplab::NoEstimate;
use warplab::emulator::Report;
use warplab::emulator::remote::Command;

use super::client::{Ended, Worker};
use super::protocol::{Ending, Mode, Order, Reply, Request};

/// What [`Worker::ask`] would give for `request`, but with the report, the estimate and the time that `witness` has made.
pub fn run(
    guest: &mut Worker,
    witness: &mut Worker,
    task: &dyn Task,
    request: Request,
    mut secret: Option<&mut Secret>,
    patience: Duration,
) -> Result<Ended> {
    // An estimate has its own account of a run that is too much for the machine.
    let is_dry = matches!(request.mode, Mode::Dry { .. });
    let is_on_gpu = matches!(request.mode, Mode::WitnessedOnGpu { .. });
    let lost = |ended| match ended {
        _ if is_dry => Ok(ended),
        // Nothing else stops an endless kernel there.
        Ended::Hung(_) if is_on_gpu => Ok(ended),
        Ended::Replied(ref reply) if let Ending::Failed { message, .. } = &reply.ending => {
            bail!(Lack::of_resources(format!("its witness failed: {message}")))
        }
        _ => bail!(Lack::of_resources("its witness did not last")),
    };
    witness.tell(&Order::Witness(request.mode.clone()));
    let case = secret.as_ref().map_or(request.case, |secret| secret.decoy().clone());
    let mut order = Order::Run(Box::new(Request { case, is_guest: true, ..request }));
    let claimed = loop {
        let mut call = match guest.ask(&order, patience, |_| {})? {
            Ended::Called(call) => call,
            Ended::Replied(reply) => break reply,
            other => return Ok(other),
        };
        if let Command::EndEstimate { is_of_kernels_alone } = &mut call.command {
            *is_of_kernels_alone &= !task.times_copies();
        }
        secret.iter_mut().for_each(|secret| secret.on_way_to_device(&mut call));
        let mut answer = match witness.ask(&Order::Call(Some(call)), patience, |_| {})? {
            Ended::Answered(answer) => answer,
            other => return lost(other),
        };
        secret.iter_mut().for_each(|secret| secret.on_way_to_host(&mut answer));
        order = Order::Answer(answer);
    };
    match witness.ask(&Order::Call(None), patience, |_| {})? {
        Ended::Replied(seen) => {
            Ok(Ended::Replied(Box::new(joined(*claimed, *seen, secret.as_deref()))))
        }
        other => lost(other),
    }
}

/// The guest is believed only in what counts against it. Its answer is for the oracle to judge.
fn joined(claimed: Reply, Reply { ending, mut report }: Reply, secret: Option<&Secret>) -> Reply {
    let Report { findings, warnings, unsupported, .. } = claimed.report;
    report.findings.extend(findings);
    report.warnings.extend(warnings);
    report.unsupported = report.unsupported.or(unsupported);
    let ending = match (claimed.ending, ending) {
        (Ending::Answered(answer, _), Ending::Timed(time)) => {
            let mut timing = Timing::default();
            timing.milliseconds = time.milliseconds;
            // The host's own work is not timed, so the price of fetching a share of the work is.
            let share = secret.map(|secret| secret.share_of_reads_to_time(&answer.bytes));
            timing.copy_milliseconds = share.map(|share| share * time.read_milliseconds);
            Ending::Answered(answer, Some(timing))
        }
        (claimed, Ending::Timed(_)) => claimed,
        (Ending::Estimated(found, _), seen) if found.is_ok() => seen,
        (claimed, Ending::Estimated(found, _))
            if !matches!(*found, Err(NoEstimate::TooLittleWork)) =>
        {
            claimed
        }
        (_, seen) => seen,
    };
    Reply { ending, report }
}
