//! Sends an answer, and follows it to its results.

use std::collections::{BTreeMap, HashSet};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, ensure};
use course_copy::Course;
use course_copy::text::text_of;
use course_protocol::{Answer, MAX_FILE_BYTES, NEEDS_CONSENT, Outcome, Progress, Stage};
use lab_schema::stored::digest_of_source;
use lab_schema::terminal::{print, printable};
use lab_schema::{Language, Status};

use crate::connection::{Connection, PATIENCE, Refused};
use crate::membership::Membership;

const REPEAT: &str =
    "The same command is safe to run again: unchanged files are not submitted twice";

pub fn answer(
    course: &Course,
    exercise: String,
    language: Language,
    paths: &[String],
    accepts_lateness: bool,
) -> Result<Answer> {
    let mut files = BTreeMap::new();
    for path in paths {
        let text = text_of(&course.read(path)?);
        ensure!(text.len() <= MAX_FILE_BYTES, "{path} has more than {} KiB", MAX_FILE_BYTES >> 10);
        files.insert(path.clone(), text);
    }
    let key = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
    Ok(Answer { key, exercise, language, files, with_drafts: false, accepts_lateness })
}

/// The status is 0 if all has passed, or if it does not wait.
pub fn run(course: &Course, answer: &Answer, waits: bool) -> Result<ExitCode> {
    let membership = Membership::read(course)?.context(
        "this copy has joined no class server; run `cargo lab join URL`, or hand in what `cargo lab pack` writes",
    )?;
    let server = Connection::new(&membership, PATIENCE)?;
    let sent = server.json("/api/submissions", Some(&serde_json::to_vec(answer)?));
    let mut progress: Progress = sent.map_err(|why| explained(why, "It may not have arrived"))?;
    let say = |text: &str| print(&printable(text));
    let number = progress.submission.unwrap_or_default();
    say(&format!("The server has it as submission {number}, of {}.", progress.arrived));
    if !waits {
        say(&format!("Its results will be at {}/submissions/{number}", membership.address));
        return Ok(ExitCode::SUCCESS);
    }

    let (mut said, mut shown) = (String::new(), HashSet::new());
    loop {
        for outcome in progress.results.iter().filter(|one| shown.insert(one.name.clone())) {
            say(&describe(outcome, &membership.address));
        }
        if progress.stage == Stage::Done {
            progress.total.iter().for_each(|total| say(&format!("\n{total}")));
            // The server has the marks, so trouble with a local file is no failure.
            if let Err(why) = record_pass(course, answer, &progress.results) {
                say(&format!("warning: {why:#}"));
            }
            let has_passed =
                !progress.results.is_empty() && progress.results.iter().all(|one| one.has_passed);
            return Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        if said != progress.words {
            said = progress.words;
            say(&said);
        }
        thread::sleep(Duration::from_millis(progress.ask_again_ms));
        progress = (server.json(&format!("/api/jobs/{}", progress.job), None))
            .map_err(|why| explained(why, "The server has your answer, and will mark it"))?;
    }
}

/// Lets `next` go on, if the exercise itself has passed with the text that was sent.
fn record_pass(course: &Course, answer: &Answer, results: &[Outcome]) -> Result<()> {
    let key = answer.language.key(answer.exercise.clone());
    if !results.iter().any(|one| one.name == key && one.has_passed) {
        return Ok(());
    }
    let path = course.exercise(&answer.exercise)?.path_in(answer.language);
    let sent = &answer.files[&path];
    // It was sent as UTF-8, and the file may have another encoding.
    let unchanged = course.read(&path).ok().filter(|bytes| text_of(bytes) == *sent);
    let digest = Some(digest_of_source(unchanged.as_deref().unwrap_or(sent.as_bytes())));
    lab_schema::progress::Progress::record(&course.root, key, Status::Passed, false, digest)
}

/// `fate` is what has become of the answer, if the connection is lost.
fn explained(why: Error, fate: &str) -> Error {
    match why.downcast_ref::<Refused>().map(|refused| refused.status) {
        Some(NEEDS_CONSENT) => anyhow!("{why} Add `--late` to submit it all the same."),
        Some(401) => anyhow!("{why} `cargo lab join` asks for a new one."),
        Some(_) => why,
        None => anyhow!("{why:#}. {fate}. {REPEAT}"),
    }
}

fn describe(
    Outcome { name, verdict, points, report, page, .. }: &Outcome,
    address: &str,
) -> String {
    let points = points.as_ref().map(|points| format!(", {points} points")).unwrap_or_default();
    let page = page.as_ref().map(|page| format!("\n\nSee more at {address}{page}"));
    format!("\n== {name}: {verdict}{points}\n\n{}{}", report.trim(), page.unwrap_or_default())
}
