//! Answers and programs come in. Each is on the disk before its sender hears of it.

use anyhow::{Result, ensure};
use axum::http::StatusCode;
use course_copy::Exercise;
use course_copy::text::text_of;
use course_gradebook::{
    Assignment, Change, Counts, Handed, Mark, Standing, Status, SubmissionId, time,
};
use course_grader::submissions::Submission;
use course_grader::{Sources, built_from};
use course_protocol::{Answer, MAX_FILE_BYTES, NEEDS_CONSENT, Program};
use jiff::{SignedDuration, Timestamp};
use lab_schema::Language;
use lab_schema::stored::digest;
use serde::Serialize;

use crate::accounts::Account;
use crate::class::Class;
use crate::drafts;
use crate::jobs::{self, Job, Sender, Wish};
use crate::material::has_opened;
use crate::queue::{JobId, Ticket};
use crate::refusal::{invalid, refuse};
use crate::store::{Book, SERVER};

/// Of one student.
const MAX_OPEN_JOBS: u32 = 50;
const MAX_KEY_BYTES: usize = 64;
/// How the `source` starts of each submission that adds an answer to the one before it.
pub const MADE_HERE: &str = "the server, with";

/// One student's side of one assignment.
pub struct Stake {
    pub assignment: Assignment<'static>,
    pub mark: Mark,
    /// For the whole term, whether they are spent or not.
    slip_days: u32,
}

impl Stake {
    /// For each assignment that has opened, in the order of their deadlines.
    pub fn all_of(book: &Book, account: &Account) -> Result<Vec<Self>> {
        let assignments = book.assignments()?;
        let (marks, left) = match account.is_staff {
            true => (vec![Mark::default(); assignments.len()], 0),
            false => book
                .student(&assignments, &account.name)
                .map(|one| (one.marks, one.slip_days_left))?,
        };
        let slip_days = marks.iter().fold(left, |sum, mark| sum + mark.slip_days);
        let all = assignments.into_iter().zip(marks);
        let all = all.map(|(assignment, mark)| Self { assignment, mark, slip_days });
        Ok(all.filter(|one| has_opened(&one.assignment)).collect())
    }

    /// The one that an answer to `exercise` goes to: the next that is due, or else the last that is not closed.
    pub fn choose(
        book: &Book,
        account: &Account,
        exercise: &Exercise,
        now: Timestamp,
    ) -> Result<Option<Self>> {
        let mut all = Self::all_of(book, account)?;
        all.retain(|one| {
            one.assignment.rubric.exercises().iter().any(|own| own.id() == exercise.id())
        });
        let best = (all.iter().position(|one| !one.is_late(now)))
            .or_else(|| all.iter().rposition(|one| one.closed_before(now).is_none()));
        Ok(best.or(all.len().checked_sub(1)).map(|position| all.swap_remove(position)))
    }

    pub fn due(&self) -> Option<Timestamp> {
        self.mark.extension.max(self.assignment.policy.due)
    }

    pub fn is_late(&self, now: Timestamp) -> bool {
        self.due().is_some_and(|due| now > due)
    }

    /// When it closed, if it has.
    pub fn closed_before(&self, now: Timestamp) -> Option<Timestamp> {
        self.assignment.policy.closes_with(self.mark.extension).filter(|closes| now > *closes)
    }

    pub fn show(&self, time: Timestamp) -> String {
        time::show(time, &self.assignment.policy.zone)
    }

    /// The submission that the next one adds to.
    pub fn latest(&self) -> Option<&Handed> {
        let in_time =
            |one: &&Handed| !matches!(one.standing, Standing::TooEarly | Standing::TooLate);
        let counted = self
            .mark
            .counted_submission()
            .filter(|_| self.assignment.policy.counts == Counts::Last);
        counted.or_else(|| self.mark.submissions.iter().filter(in_time).max_by_key(|one| one.time))
    }

    pub fn latest_sources(&self, book: &Book) -> Result<Sources> {
        self.latest().map_or(Ok(Sources::new()), |one| Ok(book.submission(one.id)?.sources))
    }

    fn days_late(&self, now: Timestamp) -> Result<u32> {
        self.due().map_or(Ok(0), |due| time::days_late(now, due, &self.assignment.policy.zone))
    }

