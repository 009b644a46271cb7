//! `grade`: from a class's submissions to its marks.

mod array;
mod reproduce;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use course_copy::{Course, cargo, release, tools};
use course_gradebook::time::{self, END_OF_DAY};
use course_gradebook::{Assignment, Intake};
use course_grader::{Limits, Marker, Roster, Settings, submissions};
use course_jobs::choice::BackendChoice;
use course_jobs::config::{self, Jobs};
use lab_schema::Backend;
use lab_schema::terminal::print;
use warplab_system::usable_gpu;

use crate::folder::{Folder, publish};
use crate::words;

#[derive(Args)]
pub struct Options {
    /// Folders and archives: each one student's, or a folder or bulk download of many
    submissions: Vec<PathBuf>,
    /// The assignment: its dates, and the points for each exercise
    #[arg(long, value_name = "FILE")]
    rubric: PathBuf,
    /// The class, as a CSV file with a column `id`
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    #[command(flatten)]
    folder: Folder,
    /// When the named submissions were handed in, whatever their download says. Work seen before keeps its time
    #[arg(long, value_name = "TIME", requires = "submissions")]
    handed_in: Option<String>,
    /// Mark this student again, with the recorded seed, and say whether the mark is the same
    #[arg(long, value_name = "ID")]
    only: Option<String>,
    /// Take each argument as one student's submission, whatever it looks like
    #[arg(long)]
    single: bool,
    #[command(flatten)]
    backend: BackendChoice,
    /// One seed for all work without a deadline, in a new folder [default: a secret one for each submission]
    #[arg(long)]
    seed: Option<u64>,
    /// Spread the class over a Slurm job array of this many tasks
    #[arg(long, value_name = "TASKS", num_args = 0..=1, require_equals = true, default_missing_value = "8", conflicts_with = "only")]
    slurm: Option<std::num::NonZero<usize>>,
    /// Use no sandbox, because this is already a container that will be thrown away
    #[arg(long)]
    in_container: bool,
    #[command(flatten)]
    limits: Limits,
    /// Only build the course, so that later runs start at once
    #[arg(long)]
    prepare: bool,
    /// This process is a task of `--slurm`, and has this share of the work
    #[arg(long, hide = true, value_name = "FILE")]
    task: Option<PathBuf>,
}

impl Options {
    fn settings(&self, course: &Course, jobs: Option<&Jobs>) -> Result<Settings> {
        let uses_gpu = match (jobs, self.backend.here()) {
            // The login node need not have what the job's nodes do.
            (Some(jobs), _) => jobs.backend == config::Backend::Gpu,
            (None, Backend::Emulator) => false,
            (None, Backend::Gpu) => usable_gpu(0).map(|_| true).context("cannot use a GPU")?,
            (None, Backend::Auto) => usable_gpu(0).is_ok(),
        };
        Ok(Settings {
            limits: self.limits,
            in_container: self.in_container,
            uses_gpu,
            secrets: [&self.folder.out].into_iter().chain(&self.submissions).cloned().collect(),
            target: course.target_folder(),
        })
    }
}

pub fn run(course: &Course, options: &Options) -> Result<ExitCode> {
    let assignment = match options.task {
        Some(_) => array::assignment(course, &options.rubric)?,
        None => options.folder.assignment(course, &options.rubric)?,
    };
    assignment.require_exercises_in(course)?;
    let Assignment { name, rubric, policy, .. } = &assignment;
    let roster = options.roster.as_deref().map(Roster::read).transpose()?;
    let handed_in =
        options.handed_in.as_deref().map(|text| time::parse(text, &policy.zone, END_OF_DAY));
    let handed_in = handed_in.transpose()?;
    let named =
        submissions::read(course, &rubric.exercises(), &options.submissions, options.single)?;
    let jobs = options.slurm.map(|_| options.backend.jobs(&course.root)).transpose()?;
    let settings = options.settings(course, jobs.as_ref())?;
    // That is the step which may use the network.
    if options.prepare && warplab_build::find_rust_src(&tools::rustc()).is_none() {
        let status = cargo::command(&course.root).args(["lab", "setup"]).status()?;
        ensure!(
            status.success(),
            "marking takes `rust-src`, which `cargo lab setup` could not fetch"
        );
    }
    let marker = Marker::new(course, rubric, settings.clone(), &words::show)?;
    if let Some(plan) = &options.task {
        return array::run_task(course, marker, &options.folder.out, plan).map(exit_code);
    }
    if options.prepare {
        return marker.prepare().map(|()| ExitCode::SUCCESS);
    }

    let mut private = options.submissions.iter().chain(&options.roster);
    private.try_for_each(|path| release::require_private(course, path))?;
    let (book, who) = (options.folder.open_or_create(course)?, options.folder.who());
    let _turn = take_turn(&book.folder)?;
    let intake =
        Intake { roster: roster.as_ref(), seed: options.seed, submissions: &named, handed_in };
    let taken = book.change(&who, |change| {
        let taken = change.take_in(&assignment, &intake)?;
        ensure!(book.has_submissions(name)?, "there is nothing to mark; name the submissions");
        Ok(taken)
    })?;
    taken.migrated.iter().for_each(|migrated| print(&words::migrated(migrated)));
    if handed_in.is_some() && taken.seen_before > 0 {
        print(&format!(
            "Seen before, so `--handed-in` does not apply: {}. `cargo lab marks date` changes a time.",
            taken.seen_before
        ));
    }
    array::collect(&book, &who)?;

    let due = || book.change(&who, |change| change.due(&assignment, &marker));
    let exit = match (&options.only, options.slurm.zip(jobs)) {
        (Some(id), _) => reproduce::run(course, &book, &who, &assignment, &marker, id)?,
        (None, Some((tasks, jobs))) => {
            let exit = array::spread(
                course,
                &book.folder,
                &assignment,
                &marker,
                &settings,
                &jobs,
                &due()?,
                tasks.get(),
            )?;
            array::collect(&book, &who)?;
            exit
        }
        (None, None) => exit_code(book.mark_all(&who, due()?, &marker, &words::show)?),
    };
    // A roster may have matched work in any assignment.
    let term = publish(&book, roster.is_none().then_some(name))?;
    print(&words::summary(&book, &term, &assignment)?);
    Ok(exit)
}

/// Two runs would judge the same work twice. `marks` needs no turn.
fn take_turn(folder: &Path) -> Result<File> {
    let lock = File::create(folder.join(".lock"))?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        bail!(
            "the class server or another `cargo lab grade` is using {}; stop that first",
            folder.display()
        );
    }
    Ok(lock)
}

fn exit_code(are_all_marked: bool) -> ExitCode {
    if are_all_marked { ExitCode::SUCCESS } else { ExitCode::from(2) }
}
