//! Runs one exercise of a student's build under its judge.
//!
//! The judge is the lab's own program, built without any student's code. It starts the student's build,
//! in the sandbox, only as its worker: so the oracle, the verdict and the report are out of their reach. What earns
//! points is then confirmed by a witness, which is the judge's program in a sandbox of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::{iter, thread};

use anyhow::{Context, Result, ensure};
use course_copy::Exercise;
use lab_schema::Status;
use lab_schema::report::{BEFORE_A_WITNESS, Lack, Limit, Need, Report, Unjudged};

use crate::allowance::{Allowance, Watched, too_busy};
use crate::exhibits::{self, PAGE, Purpose};
use crate::reference::Reference;
use crate::results::{Fault, Marked, Marks, Verdict};
use crate::scratch::{Scratch, has_room};
use crate::workshop::Workshop;

/// The judge has limits of its own, on a case that makes no progress. Honest code meets those only on a machine
/// that takes this share of its time away.
const LOST_IN_A_STANDSTILL: f64 = 0.9;

/// What holds for all the runs of one set of files.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub seed: u64,
    pub allowance: &'a Allowance,
    pub purpose: Purpose,
}

pub fn unrun(verdict: Verdict, report: impl Into<String>) -> Marked {
    Marked { verdict, report: report.into(), ..Marked::default() }
}

/// The mark of code that this machine cannot run. Its points stay open.
pub fn pending(Lack { needs, message }: Lack) -> Marked {
    let verdict = match needs {
        Need::Compiler => Verdict::NeedsCompiler,
        Need::Gpu => Verdict::NeedsGpu,
        Need::Resources => Verdict::NeedsResources,
    };
    unrun(verdict, format!("It is not marked yet: {message}"))
}

fn as_json(words: &[OsString]) -> serde_json::Result<String> {
    serde_json::to_string(&Vec::from_iter(words.iter().map(|word| word.to_string_lossy())))
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub workshop: &'a Workshop<'a>,
    pub reference: &'a Reference,
    pub exercise: &'a Exercise,
    /// By path, the C++ files to judge in place of the Rust code.
    pub cuda: Option<&'a BTreeMap<String, String>>,
    pub has_speed_points: bool,
    /// The student's build.
    pub program: &'a Path,
    pub turn: Turn<'a>,
}

/// Judges so many runs `at_once`. The last start first, since later exercises take longer.
pub fn judge_all(runs: Vec<Run<'_>>, at_once: usize) -> Result<Marks> {
    let waiting = Mutex::new(runs);
    let work = || {
        let runs = iter::from_fn(|| waiting.lock().ok()?.pop());
        runs.map(|run| Ok((run.id(), run.judge()?))).collect::<Result<Marks>>()
    };
    thread::scope(|scope| {
        let others = Vec::from_iter((1..at_once).map(|_| scope.spawn(work)));
        others.into_iter().try_fold(work()?, |mut marks, other| {
            marks.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            Ok(marks)
        })
    })
}

