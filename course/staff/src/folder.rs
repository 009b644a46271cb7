//! What `grade` and `marks` both do with a folder of marks.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use course_copy::{Course, release};
use course_gradebook::{Assignment, Gradebook, Term};
use course_grader::Meanings;
use lab_schema::output;
use lab_schema::terminal::print;

#[derive(clap::Args)]
pub struct Folder {
    /// The folder with the term's gradebook, such as a server's data folder
    #[arg(
        long,
        visible_alias = "data",
        global = true,
        value_name = "FOLDER",
        default_value = "grades"
    )]
    pub out: PathBuf,
    /// Your name, for the history [default: your user name]
    #[arg(long, global = true, value_name = "NAME")]
    by: Option<String>,
}

impl Folder {
    pub fn who(&self) -> String {
        let user = || env::var("USER").or_else(|_| env::var("USERNAME")).ok();
        self.by.clone().or_else(user).unwrap_or("the command line".to_owned())
    }

    /// A rubric's file, whose names mean what they have meant in this folder.
    pub fn assignment<'c>(&self, course: &'c Course, rubric: &Path) -> Result<Assignment<'c>> {
        Assignment::read(course, rubric, |name| match self.out.join(Gradebook::FILE).exists() {
            true => Gradebook::open(course, &self.out)?.meanings(name),
            false => Ok(Meanings::new()),
        })
    }

    pub fn open_or_create<'c>(&self, course: &'c Course) -> Result<Gradebook<'c>> {
        release::require_private(course, &self.out)?;
        output::check_for_folder(&self.out)?;
        Gradebook::open_or_create(course, &self.out)
    }
}

/// Writes the files of this assignment, or of all, and lists each mark that has changed.
pub fn publish<'c>(book: &Gradebook<'c>, assignment: Option<&str>) -> Result<Term<'c>> {
    book.list_changes(|changes| {
        // Slip days carry a change on to later assignments.
        let changed =
            BTreeSet::from_iter(changes.iter().filter_map(|entry| entry.assignment.as_deref()));
        let term = book.write_files(|name| {
            assignment.is_none_or(|own| own == name) || changed.contains(name)
        })?;
        // The server's marks would seem to be this command's work.
        let own = changes.iter().filter(|entry| entry.who != course_gradebook::SERVER);
        own.for_each(|entry| print(&format!("Changed: {entry}")));
        Ok(term)
    })
}
