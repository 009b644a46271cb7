//! `marks export`, `feedback` and `page`: files that are made from a gradebook.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use course_copy::{Course, release};
use course_gradebook::{Gradebook, Term};
use course_grader::submissions;
use course_overview::export::{self, Request, Upload};
use course_overview::page;
use lab_schema::output;
use lab_schema::terminal::{print, printable};

#[derive(Subcommand)]
pub enum Command {
    /// Write the marks as a CSV file that a learning platform imports
    Export(Export),
    /// Write an assignment's feedback as a zip for the platform that its submissions came from
    Feedback {
        #[arg(default_value = "feedback.zip")]
        file: PathBuf,
    },
    /// Write a page on how the class is doing, with the answers that look alike
    Page {
        #[arg(default_value = "class.html")]
        file: PathBuf,
    },
}

#[derive(Args)]
pub struct Export {
    platform: Platform,
    #[arg(default_value = "upload.csv")]
    file: PathBuf,
    /// The platform's own export of marks, whose rows and columns are to be filled. It is only read
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// The assignment's title on the platform [default: its name]
    #[arg(long, value_name = "TITLE")]
    column: Option<String>,
    /// Also export a mark of which some points are pending, without those
    #[arg(long)]
    with_pending: bool,
    /// Give 0 to those without a submission, unless the template has something for them
    #[arg(long)]
    zero_missing: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Canvas,
    Moodle,
    Brightspace,
    Blackboard,
}

pub fn run(
    course: &Course,
    book: &Gradebook<'_>,
    command: &Command,
    named: Option<&str>,
) -> Result<()> {
    let (file, endings) = match command {
        Command::Export(Export { file, .. }) => (file, &["csv"][..]),
        Command::Feedback { file } => (file, &["zip"][..]),
        Command::Page { file } => (file, output::HTML),
    };
    release::require_private(course, file)?;
    output::check_for(file, endings)?;
    let term = book.term()?;
    let Upload { bytes, notes } = match command {
        Command::Export(options) => marks(&term, options, named)?,
        Command::Feedback { .. } => export::feedback(book, &term, term.position(named)?)?,
        Command::Page { .. } => {
            let page = page::html(course, book, &term, &positions(&term, named)?)?;
            Upload { bytes: page.into_bytes(), notes: Vec::new() }
        }
    };
    output::write(file, &bytes)?;
    notes.iter().for_each(|note| print(&printable(note)));
    print(&format!("Wrote {}.", file.display()));
    Ok(())
}

/// Of the named assignment, or else of all.
fn positions(term: &Term<'_>, named: Option<&str>) -> Result<Vec<usize>> {
    match named.is_none() && term.assignments.len() > 1 {
        true => Ok((0..term.assignments.len()).collect()),
        false => Ok(vec![term.position(named)?]),
    }
}

fn marks(term: &Term<'_>, options: &Export, named: Option<&str>) -> Result<Upload> {
    let Export { platform, file, template, column, with_pending, zero_missing } = options;
    let assignments = match column {
        Some(title) => vec![(term.position(named)?, title.clone())],
        None => positions(term, named)?
            .into_iter()
            .map(|one| (one, term.assignments[one].name.clone()))
            .collect(),
    };
    let read = |path: &Path| {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_another = path.canonicalize().ok() != file.canonicalize().ok();
        ensure!(is_another, "the upload would replace {}; give it another name", path.display());
        Ok(bytes)
    };
    let template = template.as_deref().map(read).transpose()?;
    let platform = match platform {
        Platform::Canvas => submissions::Platform::Canvas,
        Platform::Moodle => submissions::Platform::Moodle,
        Platform::Brightspace => submissions::Platform::Brightspace,
        Platform::Blackboard => submissions::Platform::Blackboard,
    };
    let (with_pending, zero_missing) = (*with_pending, *zero_missing);
    export::marks(
        term,
        &Request {
            platform,
            assignments,
            template: template.as_deref(),
            with_pending,
            zero_missing,
        },
    )
}
