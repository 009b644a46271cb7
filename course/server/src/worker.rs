//! Takes jobs from the queue through a workplace, and records what comes of them.

use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use course_gradebook::{Assignment, Mark, SubmissionId};
use course_grader::{Marked, Verdict};

use crate::class::{Activity, Class};
use crate::exhibits::{self, exercise_of};
use crate::jobs::{self, Job, Wish};
use crate::material::has_opened;
use crate::queue::Ticket;
use crate::store::{Book, SERVER, locked, pack};
use crate::workplace::{Duty, Order, Outcome, Post, Workplace, Workplaces};

/// How often an idle worker looks whether a lab has opened, or it is needed.
const GLANCE: Duration = Duration::from_millis(500);
const PAUSE_WHEN_BROKEN: Duration = Duration::from_secs(30);
/// Before a job's second try. It doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// Of a run. Nobody waits for it any longer, whereas a submission is tried for as long as it may count.
const MAX_TRIES: u32 = 3;

pub struct Worker {
    pub class: &'static Class,
    pub workplaces: &'static dyn Workplaces,
    pub post: Post,
}

/// What is left of a job after a turn.
enum Rest {
    Nothing,
    AnotherTurn,
}

impl Worker {
    pub fn work(&self) -> ! {
        loop {
            if let Err(why) = unless_it_panics(|| self.work_until_labs_change()) {
                let why = format!("{why:#}");
                tracing::error!(worker = self.post.name, error = why, "a worker cannot work");
                self.report(Activity::Broken(why));
                thread::sleep(PAUSE_WHEN_BROKEN);
            }
        }
    }

    fn report(&self, activity: Activity) {
        let mut workers = locked(&self.class.workers);
        // Staff must see the trouble until it is over, and not only between two tries.
        let is_broken = matches!(workers.get(&self.post.name), Some(Activity::Broken(_)));
        if activity == Activity::Ready && workers.get(&self.post.name) == Some(&Activity::Starting)
        {
            tracing::info!(worker = self.post.name, "a worker is ready");
        }
        if !is_broken || activity != Activity::Starting {
            workers.insert(self.post.name.clone(), activity);
        }
    }

    fn is_needed(&self) -> bool {
        match self.post.duty {
            Duty::Regular | Duty::Gpu => true,
            Duty::Spare(number) => self.class.queue.long_running(self.post.lanes) > number,
            Duty::Cluster(number) => self.class.queue.demand() > number,
        }
    }

    /// One that has every exercise of the open labs, and says which of them are timed.
    fn rubric(&self) -> Result<Option<String>> {
        self.class.store.read(|book| {
            let (labs, assignments) = (self.class.material.open_labs(book)?, book.assignments()?);
            let mut text = "format = 1\n".to_owned();
            for exercise in labs.iter().flat_map(|lab| self.class.material.course.in_lab(lab)) {
                let speed = u8::from(assignments.iter().any(|one| one.rubric.has_speed(exercise)));
                text += &format!(
                    "[[exercise]]\nname = {:?}\ncorrect = 1\nspeed = {speed}\n",
                    exercise.id()
                );
            }
            Ok((!labs.is_empty()).then_some(text))
        })
    }

    fn work_until_labs_change(&self) -> Result<()> {
        let rubric = self.rubric()?;
        // A spare copies the build now, so that it can join in at once.
        let sets_up = !matches!(self.post.duty, Duty::Cluster(_)) || self.is_needed();
        let Some(text) = rubric.as_deref().filter(|_| sets_up) else {
            self.report(Activity::Asleep);
            thread::sleep(GLANCE);
            return Ok(());
        };
        self.report(Activity::Starting);
        let workplace = self.workplaces.open(&self.post, text)?;
        loop {
            let is_needed = self.is_needed();
            let may_work = is_needed || !matches!(self.post.duty, Duty::Spare(_));
            let ticket = if may_work && workplace.is_ready(is_needed)? {
                self.report(Activity::Ready);
                self.class.queue.take(self.post.lanes, GLANCE)
            } else {
                self.report(if is_needed { Activity::Starting } else { Activity::Asleep });
                thread::sleep(GLANCE);
                None
            };
            // The job may be for a lab that has opened only now.
            if self.rubric().ok().is_none_or(|now| now != rubric) {
                ticket
                    .into_iter()
                    .for_each(|ticket| self.class.queue.finish(ticket, Some(Duration::ZERO)));
                return Ok(());
            }
            ticket.into_iter().for_each(|ticket| self.take_turn(ticket, &*workplace));
        }
    }

    fn take_turn(&self, ticket: Ticket, workplace: &dyn Workplace) {
        let (start, lane, worker) = (Instant::now(), ticket.lane.name(), &self.post.name);
        let ended = unless_it_panics(|| self.do_job(ticket, workplace));
        let labels = format!("lane=\"{lane}\",fault=\"{}\"", ended.is_err());
        self.class.metrics.time("warplab_job_seconds", labels, start.elapsed());
        let pause = match ended {
            Ok(rest) => {
                let ms = start.elapsed().as_millis() as u64;
                tracing::info!(job = ticket.job, lane, worker, ms, "a job has had its turn");
                matches!(rest, Rest::AnotherTurn).then_some(Duration::ZERO)
            }
            Err(why) => {
                let why = format!("{why:#}");
                tracing::error!(job = ticket.job, lane, worker, error = why, "a job has failed");
                // With a full disk, even this fails.
                self.note_fault(ticket, &why).unwrap_or(Some(PAUSE_WHEN_BROKEN))
            }
        };
        self.class.queue.finish(ticket, pause);
    }

