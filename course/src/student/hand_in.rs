//! `pack`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use course_copy::archive::{self, Files};
use course_copy::cover::{COVER, Cover};
use course_copy::text::text_of;
use course_copy::{Course, Exercise};
use lab_schema::progress::Progress;
use lab_schema::stored::{self, Format};
use lab_schema::terminal::print;
use lab_schema::{Language, Status, output};

use super::cuda;
use super::progress::{is_edited, status_of};
use crate::completions::names;

#[derive(Args)]
pub struct Options {
    /// The archive to write: a .zip or a .tar.gz
    #[arg(default_value = "submission.zip")]
    archive: PathBuf,
    /// Only these labs
    #[arg(long, value_delimiter = ',', add = names::labs())]
    labs: Vec<String>,
    /// Your student id, if the place where you hand in does not know you
    #[arg(long)]
    id: Option<String>,
}

pub fn pack(course: &Course, options: &Options) -> Result<()> {
    let (labs, progress) =
        (course.labs_named(&options.labs)?, Progress::read(&course.root).unwrap_or_default());
    let cover = Cover { format: Format::default(), student: options.id.clone() };
    let (mut files, mut lines) =
        (Files::from([(COVER.to_owned(), stored::to_json(&cover)?)]), Vec::new());
    for exercise in course.exercises.iter().filter(|exercise| labs.contains(&exercise.lab)) {
        require_no_helper(course, exercise, Language::Rust)?;
        let mut add = |language| {
            let path = exercise.path_in(language);
            let status = match course.read(&path) {
                Ok(bytes) => {
                    files.insert(path.clone(), bytes);
                    match status_of(&progress, course, exercise, language) {
                        Some(Status::Passed) => Status::Passed.to_string(),
                        // Starters would bury the student's own work.
                        _ if !is_edited(course, exercise, language) => return,
                        status => status.map_or("not checked".to_owned(), |one| one.to_string()),
                    }
                }
                Err(_) => "MISSING".to_owned(),
            };
            lines.push(format!("  {status:12} {path}"));
        };
        add(Language::Rust);
        if cuda::is_started(course, exercise) {
            add(Language::Cuda);
            require_no_helper(course, exercise, Language::Cuda)?;
        }
    }
    // Several exercises may share one file.
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    if lines.is_empty() {
        lines.push("You have not changed any starter yet.".to_owned());
    }
    let bytes = archive::encode_for(&options.archive, &files)
        .context("the archive's name must end in .zip or .tar.gz")??;
    output::check_for(&options.archive, archive::WRITTEN)?;
    output::write(&options.archive, &bytes)?;
    print(&format!(
        "{}\nHand in {}. It has your exercise files, changed or not, and no others.",
        lines.join("\n"),
        options.archive.display()
    ));
    Ok(())
}

/// An answer that passes at home with a file of the student's own would not compile in marking.
pub fn require_no_helper(course: &Course, exercise: &Exercise, language: Language) -> Result<()> {
    let helpers = match language {
        Language::Rust => {
            let modules = lab_build::helpers_of(&course.root.join(&exercise.lab), &exercise.name)?;
            modules.iter().map(|module| format!("{}/src/{module}", exercise.lab)).collect()
        }
        Language::Cuda => own_headers(course, exercise)?,
    };
    let answer = exercise.path_in(language);
    match helpers.first() {
        Some(helper) => bail!(
            "{answer} uses {helper}, which would not be marked with it; move that code into the exercise's own file"
        ),
        None => Ok(()),
    }
}

/// The files beside an exercise's C++ file that it includes, and that marking will not have.
fn own_headers(course: &Course, exercise: &Exercise) -> Result<Vec<String>> {
    let path = exercise.cuda_path();
    let (folder, text) =
        (path.rsplit_once('/').unwrap_or_default().0, text_of(&course.read(&path)?));
    let is_marked = |header: &String| {
        header.contains("/given/")
            || course.needed_by(exercise).any(|one| one.cuda_path() == *header)
    };
    let includes = text.lines().filter_map(|line| line.trim().strip_prefix("#include"));
    let headers = includes.filter_map(|rest| Some(format!("{folder}/{}", rest.split('"').nth(1)?)));
    Ok(headers.filter(|header| course.has(header) && !is_marked(header)).collect())
}
