//! Judges one student's files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use course_copy::archive::Files;
use course_copy::cargo::Errors;
use course_copy::release::Selection;
use course_copy::{Course, Exercise, release, tools};
use lab_schema::Language;
use lab_schema::stored::Format;

use crate::allowance::Allowance;
use crate::event::Listener;
use crate::exhibits::Purpose;
use crate::playground;
use crate::reference::{self, Reference};
use crate::results::{Fault, Marked, Marks, Results, Verdict};
use crate::rubric::Rubric;
use crate::run::{Run, Turn, judge_all, pending, unrun};
use crate::settings::{Limits, Settings};
use crate::workshop::{Unbuilt, Workshop};

/// A student's files: the text for each exercise's `id`, and for its `cuda_id`.
pub type Sources = BTreeMap<String, String>;

/// The exercises from whose files one is built: itself first, those that it needs, and those of its lab whose
/// modules the student's code may name.
pub fn built_from<'a>(
    course: &'a Course,
    exercise: &'a Exercise,
    sources: &Sources,
) -> Vec<&'a Exercise> {
    let mut used: Vec<_> = [exercise].into_iter().chain(course.needed_by(exercise)).collect();
    loop {
        let is_named = |other: &&Exercise| {
            let module = Path::new(&other.file).file_stem().unwrap_or_default().to_string_lossy();
            let mut texts = used.iter().filter_map(|one| sources.get(&one.id()));
            used.iter().all(|one| one.name != other.name)
                && texts.any(|text| text.contains(&*module))
        };
        let Some(named) = course.in_lab(&exercise.lab).find(is_named) else { return used };
        used.push(named);
    }
}

/// Judges sets of files, one at a time.
pub struct Marker<'a> {
    pub rubric: &'a Rubric<'a>,
    pub(crate) workshop: Workshop<'a>,
    reference: Reference,
    /// By lab.
    versions: RefCell<BTreeMap<String, String>>,
}

/// The files of one exercise that are to run. C++ alone is built with the Rust starter.
struct Attempt<'a> {
    exercise: &'a Exercise,
    rust: Option<&'a String>,
    /// By path, its C++ file and those of the exercises that it needs.
    cuda: Option<BTreeMap<String, String>>,
    /// By path, the student's Rust files that it is built from: its own, and those of the exercises that it
    /// needs, whether these earn points or not.
    files: BTreeMap<String, String>,
}

impl<'a> Marker<'a> {
    /// Fails if this machine cannot mark as `settings` ask. It builds nothing yet.
    pub fn new(
        course: &'a Course,
        rubric: &'a Rubric<'a>,
        settings: Settings,
        listener: Listener<'a>,
    ) -> Result<Self> {
        let clean = release::files(course, &Selection { labs: rubric.labs(), solved: Vec::new() })?;
        Self::with_files(course, rubric, clean, settings, listener)
    }

    /// The same for a course that was read earlier: `clean` are the files of a handout of the rubric's labs.
    pub fn with_files(
        course: &'a Course,
        rubric: &'a Rubric<'a>,
        clean: Files,
        settings: Settings,
        listener: Listener<'a>,
    ) -> Result<Self> {
        let workshop = Workshop::new(course, rubric.labs(), clean, settings, listener)?;
        Ok(Self { rubric, workshop, reference: Reference::default(), versions: RefCell::default() })
    }

    /// Builds the judges now, and not when the first files come.
    pub fn prepare(&self) -> Result<()> {
        self.workshop.prepare()
    }

    /// Builds all that takes a network, for [`Self::copied_to`] on machines without one.
    pub fn prepare_for_copies(&self) -> Result<()> {
        self.prepare()?;
        for lab in self.rubric.labs().iter().filter(|_| self.workshop.uses_gpu) {
            reference::build(&self.workshop, lab)?;
        }
        Ok(())
    }

    /// The same marker with a copy of the prepared builds in `folder`, so that it works beside others.
    pub fn copied_to(self, folder: &Path) -> Result<Self> {
        Ok(Self { workshop: self.workshop.copied_to(folder)?, ..self })
    }

    /// The same marker for one core and one run's memory, where others use the rest.
    #[must_use]
    pub fn one_run_at_a_time(mut self) -> Self {
        self.workshop.runs_at_once = 1;
        self
    }

    /// Builds what [`Self::run_program`] needs. A copy that is made afterwards has it too.
    pub fn prepare_playground(&self) -> Result<()> {
        playground::prepare(&self.workshop)
    }

    /// Runs a whole program in the emulator. Its report has what it printed, and it has passed if it ends with
    /// no finding and the status 0.
    pub fn run_program(&self, language: Language, text: &str) -> Result<Marked> {
        playground::run(&self.workshop, language, text)
    }

