//! `grade --slurm`: the class, spread over a job array.
//!
//! Shared file systems lock badly, so no task opens the gradebook. Each leaves its verdicts in files, which
//! the process on the login node records.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use course_copy::Course;
use course_gradebook::{Assignment, Gradebook, Task, run_all};
use course_grader::{Limits, Marker, Settings};
use course_jobs::config::Jobs;
use course_jobs::slurm::{self, Ending, Job};
use lab_schema::stored;

use crate::words;

/// Holds a folder for each job, and [`RESULTS`].
const JOBS: &str = "jobs";
/// Beside a job's rubric.
const MEANINGS: &str = "meanings.json";
const RESULTS: &str = "results";

/// Queues the work that is due, and waits for it. What the job did not reach stays due.
pub fn spread(
    course: &Course,
    marks: &Path,
    assignment: &Assignment<'_>,
    marker: &Marker<'_>,
    settings: &Settings,
    jobs: &Jobs,
    waiting: &[Task],
    most_tasks: usize,
) -> Result<ExitCode> {
    if waiting.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    // The nodes may have no network, so all that needs one is built here.
    marker.prepare_for_copies()?;

    let tasks = most_tasks.min(waiting.len());
    let shares: Vec<Vec<_>> =
        (0..tasks).map(|task| waiting.iter().skip(task).step_by(tasks).collect()).collect();
    fs::create_dir_all(marks.join(JOBS))?;
    let folder = tempfile::Builder::new().prefix("array-").tempdir_in(marks.join(JOBS))?.keep();
    let (plan, rubric) = (folder.join("shares.json"), folder.join("rubric.toml"));
    fs::write(&plan, serde_json::to_vec(&shares)?)?;
    fs::write(&rubric, &assignment.text)?;
    fs::write(folder.join(MEANINGS), serde_json::to_vec(&assignment.rubric.meanings)?)?;

    let text = |path: &Path| path.to_string_lossy().into_owned();
    let words = [
        text(&env::current_exe()?),
        "grade".to_owned(),
        format!("--backend={}", jobs.backend.name()),
    ];
    let paths = [("task", &*plan), ("rubric", &rubric), ("out", marks)]
        .map(|(option, path)| format!("--{option}={}", text(path)));
    let words = [&words[..], &paths, &arguments_for(settings)].concat();
    let command = format!(
        "cd {} && {}",
        shlex::try_quote(&text(&course.root))?,
        shlex::try_join(words.iter().map(String::as_str))?
    );
    let job = Job::submit(
        &slurm::script(jobs, "warplab-grade", &[format!("--array=0-{}", tasks - 1)], &command)?,
        &folder,
    )?;
    eprintln!(
        "Job {} is queued, with {} submissions in {tasks} tasks. Ctrl-C cancels it.",
        job.id,
        waiting.len()
    );

    let words = match job.wait(|| {})? {
        Ending::Exited(0) => return Ok(ExitCode::SUCCESS),
        Ending::Exited(code) => format!("failed, with exit status {code}"),
        Ending::TimedOut => "timed out; raise `time` in course.toml, or use more tasks".to_owned(),
        Ending::Cancelled => "was cancelled".to_owned(),
        Ending::Lost(state) => format!("failed: Slurm says {state}"),
    };
    eprintln!(
        "Job {} {words}. Its output is in {}. The same command marks the rest.",
        job.id,
        folder.display()
    );
    Ok(ExitCode::FAILURE)
}

/// The rubric of a task, which must not open the gradebook for what its names mean.
pub fn assignment<'c>(course: &'c Course, rubric: &Path) -> Result<Assignment<'c>> {
    Assignment::read(course, rubric, |_| {
        Ok(serde_json::from_slice(&fs::read(rubric.with_file_name(MEANINGS))?)?)
    })
}

/// The options that give a task the same limits and confinement.
fn arguments_for(settings: &Settings) -> Vec<String> {
    let Limits { memory, time, total_time } = settings.limits;
    let limits = [
        format!("--memory={memory}"),
        format!("--time={time}"),
        format!("--total-time={total_time}"),
    ];
    limits.into_iter().chain(settings.in_container.then(|| "--in-container".to_owned())).collect()
}

/// Judges one task's share of the class, with a copy of the builds on the node's own disk. Returns whether
/// all of it could be judged.
pub fn run_task(course: &Course, marker: Marker<'_>, marks: &Path, plan: &Path) -> Result<bool> {
    let task: usize =
        env::var("SLURM_ARRAY_TASK_ID").context("this is not a task of a job array")?.parse()?;
    let shares: Vec<Vec<Task>> = serde_json::from_slice(&fs::read(plan)?)?;
    let share = shares.into_iter().nth(task).context("the array has more tasks than shares")?;
    let scratch = tempfile::tempdir()?;
    let marker = marker.copied_to(scratch.path())?;
    run_all(
        course,
        share,
        &marker,
        &words::show,
        |_| Ok(()),
        |judged| {
            let bytes = serde_json::to_vec(judged)?;
            stored::write(
                &marks.join(JOBS).join(RESULTS).join(stored::digest(&bytes) + ".json"),
                &bytes,
            )
        },
    )
}

/// Records what tasks have left, also those of a run that was killed.
pub fn collect(book: &Gradebook<'_>, who: &str) -> Result<()> {
    for entry in fs::read_dir(book.folder.join(JOBS).join(RESULTS)).into_iter().flatten() {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "json") {
            // A node that lost its power may have left half a file. That work is then still due.
            if let Ok(judged) = serde_json::from_slice(&fs::read(&path)?) {
                book.change(who, |change| change.record(&judged))?;
            }
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