    /// The time of a new submission. It has the latest one's files, so it must come after that, even if the two
    /// have arrived together.
    fn time_of_next(&self, arrived: Timestamp) -> Result<Timestamp> {
        let latest = self.latest().and_then(|one| one.time);
        let Some(latest) = latest.filter(|time| (arrived..=Timestamp::now()).contains(time)) else {
            return Ok(arrived);
        };
        // The gradebook would take two with the same time and files for one. But no nanosecond may make it late.
        let after = latest.checked_add(SignedDuration::from_nanos(1))?;
        let is_free = self.days_late(after)? == self.days_late(latest)?
            && self.closed_before(after).is_none();
        Ok(if is_free { after } else { latest })
    }

    fn require_in_time(&self, now: Timestamp, accepts_lateness: bool) -> Result<()> {
        let Assignment { name, policy, .. } = &self.assignment;
        if let Some(closes) = self.closed_before(now) {
            let words =
                format!("{name} closed at {}, so it takes no more work.", self.show(closes));
            return Err(refuse(StatusCode::FORBIDDEN, words));
        }
        let (Some(due), true) = (self.due(), self.latest().is_some()) else { return Ok(()) };
        let (days, penalty) = (self.days_late(now)?, policy.late_penalty);
        let cost = match policy.counts {
            Counts::Last => format!(
                "With this answer, all your work on it counts as late by {days} day(s). \
                 Each costs a slip day, or else {penalty}% of its points."
            ),
            Counts::Best if self.slip_days.min(policy.max_slip_days) > 0 => format!(
                "If this answer raises your mark at all, it spends up to {days} slip day(s), \
                 which later assignments then lack."
            ),
            Counts::Best => return Ok(()),
        };
        let costs_more = penalty > 0.0 && days > self.mark.days_late;
        let words = format!("{name} was due at {}. {cost}", self.show(due));
        ensure!(
            !costs_more || accepts_lateness,
            refuse(StatusCode::from_u16(NEEDS_CONSENT)?, words)
        );
        Ok(())
    }
}

pub fn require_short(name: &str, text: &str) -> Result<()> {
    let too_long = format!("{name} has more than {} KiB.", MAX_FILE_BYTES >> 10);
    ensure!(text.len() <= MAX_FILE_BYTES, refuse(StatusCode::PAYLOAD_TOO_LARGE, too_long));
    Ok(())
}

/// The text of a source file, as it is kept.
fn source(name: &str, text: &str) -> Result<String> {
    require_short(name, text)?;
    ensure!(!text.contains('\0'), invalid(format!("{name} is not text.")));
    Ok(text_of(text.as_bytes()))
}

/// An answer's files, under the name of each exercise that they hold. `before` are those that have been submitted.
fn sent_sources(
    class: &Class,
    book: &Book,
    account: &Account,
    exercise: &Exercise,
    Answer { language, files, with_drafts, .. }: &Answer,
    before: &Sources,
) -> Result<Sources> {
    let (course, language) = (class.material.course, *language);
    let own = exercise.path_in(language);
    ensure!(
        files.contains_key(&own),
        invalid(format!("An answer to {} needs {own}.", exercise.id()))
    );
    let used = Vec::from_iter([exercise].into_iter().chain(course.needed_by(exercise)));
    if let Some(path) =
        files.keys().find(|path| used.iter().all(|one| one.path_in(language) != **path))
    {
        return Err(invalid(format!("{path:?} is no part of an answer to {}.", exercise.id())));
    }
    let mut sources = Sources::new();
    for one in used {
        let path = one.path_in(language);
        let starter = class.material.starter(one, language).unwrap_or_default();
        let is_edited = |text: &String| !one.is_starter(text, &starter, language);
        // The student does not see the draft of a needed file now, and it may be old or half done.
        let takes_draft =
            *with_drafts && !before.get(&language.key(one.id())).is_some_and(is_edited);
        let text = match files.get(&path) {
            Some(text) => Some(source(&path, text)?),
            None if takes_draft => drafts::read(book, account.id, &path)?.map(|draft| draft.text),
            None => None,
        };
        // A needed file that was never touched here must not replace one that was submitted from elsewhere.
        let Some(text) = text.filter(|text| path == own || is_edited(text)) else { continue };
        let sharers = course.in_lab(&exercise.lab).filter(|other| other.file == one.file);
        sources.extend(sharers.map(|other| (language.key(other.id()), text.clone())));
    }
    Ok(sources)
}