impl Run<'_> {
    fn id(&self) -> String {
        if self.cuda.is_some() { self.exercise.cuda_id() } else { self.exercise.id() }
    }

    fn judge(self) -> Result<Marked> {
        let Self { workshop, reference, exercise, cuda, has_speed_points, program, turn } = self;
        let Workshop { limits, uses_gpu, .. } = workshop;
        let scratch = Scratch::new()?;
        let for_compiler =
            cuda.map(|files| workshop.for_compiler(scratch.path(), &exercise.lab, files));
        let worker = workshop.worker_words(program, for_compiler.transpose()?);
        let witness = workshop.witness_words(&exercise.lab);
        let mut judge = Command::new(workshop.judge(&exercise.lab));
        judge
            .args(["--json", "--exercise", &exercise.name, "--seed", &turn.seed.to_string()])
            .args((turn.purpose != Purpose::Check).then_some("--witnessed"))
            .args((turn.purpose != Purpose::Marks).then(|| format!("--report={PAGE}")))
            .args(["--backend", if *uses_gpu { "gpu" } else { "emulator" }])
            .args(["--max-memory", &limits.memory.to_string()])
            .current_dir(scratch.path())
            .env("WARPLAB_WORKER_COMMAND", as_json(&worker)?)
            .env("WARPLAB_WITNESS_COMMAND", as_json(&witness)?)
            .env("WARPLAB_SOURCES", workshop.root());
        if cuda.is_some() {
            // The judge only reads it. The worker compiles it, where an `#include` can reach no secret.
            judge.args(["--cuda", &exercise.cuda_path()]);
        }
        let watched = turn.allowance.run(&mut judge)?;
        if watched.was_starved() {
            return Ok(pending(too_busy()));
        }
        let Watched { ran: run, limit, lost } = watched;
        let lacks = |message: &str| Ok(pending(Lack::of_resources(message)));
        if run.was_stopped && run.errors.contains(BEFORE_A_WITNESS) {
            return lacks(
                "its answers are right, but the time ran out before a witness had confirmed them; raise `--time`",
            );
        }
        if run.was_stopped {
            let report = format!("It was stopped at the time limit, after {} s.", limit.as_secs());
            return Ok(Marked { was_stopped: true, ..unrun(Verdict::Failed, report) });
        }
        if run.was_killed {
            return lacks("the system ended its judge, as it does when memory runs out");
        }
        // The judge explains a fault of the machine in JSON. With nothing at all, it has crashed.
        if serde_json::from_slice::<serde_json::Value>(&run.output).is_err() {
            return lacks(&format!("its judge crashed.\n{}", run.errors));
        }
        let checked = match Report::parse(&run.output).and_then(Report::only) {
            Ok(checked) => checked,
            Err(why) => {
                let lack = why.downcast::<Lack>();
                return lack
                    .map(pending)
                    .with_context(|| format!("cannot judge {}", exercise.id()));
            }
        };
        if checked.stopped_by == Some(Limit::Time) && lost > LOST_IN_A_STANDSTILL {
            return Ok(pending(too_busy()));
        }
        if checked.does_not_compile() && !has_room(scratch.path()) {
            return lacks("the disk for temporary files is full");
        }
        ensure!(
            checked.why_unjudged != Some(Unjudged::NoPtx),
            "cannot judge {}: its build has no PTX",
            exercise.id()
        );
        if let Some(why) = checked.why_passed_without_estimate() {
            let report = format!(
                "It is not marked yet: its answers are right, but the marking machine could not estimate its time: {why}"
            );
            return Ok(Marked { was_stopped: true, ..unrun(Verdict::NeedsResources, report) });
        }
        let time = checked
            .gpu
            .as_ref()
            .and_then(|gpu| Some(gpu.timed.as_ref()?.ms))
            .filter(|time| *time > 0.0);
        let verdict = match checked.status {
            Status::Passed if checked.has_goal && checked.goal.is_empty() => Verdict::Right,
            Status::Passed => Verdict::Passed,
            Status::Slow => Verdict::Slow,
            Status::Failed if checked.unconfirmed => Verdict::Unconfirmed,
            Status::Failed if checked.does_not_compile() => Verdict::DoesNotCompile,
            Status::Failed => Verdict::Failed,
            Status::Todo => Verdict::Todo,
        };
        let speed = match time.filter(|_| verdict == Verdict::Right || has_speed_points) {
            Some(time) => {
                let solution = reference.milliseconds(workshop, exercise, turn.seed)?;
                solution.map(|solution| solution / time)
            }
            None => None,
        };
        let mut shown = exhibits::of_run(&checked, scratch.path());
        if turn.purpose == Purpose::Showing && verdict != Verdict::DoesNotCompile {
            [shown.ptx, shown.sass] =
                turn.allowance.apart(|| exhibits::listings(workshop, exercise, cuda))?;
        }
        Ok(Marked {
            verdict,
            speed,
            was_stopped: checked.stopped_by.is_some(),
            findings: Fault::all_in(&checked),
            exhibits: (turn.purpose != Purpose::Marks).then_some(shown),
            report: checked.text,
        })
    }
}