    /// Markers that can each judge a student at the same time, and together take the cores that this one does. It
    /// must rest while they live. There are none where only one thing may run at a time.
    pub fn team(&self) -> Result<Vec<Self>> {
        if self.workshop.runs_at_once == 1 {
            return Ok(Vec::new());
        }
        let marker = |workshop| Self {
            rubric: self.rubric,
            workshop,
            reference: Reference::default(),
            versions: self.versions.clone(),
        };
        Ok(self.workshop.split()?.into_iter().map(marker).collect())
    }

    /// The C++ file for an exercise, if the rubric takes any.
    fn cuda_of<'s>(&self, sources: &'s Sources, exercise: &Exercise) -> Option<&'s String> {
        sources.get(&exercise.cuda_id()).filter(|_| self.rubric.accept_cuda)
    }

    pub fn limits(&self) -> Limits {
        self.workshop.limits
    }

    pub fn uses_gpu(&self) -> bool {
        self.workshop.uses_gpu
    }

    /// Names all of the course and the toolchain that a lab's verdicts depend on. The other labs are not in it.
    pub fn version(&self, lab: &str) -> String {
        let mut versions = self.versions.borrow_mut();
        let version = versions.entry(lab.to_owned()).or_insert_with(|| {
            let Workshop { course, clean, .. } = &self.workshop;
            let is_of = |path: &str, lab: &str| path.split('/').next() == Some(lab);
            let own = clean.iter().filter(|(path, _)| {
                is_of(path, lab) || !course.labs.iter().any(|other| is_of(path, other))
            });
            let rust = tools::rust_version().unwrap_or_default();
            format!("{} with Rust {rust}", release::version_of_code(own))
        });
        version.clone()
    }

    /// A verdict on each exercise of the rubric, on the cases of `seed`. An error is a fault of the course or
    /// of the machine, never of the files.
    pub fn judge(&self, sources: &Sources, seed: u64) -> Result<Results> {
        self.judge_only(&self.rubric.exercises(), sources, seed)
    }

    /// Like [`Self::judge`], for some of the rubric's exercises.
    pub fn judge_only(
        &self,
        exercises: &[&Exercise],
        sources: &Sources,
        seed: u64,
    ) -> Result<Results> {
        self.judge_for(Purpose::Marks, exercises, sources, seed)
    }

    /// The same for any purpose, and for any exercises of the rubric's labs.
    pub fn judge_for(
        &self,
        purpose: Purpose,
        exercises: &[&Exercise],
        sources: &Sources,
        seed: u64,
    ) -> Result<Results> {
        self.workshop.prepare()?;
        let device = match self.workshop.uses_gpu {
            true => warplab_system::usable_gpu(0)?.name,
            false => warplab_findings::limits::NAME.to_owned(),
        };
        let mut results = Results {
            format: Format::default(),
            seed,
            version: self.workshop.version.clone(),
            device,
            limits: self.workshop.limits,
            exercises: BTreeMap::new(),
        };
        let allowance = &Allowance::new(&self.workshop.limits, purpose == Purpose::Check);
        for lab in self.rubric.labs() {
            let exercises = exercises.iter().filter(|exercise| exercise.lab == lab);
            let attempts = exercises
                .filter_map(|one| self.attempt(purpose, sources, one, &mut results.exercises));
            self.judge_together(
                attempts.collect(),
                Turn { seed, allowance, purpose },
                &mut results.exercises,
            )?;
        }
        Ok(results)
    }

    /// Marks what needs no run, and returns the rest.
    fn attempt<'s>(
        &self,
        purpose: Purpose,
        sources: &'s Sources,
        exercise: &'s Exercise,
        marks: &mut Marks,
    ) -> Option<Attempt<'s>> {
        let mut leave = |id, verdict, path: String, words: &str| {
            marks.insert(id, unrun(verdict, format!("{path} {words}.")));
            None
        };
        // A check shows what a starter does.
        let is_untouched = |text: &str, language| {
            let starter = self.workshop.starter(&exercise.starter_path_in(language));
            purpose != Purpose::Check && exercise.is_starter(text, &starter, language)
        };
        let (id, path) = (exercise.id(), exercise.path());
        let rust = match sources.get(&id) {
            None => leave(id, Verdict::Missing, path, "was not handed in"),
            Some(text) if is_untouched(text, Language::Rust) => {
                leave(id, Verdict::Untouched, path, "is still the starter")
            }
            edited => edited,
        };
        let (id, path) = (exercise.cuda_id(), exercise.cuda_path());
        let cuda = match self.cuda_of(sources, exercise) {
            Some(text) if is_untouched(text, Language::Cuda) => {
                leave(id, Verdict::Untouched, path, "is still the starter")
            }
            Some(text) if text.contains('\0') || text.len() as u64 > warplab_cpp::MAX_BYTES => {
                leave(id, Verdict::DoesNotCompile, path, "is not text, or is too long")
            }
            text => text,
        };
        let cuda = cuda.map(|_| self.cuda_files(sources, exercise));
        let others = built_from(self.workshop.course, exercise, sources).into_iter().skip(1);
        let files = others
            .map(|one| (one, sources.get(&one.id())))
            .chain([(exercise, rust)])
            .filter_map(|(one, text)| Some((one.path(), text?.clone())));
        (rust.is_some() || cuda.is_some()).then(|| Attempt {
            exercise,
            rust,
            cuda,
            files: files.collect(),
        })
    }

    /// A file that the exercise needs and the student has not handed in is its starter.
    fn cuda_files(&self, sources: &Sources, exercise: &Exercise) -> BTreeMap<String, String> {
        let used = [exercise].into_iter().chain(self.workshop.course.needed_by(exercise));
        let files = used.map(|one| {
            let starter = || self.workshop.starter(&one.cuda_starter_path());
            (one.cuda_path(), self.cuda_of(sources, one).cloned().unwrap_or_else(starter))
        });
        files.filter(|(_, text)| !text.is_empty()).collect()
    }

    /// Builds these exercises of one lab as one program. If that fails, the culprits are left out.
    fn judge_together<'s>(
        &self,
        attempts: Vec<Attempt<'s>>,
        turn: Turn<'_>,
        marks: &mut Marks,
    ) -> Result<()> {
        let Some(lab) = attempts.first().map(|first| first.exercise.lab.as_str()) else {
            return Ok(());
        };
        self.workshop.lay_over(&attempts.iter().flat_map(|one| one.files.clone()).collect())?;
        let names = Vec::from_iter(attempts.iter().map(|one| one.exercise.name.as_str()));
        let (errors, was_stopped) = match self.workshop.build(lab, &names, Some(turn.allowance))? {
            Err(Unbuilt { lack: Some(lack), .. }) => {
                let marked = pending(lack);
                for Attempt { exercise, rust, cuda, .. } in attempts {
                    marks.extend(rust.map(|_| (exercise.id(), marked.clone())));
                    marks.extend(cuda.map(|_| (exercise.cuda_id(), marked.clone())));
                }
                return Ok(());
            }
            Err(Unbuilt { errors, was_stopped, .. }) => (errors, was_stopped),
            Ok(program) => {
                let mut runs = Vec::new();
                for Attempt { exercise, rust, cuda, .. } in &attempts {
                    let run = Run {
                        workshop: &self.workshop,
                        reference: &self.reference,
                        exercise,
                        cuda: None,
                        has_speed_points: self.rubric.has_speed(exercise),
                        program: &program,
                        turn,
                    };
                    runs.extend(rust.map(|_| run));
                    runs.extend(cuda.as_ref().map(|files| Run { cuda: Some(files), ..run }));
                }
                marks.extend(judge_all(runs, self.workshop.runs_at_once)?);
                return Ok(());
            }
        };
        let errors_of = |attempt: &Attempt<'_>| {
            errors.within(
                &attempt.files.keys().cloned().chain([attempt.exercise.path()]).collect::<Vec<_>>(),
            )
        };
        let (blamed, mut others): (Vec<_>, Vec<_>) =
            attempts.into_iter().partition(|attempt| !errors_of(attempt).is_empty());
        if blamed.is_empty() && others.len() > 1 {
            // A changed signature shows in the lab's table, and a link error nowhere.
            return others
                .into_iter()
                .try_for_each(|attempt| self.judge_together(vec![attempt], turn, marks));
        }
        // The C++ file of a student whose Rust does not compile gets another try, with the Rust starter.
        let mut refuse = |attempt: Attempt<'s>, errors: &Errors| {
            let findings = Fault::of_build(errors);
            let marked = Marked {
                was_stopped,
                findings,
                ..unrun(Verdict::DoesNotCompile, errors.to_string())
            };
            marks.extend(attempt.rust.map(|_| (attempt.exercise.id(), marked.clone())));
            marks.extend(attempt.cuda.as_ref().map(|_| (attempt.exercise.cuda_id(), marked)));
            let deserves_more = attempt.cuda.is_some() && !attempt.files.is_empty();
            deserves_more.then(|| Attempt { rust: None, files: BTreeMap::new(), ..attempt })
        };
        if blamed.is_empty() {
            // A full disk or a lost toolchain must stop the run, not cost a student marks.
            self.workshop.lay_over(&BTreeMap::new())?;
            if !turn.allowance.is_spent()
                && let Err(Unbuilt { errors, .. }) = self.workshop.build(lab, &names, None)?
            {
                bail!("the course itself no longer builds:\n{errors}");
            }
            others = others.into_iter().filter_map(|only| refuse(only, &errors)).collect();
        }
        for mut attempt in blamed {
            let own = attempt.exercise.path();
            if errors.within(std::slice::from_ref(&own)).is_empty() {
                // Only a file that it needs is broken, so it gets that file's starter.
                attempt.files.retain(|path, _| *path == own);
                others.push(attempt);
            } else {
                let errors = errors_of(&attempt);
                others.extend(refuse(attempt, &errors));
            }
        }
        self.judge_together(others, turn, marks)
    }
}