    /// Returns when to try again.
    fn note_fault(&self, ticket: Ticket, why: &str) -> Result<Option<Duration>> {
        self.class.store.write(SERVER, |book, _| {
            jobs::count_fault(book, ticket.job, why)?;
            let Some(job) = jobs::with_id(book, ticket.job)? else { return Ok(None) };
            if job.submission.is_none() && job.faults >= MAX_TRIES {
                let report = "The server could not run this. That is no fault of your code; tell your instructor.";
                let result = Marked { report: report.to_owned(), ..Marked::default() };
                return jobs::finish(book, job.id, Some(&pack(&result)?)).map(|()| None);
            }
            if let Some(id) = job.submission && !may_count(book, id)? {
                return jobs::finish(book, job.id, None).map(|()| None);
            }
            Ok(Some(FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(job.faults - 1)).min(LONGEST_PAUSE)))
        })
    }

    fn do_job(&self, ticket: Ticket, workplace: &dyn Workplace) -> Result<Rest> {
        let job = self.class.store.read(|book| jobs::with_id(book, ticket.job))?;
        let Some(job) = job.filter(|job| !job.is_done) else { return Ok(Rest::Nothing) };
        let order = match job.wish.clone() {
            Wish::Check { exercise, language, sources } => {
                Order::Check { exercise, language, sources }
            }
            Wish::Program { language, text } => Order::Program { language, text },
            _ => {
                return self.mark(&job, job.submission.context("it has no submission")?, workplace);
            }
        };
        let Outcome::Ran(marked) = workplace.carry_out(&order)? else { bail!("a run was marked") };
        let packed = pack(&marked)?;
        self.class.store.write(SERVER, |book, _| jobs::finish(book, job.id, Some(&packed)))?;
        Ok(Rest::Nothing)
    }

    fn mark(&self, job: &Job, id: SubmissionId, workplace: &dyn Workplace) -> Result<Rest> {
        let (store, judge, mut is_partial) = (&self.class.store, workplace.judge(), false);
        let task = store.write(SERVER, |book, change| {
            // What somebody has asked for is done in the first turn. The rest is only for the mark.
            let is_asked_for = job.turns == 0 && job.wish != Wish::CatchUp;
            let mut task = match open_assignment(book, id)? {
                None => None,
                Some(_) if !is_asked_for && !may_count(book, id)? => None,
                Some(one) if job.wish == Wish::MarkAgain && job.turns == 0 => {
                    change.mark_again(&one, id, judge)?
                }
                Some(one) => change.task(&one, id, judge)?,
            };
            match (&mut task, &job.wish) {
                (None, _) => jobs::finish(book, job.id, None)?,
                // What the student waits for comes first. An exercise without a file takes no time.
                (Some(task), Wish::Submit { sent }) if job.turns == 0 => {
                    let mut others = book.submission(id)?.sources;
                    others.retain(|file, _| {
                        sent.iter().all(|own| exercise_of(own).0 != exercise_of(file).0)
                    });
                    is_partial = task
                        .keep(|exercise| others.keys().all(|file| exercise_of(file).0 != exercise));
                }
                _ => {}
            }
            Ok(task)
        })?;
        let Some(task) = task else { return Ok(Rest::Nothing) };
        let Outcome::Marked(mut judged) = workplace.carry_out(&Order::Mark(task))? else {
            bail!("a submission was only run")
        };
        let shown = exhibits::take_from(&mut judged.results)?;

        // The verdicts and the job's end are one transaction, so a kill leaves both or neither.
        let is_done = store.write(SERVER, |book, change| {
            change.record(&judged)?;
            exhibits::store(book, id, &shown)?;
            jobs::count_turn(book, job.id)?;
            let rest = open_assignment(book, id)?.map(|one| change.task(&one, id, judge));
            let is_done = rest.transpose()?.flatten().is_none() || !may_count(book, id)?;
            if is_done {
                jobs::finish(book, job.id, None)?;
            }
            Ok(is_done)
        })?;
        let is_open = |marked: &Marked| {
            matches!(marked.verdict, Verdict::NeedsResources | Verdict::NeedsCompiler)
        };
        match judged.results.exercises.iter().find(|(_, marked)| is_open(marked)) {
            _ if is_done => Ok(Rest::Nothing),
            Some((file, marked)) => bail!("{file}: {}", marked.report),
            None if is_partial => Ok(Rest::AnotherTurn),
            None => bail!("some exercises still lack a verdict"),
        }
    }
}

/// A submission's assignment, unless staff have withdrawn it or put it off. Its work is queued again when it is back.
fn open_assignment(book: &Book, id: SubmissionId) -> Result<Option<Assignment<'static>>> {
    let name = book.assignment_of(id)?;
    Ok(book.assignments()?.into_iter().find(|one| one.name == name && has_opened(one)))
}

/// One that does not is queued again if a decision of staff changes that.
fn may_count(book: &Book, id: SubmissionId) -> Result<bool> {
    let assignments = book.assignments()?;
    for owner in book.owners(id)? {
        let marks = book.student(&assignments, &owner)?.marks;
        if marks.iter().flat_map(Mark::candidates).any(|one| one.id == id) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unless_it_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("the server has panicked; its log says where")))
}
