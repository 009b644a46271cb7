//! `grade --slurm`: the class, spread over a job array.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use course_copy::Course;
use course_grader::{Limits, Marker, Round, Settings, Store};

use crate::config::Config;
use crate::slurm::{self, Ending, Job};

/// Queues the students who wait, and waits for them. Those whom the job did not reach go on waiting.
pub fn spread(
    course: &Course,
    round: &Round<'_>,
    rubric_file: &Path,
    settings: &Settings,
    most_tasks: usize,
) -> Result<ExitCode> {
    let waiting = round.waiting()?;
    if waiting.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    // The nodes may have no network, so all that needs one is built here.
    round.marker.prepare_for_copies()?;

    let tasks = most_tasks.min(waiting.len());
    let shares: Vec<Vec<_>> = (0..tasks)
        .map(|task| waiting.iter().skip(task).step_by(tasks).map(|student| &student.id).collect())
        .collect();
    fs::create_dir_all(round.store.folder.join("jobs"))?;
    let folder = tempfile::Builder::new()
        .prefix("array-")
        .tempdir_in(round.store.folder.join("jobs"))?
        .keep();
    let (plan, rubric) = (folder.join("shares.json"), folder.join("rubric.toml"));
    fs::write(&plan, serde_json::to_vec(&shares)?)?;
    fs::copy(rubric_file, &rubric)?;

    let jobs = Config::read(&course.root)?.jobs;
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let words = [
        text(&env::current_exe()?),
        "grade".to_owned(),
        format!("--backend={}", jobs.backend.name()),
    ];
    let paths = [("task", &plan), ("rubric", &rubric), ("out", &round.store.folder)]
        .map(|(option, path)| format!("--{option}={}", text(path)));
    let words = [&words[..], &paths, &arguments_for(settings)].concat();
    let command = format!(
        "cd {} && {}",
        shlex::try_quote(&text(&course.root))?,
        shlex::try_join(words.iter().map(String::as_str))?
    );
    let job = Job::submit(
        &slurm::script(&jobs, "warplab-grade", &[format!("--array=0-{}", tasks - 1)], &command)?,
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

/// Marks one task's share of the class in `folder`, with a copy of the builds on the node's own disk.
/// Returns whether they all have a mark now.
pub fn run_task(marker: Marker<'_>, folder: &Path, plan: &Path) -> Result<bool> {
    let task: usize =
        env::var("SLURM_ARRAY_TASK_ID").context("this is not a task of a job array")?.parse()?;
    let shares: Vec<Vec<String>> = serde_json::from_slice(&fs::read(plan)?)?;
    let share = shares.get(task).context("the array has more tasks than shares")?;
    let scratch = tempfile::tempdir()?;
    let (marker, store) = (marker.copied_to(scratch.path())?, Store::join(folder)?);
    let round = Round::new(&marker, &store)?;
    let mut waiting = round.waiting()?;
    waiting.retain(|student| share.contains(&student.id));
    round.mark_all(&waiting)
}