/// Who has solved an exercise in a browser still has its starter on their laptop. An empty file is a slip too.
fn require_no_step_back(
    class: &Class,
    exercise: &Exercise,
    language: Language,
    before: &Sources,
    sent: &Sources,
) -> Result<()> {
    let (file, starter) = (
        language.key(exercise.id()),
        class.material.starter(exercise, language).unwrap_or_default(),
    );
    let is_starter = |sources: &Sources| {
        sources.get(&file).is_none_or(|text| exercise.is_starter(text, &starter, language))
    };
    let is_blank = sent.get(&file).is_some_and(|text| text.trim().is_empty());
    ensure!(!is_blank, invalid(format!("{} is empty.", exercise.path_in(language))));
    let words = format!(
        "{} is still the starter, and would replace the answer that you have submitted.",
        exercise.path_in(language)
    );
    ensure!(is_starter(before) || !is_starter(sent), invalid(words));
    Ok(())
}

/// Lets `add` make a job, unless this request has made one before.
fn once(
    class: &Class,
    account: &Account,
    key: &str,
    request: &impl Serialize,
    add: impl FnOnce(&Book, &Change<'_, 'static>, &Sender<'_>) -> Result<(JobId, Option<Ticket>)>,
) -> Result<JobId> {
    let words = format!("The `key` must have 1 to {MAX_KEY_BYTES} bytes.");
    ensure!((1..=MAX_KEY_BYTES).contains(&key.len()), invalid(words));
    let sender = Sender { account: account.id, key, digest: digest(&serde_json::to_vec(request)?) };
    let (job, ticket) =
        class.store.write(SERVER, |book, change| match jobs::with_key(book, &sender)? {
            Some(job) if job.digest.as_ref() == Some(&sender.digest) => Ok((job.id, None)),
            Some(_) => Err(refuse(StatusCode::CONFLICT, "That `key` was used for other code.")),
            None => add(book, change, &sender),
        })?;
    ticket.into_iter().for_each(|ticket| class.queue.add(ticket));
    Ok(job)
}

/// The gradebook counts whole submissions, so this makes one of the student's latest and the new files.
pub fn submit(
    class: &Class,
    account: &Account,
    answer: &Answer,
    arrived: Timestamp,
) -> Result<JobId> {
    ensure!(
        !account.is_staff,
        refuse(StatusCode::FORBIDDEN, "Staff have no marks, and can only run.")
    );
    class.rates.submissions.spend(account.id)?;
    once(class, account, &answer.key, &(&answer.exercise, &answer.files), |book, change, sender| {
        let exercise = class.material.exercise(book, &answer.exercise)?;
        let stake = Stake::choose(book, account, exercise, arrived)?.ok_or_else(|| {
            invalid(format!("{} is in no open assignment, so it can only be run.", exercise.id()))
        })?;
        let Stake { assignment, .. } = &stake;
        ensure!(
            answer.language == Language::Rust || assignment.rubric.accept_cuda,
            invalid(format!("{} takes answers only in Rust.", assignment.name))
        );
        let before = stake.latest_sources(book)?;
        let sent = sent_sources(class, book, account, exercise, answer, &before)?;
        let wish = Wish::Submit { sent: sent.keys().cloned().collect() };
        require_no_step_back(class, exercise, answer.language, &before, &sent)?;
        let mut sources = before.clone();
        sources.extend(sent);

        let (id, time) = match stake.latest() {
            Some(latest) if sources == before => {
                let mut earlier = jobs::for_submission(book, latest.id)?.into_iter();
                if let Some(job) =
                    earlier.find(|job| job.account == Some(account.id) && job.wish == wish)
                {
                    return Ok((job.id, None));
                }
                (latest.id, latest.time.unwrap_or(arrived))
            }
            _ => {
                stake.require_in_time(arrived, answer.accepts_lateness)?;
                let time = stake.time_of_next(arrived)?;
                let work = Submission {
                    source: format!("{MADE_HERE} {}", answer.language.key(exercise.id())),
                    time: Some(time.to_string()),
                    labs: class.material.course.labs.iter().cloned().collect(),
                    sources,
                    ..Submission::default()
                };
                (change.hand_in(assignment, &account.name, &work)?, time)
            }
        };
        let crowded = format!("You have {MAX_OPEN_JOBS} submissions waiting, which is the limit.");
        ensure!(
            jobs::open_count(book, account.id)? < MAX_OPEN_JOBS,
            refuse(StatusCode::TOO_MANY_REQUESTS, crowded)
        );
        let ticket = jobs::add(book, Some(sender), time, &wish, Some(id))?;
        Ok((ticket.job, Some(ticket)))
    })
}

/// It is built with the same files as it would be for marking.
pub fn check(
    class: &Class,
    account: &Account,
    answer: &Answer,
    arrived: Timestamp,
) -> Result<JobId> {
    let wish = class.store.read(|book| {
        let (exercise, language) =
            (class.material.exercise(book, &answer.exercise)?, answer.language);
        let stake = Stake::choose(book, account, exercise, arrived)?;
        let mut all = stake.map_or(Ok(Sources::new()), |stake| stake.latest_sources(book))?;
        all.extend(sent_sources(class, book, account, exercise, answer, &all)?);
        let used = built_from(class.material.course, exercise, &all).into_iter();
        let sources = used.filter_map(|one| all.remove_entry(&language.key(one.id()))).collect();
        Ok(Wish::Check { exercise: exercise.id(), language, sources })
    })?;
    run(class, account, &answer.key, &wish, arrived)
}

pub fn play(
    class: &Class,
    account: &Account,
    program: &Program,
    arrived: Timestamp,
) -> Result<JobId> {
    let is_open = !class.store.read(|book| class.material.open_labs(book))?.is_empty();
    ensure!(is_open, invalid("The playground opens with the first lab."));
    let wish =
        Wish::Program { language: program.language, text: source("The program", &program.text)? };
    run(class, account, &program.key, &wish, arrived)
}

/// A new run takes the place of one that still waits.
fn run(
    class: &Class,
    account: &Account,
    key: &str,
    wish: &Wish,
    arrived: Timestamp,
) -> Result<JobId> {
    class.rates.runs.spend(account.id)?;
    once(class, account, key, wish, |book, _, sender| {
        for replaced in class.queue.withdraw_runs(account.id) {
            jobs::finish(book, replaced, None)?;
        }
        jobs::forget_old_runs(book, account.id)?;
        let ticket = jobs::add(book, Some(sender), arrived, wish, None)?;
        Ok((ticket.job, Some(ticket)))
    })
}

/// Queues each submission that may count: only where its mark waits for a verdict, or else `all`. Returns how many.
pub fn catch_up(class: &Class, all: bool) -> Result<usize> {
    let term = class.store.read(Book::term)?;
    let marks =
        term.students.iter().flat_map(|student| term.assignments.iter().zip(&student.marks));
    let due =
        marks.filter(|(one, mark)| has_opened(one) && (all || mark.status == Status::NotMarked));
    let due = Vec::from_iter(due.flat_map(|(_, mark)| mark.candidates().map(|one| one.id)));
    queue_old_work(class, &due, &Wish::CatchUp)
}

/// Leaves out those for which a job in the queue will do the same, and returns how many it has added.
pub fn queue_old_work(class: &Class, submissions: &[SubmissionId], wish: &Wish) -> Result<usize> {
    let tickets = class.store.write(SERVER, |book, _| {
        let mut tickets = Vec::new();
        let will_do_it = |job: &Job| {
            !job.is_done && (*wish == Wish::CatchUp || job.wish == *wish && job.turns == 0)
        };
        for &id in submissions {
            if !jobs::for_submission(book, id)?.iter().any(will_do_it) {
                tickets.push(jobs::add(book, None, Timestamp::now(), wish, Some(id))?);
            }
        }
        Ok(tickets)
    })?;
    tickets.iter().for_each(|ticket| class.queue.add(*ticket));
    Ok(tickets.len())
}
