//! What the sender of a job is told of it.

use anyhow::Result;
use course_gradebook::text::points;
use course_gradebook::{Counts, Mark, SubmissionId, time};
use course_grader::{Fault, Marked, Verdict, program_file};
use course_protocol::{Finding, Outcome, Progress, Stage};
use jiff::tz::TimeZone;
use lab_schema::terminal::printable;

use crate::accounts::Account;
use crate::class::{Activity, Class};
use crate::exhibits::exercise_of;
use crate::intake::Stake;
use crate::jobs::{self, Job, Wish};
use crate::queue::{JobId, Place};
use crate::refusal::absent;
use crate::store::{Book, locked};

/// Those at the front of the queue ask most often, so that a long one costs the server little.
const MS_FOR_EACH_PLACE: u64 = 200;
const MOST_MS: u64 = 10_000;

/// Fails unless the account has sent it, or is staff.
pub fn job_for(book: &Book, account: &Account, id: JobId) -> Result<Job> {
    let job = jobs::with_id(book, id)?;
    job.filter(|job| account.is_staff || job.account == Some(account.id)).ok_or_else(absent)
}

pub fn of(class: &Class, account: &Account, id: JobId) -> Result<Progress> {
    class.store.read(|book| {
        let job = job_for(book, account, id)?;
        let (stage, words, place) = stage(class, &job);
        let mut progress = Progress {
            job: id,
            stage,
            words,
            submission: job.submission,
            arrived: time::show(job.at, &TimeZone::UTC),
            results: Vec::new(),
            total: None,
            ask_again_ms: MOST_MS.min(MS_FOR_EACH_PLACE * place as u64),
        };
        match job.submission {
            Some(submission) => add_marks(book, account, &job, submission, &mut progress)?,
            None => add_run(book, &job, &mut progress)?,
        }
        Ok(progress)
    })
}

/// With it come its words, and how far it is from the front.
pub fn stage(class: &Class, job: &Job) -> (Stage, String, usize) {
    match class.queue.place_of(job.id) {
        _ if job.is_done => (Stage::Done, "It is done.".to_owned(), 1),
        Some(Place::Waiting(place)) => {
            let is_starting = !locked(&class.workers).values().any(|one| *one == Activity::Ready);
            let why = if is_starting {
                " The workers are not ready yet, which may take minutes."
            } else {
                ""
            };
            (Stage::Waiting, format!("It is number {place} in the queue.{why}"), place)
        }
        Some(Place::Resting) => {
            let words = "The server has failed at it, and will try again. That costs you nothing.";
            (Stage::Retrying, words.to_owned(), 5)
        }
        // Without a place, it has ended since it was read.
        Some(Place::Running) | None => (Stage::Running, "It is running.".to_owned(), 1),
    }
}

fn add_run(book: &Book, job: &Job, progress: &mut Progress) -> Result<()> {
    let name = match &job.wish {
        Wish::Check { exercise, .. } => exercise,
        Wish::Program { language, .. } => program_file(*language),
        _ => return Ok(()),
    };
    match jobs::result(book, job.id)? {
        Some(marked) => {
            let has_page = marked.exhibits.as_ref().is_some_and(|shown| shown.page.is_some());
            let page = has_page.then(|| format!("/runs/{}/report", job.id));
            progress.results.push(Outcome { page, ..outcome(name, &marked) });
        }
        None if job.is_done => {
            progress.words = "A newer run of yours has taken its place.".to_owned()
        }
        None => {}
    }
    Ok(())
}

fn add_marks(
    book: &Book,
    account: &Account,
    job: &Job,
    submission: SubmissionId,
    progress: &mut Progress,
) -> Result<()> {
    let name = book.assignment_of(submission)?;
    let Some(assignment) = book.assignments()?.into_iter().find(|one| one.name == name) else {
        progress.total = Some(format!("{name} has been withdrawn."));
        return Ok(());
    };
    progress.arrived = time::show(job.at, &assignment.policy.zone);
    let (Wish::Submit { sent }, true) = (&job.wish, job.turns > 0 || job.is_done) else {
        return Ok(());
    };
    let work = book.work(submission)?;
    for (file, marked) in sent.iter().filter_map(|file| work.marks.get_key_value(file)) {
        let mut items = assignment.rubric.items.iter();
        let worth = items.find(|(exercise, _)| exercise.id() == exercise_of(file).0);
        let Some((_, worth)) = worth.filter(|_| marked.verdict != Verdict::NeedsResources) else {
            continue;
        };
        let score = worth.score_of(marked);
        let pending = (score.pending > 0.0)
            .then(|| format!(" (and up to {} pending)", points(score.pending)));
        progress.results.push(Outcome {
            points: Some(format!(
                "{}{} of {}",
                points(score.earned),
                pending.unwrap_or_default(),
                points(worth.most())
            )),
            page: Some(format!("/submissions/{submission}/{file}")),
            ..outcome(file, marked)
        });
    }
    if job.is_done && !account.is_staff {
        let stake =
            Stake::all_of(book, account)?.into_iter().find(|one| one.assignment.name == name);
        progress.total = stake.map(|stake| {
            let is_given_up = progress.results.is_empty()
                && stake.mark.candidates().all(|one| one.id != submission);
            let may_have_lost = assignment.policy.counts == Counts::Last
                && stake.mark.submissions.len() > 1
                && progress.results.iter().any(|result| !result.has_passed);
            let why = if is_given_up {
                "It was not marked, since it no longer counts. "
            } else if may_have_lost {
                "Your last answer to each exercise counts, even if an earlier one was better. "
            } else {
                ""
            };
            format!("{why}Your mark for {name}: {}.", total(&stake.mark, assignment.most()))
        });
    }
    Ok(())
}

/// As in "4 of 6, 1 day late".
pub fn total(mark: &Mark, most: f64) -> String {
    let Some(total) = mark.total else { return mark.status.to_string() };
    let mut parts = vec![format!("{} of {}", points(total), points(most))];
    parts.extend(
        (mark.pending > 0.0).then(|| format!("up to {} more pending", points(mark.pending))),
    );
    parts.extend(
        (mark.penalty > 0.0).then(|| format!("after {} for lateness", points(mark.penalty))),
    );
    parts.extend((mark.slip_days > 0).then(|| format!("slip days spent: {}", mark.slip_days)));
    parts.join(", ")
}

fn outcome(name: &str, marked: &Marked) -> Outcome {
    let finding = |Fault { kind, message, file, line }| Finding { kind, message, file, line };
    Outcome {
        name: name.to_owned(),
        verdict: marked.verdict.to_string(),
        has_passed: matches!(marked.verdict, Verdict::Passed | Verdict::Right),
        points: None,
        report: printable(&marked.report),
        findings: marked.findings.iter().cloned().map(finding).collect(),
        page: None,
    }
}
