//! Judges one student's files.
//!
//! The judge is the lab's own program, built without any student's code. It starts the student's build,
//! in the sandbox, only as its worker: so the oracle, the verdict and the report are out of their reach.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use lab_build::LEVELS;

use super::Rubric;
use super::sandbox::capture;
use super::store::{Marked, Results, Store, Student, Verdict};
use super::workshop::{Workshop, describe};
use crate::cargo;
use crate::course::Exercise;
use crate::report::{Report, Status};
use crate::stored::{self, Format};

/// Whether marking on this machine uses a GPU.
pub fn has_gpu(backend: &str) -> Result<bool> {
    match backend {
        "emulator" => Ok(false),
        "gpu" => warplab::usable_gpu(0)
            .map(|_| true)
            .map_err(|error| anyhow!("cannot use a GPU: {:#}", error.cause())),
        _ => Ok(warplab::usable_gpu(0).is_ok()),
    }
}

thread_local! {
    /// The milliseconds of each solution on this machine's GPU, by exercise id.
    static SOLUTION_TIMES: RefCell<BTreeMap<String, f64>> = RefCell::default();
}

pub struct Marker<'a> {
    pub workshop: &'a Workshop<'a>,
    pub rubric: &'a Rubric<'a>,
    pub store: &'a Store,
}

fn unrun(verdict: Verdict, report: impl Into<String>) -> Marked {
    Marked { verdict, speed: None, report: report.into() }
}

impl<'a> Marker<'a> {
    /// Students with the same files share one result.
    fn key(&self, student: &Student, on_gpu: bool) -> String {
        let files = self.rubric.items.iter().map(|(exercise, points)| {
            (exercise.id(), student.sources.get(&exercise.id()), on_gpu && points.speed > 0.0)
        });
        let all = serde_json::json!([self.workshop.version, on_gpu, files.collect::<Vec<_>>()]);
        stored::digest(all.to_string().as_bytes())
    }

    /// A result from a GPU says more, so it is never replaced by one from the emulator alone.
    pub fn best(&self, student: &Student) -> Result<Option<Results>> {
        self.store
            .results(&self.key(student, true))?
            .map_or_else(|| self.store.results(&self.key(student, false)), |found| Ok(Some(found)))
    }

    /// The result that this run would otherwise have to make.
    pub fn recorded(&self, student: &Student) -> Result<Option<Results>> {
        if self.workshop.uses_gpu {
            self.store.results(&self.key(student, true))
        } else {
            self.best(student)
        }
    }

