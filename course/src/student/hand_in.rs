//! `pack`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use course_copy::Course;
use course_copy::archive::{self, Files};
use course_copy::cover::{COVER, Cover};
use lab_schema::output;
use lab_schema::progress::Progress;
use lab_schema::stored::{self, Format};
use lab_schema::terminal::print;

use super::progress::status_of;

#[derive(Args)]
pub struct Options {
    /// The archive to write: a .zip or a .tar.gz
    #[arg(default_value = "submission.zip")]
    archive: PathBuf,
    /// Only these labs
    #[arg(long, value_delimiter = ',')]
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
        let status = match course.read(&exercise.path()) {
            Ok(bytes) => {
                files.insert(exercise.path(), bytes);
                status_of(&progress, course, exercise)
                    .map_or("not checked".to_owned(), |status| status.to_string())
            }
            Err(_) => "MISSING".to_owned(),
        };
        lines.push(format!("  {status:12} {}", exercise.path()));
        if course.root.join(exercise.cuda_path()).exists() {
            files.insert(exercise.cuda_path(), course.read(&exercise.cuda_path())?);
            lines.push(format!("  {:12} {}", "C++", exercise.cuda_path()));
        }
    }
    // Several exercises may share one file.
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    let bytes = archive::encode_for(&options.archive, &files)
        .context("the archive's name must end in .zip or .tar.gz")??;
    output::check_for(&options.archive, archive::WRITTEN)?;
    output::write(&options.archive, &bytes)?;
    print(&format!(
        "{}\nHand in {}. Only these files are marked.",
        lines.join("\n"),
        options.archive.display()
    ));
    Ok(())
}
