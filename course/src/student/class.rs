//! `join` and `submit`. The program that talks to the server is built only now, so that nobody else waits for its
//! HTTP and TLS.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::Course;
use course_copy::release::MANIFEST;
use course_protocol::Errand;
use lab_schema::terminal::print;

use super::choice::WhichLanguage;
use super::{hand_in, update};
use crate::completions::names::Names;
use crate::programs;

#[derive(Args)]
pub struct Join {
    /// The server's address [default: the one that you joined before]
    url: Option<String>,
    /// Ask for a pincode, although one is saved
    #[arg(long)]
    new_pincode: bool,
}

#[derive(Args)]
pub struct Submit {
    /// The exercise
    #[arg(add = Names::EXERCISES.completer())]
    name: String,
    #[command(flatten)]
    language: WhichLanguage,
    /// Submit it even if that makes your earlier work on the assignment late
    #[arg(long)]
    late: bool,
    /// End as soon as the server has it
    #[arg(long)]
    no_wait: bool,
}

pub fn join(course: &Course, Join { url, new_pincode }: Join) -> Result<ExitCode> {
    let scratch = tempfile::tempdir()?;
    let handout = scratch.path().join("handout.tar.gz");
    let status =
        ask(course, &Errand::Join { address: url, new_pincode, handout: handout.clone() })?;
    if handout.exists() {
        match course.has(MANIFEST) {
            true => update::update(course, &handout)?,
            false => print("This copy is no handout, so its files stay as they are."),
        }
    }
    Ok(status)
}

pub fn submit(
    course: &Course,
    Submit { name, language, late, no_wait }: Submit,
) -> Result<ExitCode> {
    let exercise = course.exercise(&name)?;
    let (id, language) = (exercise.id(), language.of(course, exercise));
    let own = exercise.path_in(language);
    ensure!(course.has(&own), "there is no {own}, so there is nothing to submit");
    hand_in::require_no_helper(course, exercise, language)?;
    let needed = course.needed_by(exercise).map(|one| one.path_in(language));
    let paths = needed.filter(|path| course.has(path)).chain([own]).collect();
    ask(course, &Errand::Submit { exercise: id, language, paths, late, waits: !no_wait })
}

fn ask(course: &Course, errand: &Errand) -> Result<ExitCode> {
    let mut client =
        programs::command(course, "course-client", "the program that talks to the server");
    let status = client.arg(serde_json::to_string(errand)?).status().context("cannot run cargo")?;
    Ok(programs::exit_code(status))
}