    /// One student for each set of files that has no result yet.
    pub fn waiting(&self) -> Result<Vec<&'a Student>> {
        let (mut waiting, mut keys) = (Vec::new(), std::collections::HashSet::new());
        for student in self.store.students() {
            if keys.insert(self.key(student, false)) && self.recorded(student)?.is_none() {
                waiting.push(student);
            }
        }
        Ok(waiting)
    }

    pub fn mark(&self, student: &Student) -> Result<()> {
        self.store.save(&self.key(student, self.workshop.uses_gpu), &self.judge(student)?)
    }

    pub fn judge(&self, student: &Student) -> Result<Results> {
        self.workshop.prepare()?;
        let device = match self.workshop.uses_gpu {
            true => warplab::usable_gpu(0).map_err(warplab::Error::into_anyhow)?.name,
            false => warplab::emulator::limits::NAME.to_owned(),
        };
        let (version, seed) = (self.workshop.version.clone(), self.store.seed());
        let mut results = Results {
            format: Format::default(),
            seed,
            version,
            device,
            exercises: BTreeMap::new(),
        };
        let deadline = Instant::now() + Duration::from_secs(self.workshop.caps.total_time.into());
        for lab in self.rubric.labs() {
            let mut attempts = Vec::new();
            for exercise in
                self.rubric.exercises().into_iter().filter(|exercise| exercise.lab == lab)
            {
                let squeezed = |text: &str| text.split_whitespace().collect::<String>();
                let marked = match student.sources.get(&exercise.id()) {
                    None => {
                        unrun(Verdict::Missing, format!("{} was not handed in.", exercise.path()))
                    }
                    Some(text)
                        if squeezed(text) == squeezed(&self.workshop.starter(&exercise.path())) =>
                    {
                        unrun(
                            Verdict::Untouched,
                            format!("{} is still the starter.", exercise.path()),
                        )
                    }
                    Some(text) => {
                        attempts.push((exercise, text));
                        continue;
                    }
                };
                results.exercises.insert(exercise.id(), marked);
            }
            self.judge_together(attempts, deadline, &mut results.exercises)?;
        }
        Ok(results)
    }

    fn time_left(&self, deadline: Instant) -> Duration {
        deadline
            .saturating_duration_since(Instant::now())
            .min(Duration::from_secs(self.workshop.caps.time.into()))
    }

    /// Builds these exercises of one lab as one program. If that fails, the culprits are left out.
    fn judge_together(
        &self,
        attempts: Vec<(&Exercise, &String)>,
        deadline: Instant,
        marks: &mut BTreeMap<String, Marked>,
    ) -> Result<()> {
        let Some(&(first, _)) = attempts.first() else { return Ok(()) };
        self.workshop.lay_over(
            &attempts.iter().map(|(exercise, text)| (exercise.path(), (*text).clone())).collect(),
        )?;
        let errors = match self.workshop.build(&first.lab, &LEVELS, self.time_left(deadline))? {
            Err(errors) => errors,
            Ok(program) => {
                for (exercise, _) in attempts {
                    marks.insert(exercise.id(), self.run(exercise, &program, deadline)?);
                }
                return Ok(());
            }
        };
        let is_blamed =
            |exercise: &Exercise| errors.iter().any(|(file, _)| *file == Some(exercise.path()));
        let (blamed, others): (Vec<_>, Vec<_>) =
            attempts.iter().partition(|(exercise, _)| is_blamed(exercise));
        if blamed.is_empty() && attempts.len() > 1 {
            // A changed signature shows in the lab's table, and a link error nowhere.
            return attempts
                .into_iter()
                .try_for_each(|attempt| self.judge_together(vec![attempt], deadline, marks));
        }
        if blamed.is_empty() {
            // A full disk or a lost toolchain must stop the run, not cost a student marks.
            self.workshop.lay_over(&BTreeMap::new())?;
            let is_sound = Instant::now() >= deadline
                || self.workshop.build(&first.lab, &LEVELS, Duration::MAX)?.is_ok();
            ensure!(is_sound, "the course itself no longer builds:\n{}", describe(&errors));
            marks.insert(first.id(), unrun(Verdict::DoesNotCompile, describe(&errors)));
            return Ok(());
        }
        for (exercise, _) in blamed {
            let own: Vec<_> =
                errors.iter().filter(|(file, _)| *file == Some(exercise.path())).cloned().collect();
            marks.insert(exercise.id(), unrun(Verdict::DoesNotCompile, describe(&own)));
        }
        self.judge_together(others, deadline, marks)
    }

    fn lab_command(&self, program: &Path, exercise: &Exercise) -> Command {
        let mut command = Command::new(program);
        let backend = if self.workshop.uses_gpu { "gpu" } else { "emulator" };
        command.args([
            "--exercise",
            &exercise.name,
            "--backend",
            backend,
            "--seed",
            &self.store.seed().to_string(),
        ]);
        command
    }

    fn run(&self, exercise: &Exercise, program: &Path, deadline: Instant) -> Result<Marked> {
        let worker: Vec<_> = self
            .workshop
            .worker_words(program)
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let mut judge = self.lab_command(&self.workshop.judge(&exercise.lab), exercise);
        judge.args(["--json", "--max-memory", &self.workshop.caps.memory.to_string()]);
        judge
            .env("WARPLAB_WORKER_COMMAND", serde_json::to_string(&worker)?)
            .env("WARPLAB_SOURCES", self.workshop.root());
        let limit = self.time_left(deadline);
        let Some(run) = capture(&mut judge, limit)? else {
            return Ok(unrun(
                Verdict::Failed,
                format!("It was stopped at the time limit, after {} s.", limit.as_secs()),
            ));
        };
        // The judge explains a fault of the machine in JSON. With nothing at all, the worker's reply broke it.
        if serde_json::from_slice::<serde_json::Value>(&run.output).is_err() {
            return Ok(unrun(Verdict::Failed, "Its run gave results that could not be judged."));
        }
        let checked = Report::parse(&run.output)
            .and_then(Report::only)
            .with_context(|| format!("cannot judge {}", exercise.id()))?;
        let verdict = match checked.status {
            Status::Passed => Verdict::Passed,
            Status::Slow => Verdict::Slow,
            Status::Failed => Verdict::Failed,
            Status::Todo => Verdict::Todo,
        };
        let wants_speed = self
            .rubric
            .items
            .iter()
            .any(|(known, points)| known.id() == exercise.id() && points.speed > 0.0);
        let speed = match checked.gpu.and_then(|gpu| gpu.ms).filter(|ms| wants_speed && *ms > 0.0) {
            Some(milliseconds) => {
                self.solution_time(exercise)?.map(|solution| solution / milliseconds)
            }
            None => None,
        };
        Ok(Marked { verdict, speed, report: checked.text })
    }

    /// Builds the solutions that speed points are measured against.
    pub fn build_solutions(&self, lab: &str) -> Result<Option<std::path::PathBuf>> {
        let course = self.workshop.course;
        let kept = self
            .workshop
            .folder
            .join("judges")
            .join(format!("{lab}-solutions-{}", self.workshop.version));
        if course.has_solutions(lab) && !kept.exists() {
            let built = cargo::build(&course.root, lab, &[&LEVELS[..], &["solutions"]].concat())?
                .context("the solutions do not compile")?;
            std::fs::copy(built.program, &kept)?;
        }
        Ok(kept.exists().then_some(kept))
    }

    fn solution_time(&self, exercise: &Exercise) -> Result<Option<f64>> {
        if let Some(known) = SOLUTION_TIMES.with_borrow(|times| times.get(&exercise.id()).copied())
        {
            return Ok(Some(known));
        }
        let Some(program) = self.build_solutions(&exercise.lab)? else { return Ok(None) };
        let time = Report::of(&mut self.lab_command(&program, exercise))?
            .only()?
            .gpu
            .and_then(|gpu| gpu.ms);
        SOLUTION_TIMES
            .with_borrow_mut(|times| times.extend(time.map(|time| (exercise.id(), time))));
        Ok(time)
    }
}
