//! `handout`.

use std::cell::LazyCell;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use course_copy::archive::{self, Files};
use course_copy::release::{self, Selection};
use course_copy::{Course, Exercise, Leak};
use lab_schema::progress::Progress;
use lab_schema::terminal::print;
use lab_schema::{Language, Status, output, stored};

use crate::completions::names;
use crate::student::choice::WhichCode;
use crate::student::progress::status_of;

#[derive(Args)]
pub struct Options {
    /// A new folder, or a .tar.gz or .zip archive
    dest: PathBuf,
    /// Only these labs
    #[arg(long, value_delimiter = ',', add = names::labs())]
    labs: Vec<String>,
    /// Release the solutions of these labs
    #[arg(long, value_delimiter = ',', add = names::labs(), value_name = "LABS")]
    solutions_for: Vec<String>,
    /// Release all solutions
    #[arg(long, conflicts_with = "solutions_for")]
    with_solutions: bool,
}

pub fn run(course: &Course, options: &Options) -> Result<()> {
    let mut labs = course.labs_named(&options.labs)?;
    let solved = match (options.with_solutions, &options.solutions_for[..]) {
        (true, _) => labs.clone(),
        (false, []) => Vec::new(),
        (false, names) => course.labs_named(names)?,
    };
    for lab in &solved {
        ensure!(
            course.has_solutions(lab),
            "this copy of the course does not have the solutions of {lab}"
        );
        labs.extend((!labs.contains(lab)).then(|| lab.clone()));
    }
    let selection = Selection { labs, solved };
    let files = checked_files(course, &selection, &[Language::Rust, Language::Cuda])?;
    let files = release::seal(course, &selection, files)?;

    warn_of_leaks(course, &selection);

    let dest = &options.dest;
    match archive::encode_for(dest, &archive::within("warplab", files.clone())) {
        Some(bytes) => {
            output::check_for(dest, archive::WRITTEN)?;
            output::write(dest, &bytes?)?;
        }
        None => {
            ensure!(
                dest.is_dir() || archive::stem_of(&dest.to_string_lossy()).is_none(),
                "cannot write {}: an archive's name must end in .zip or .tar.gz",
                dest.display()
            );
            output::check_for_folder(dest)?;
            // An older handout's files would stay, solutions among them.
            let is_new = !dest.exists()
                || fs::read_dir(dest).is_ok_and(|mut entries| entries.next().is_none());
            ensure!(is_new, "{} exists already; name a new folder", dest.display());
            files.iter().try_for_each(|(path, bytes)| stored::write(&dest.join(path), bytes))?;
        }
    }
    let solutions =
        if selection.solved.is_empty() { "none".to_owned() } else { selection.solved.join(", ") };
    print(&format!(
        "Wrote {}\n  labs: {}\n  solutions: {solutions}",
        dest.display(),
        selection.labs.join(", ")
    ));
    Ok(())
}

/// Those that the catalogs name, unless the copy has the solution of the exercise anyway.
fn warn_of_leaks(course: &Course, selection: &Selection) {
    let withheld = Vec::from_iter(selection.withheld(course).map(Exercise::id));
    for Leak { lab, path, answers } in &course.leaks {
        let ids = answers.iter().filter(|id| withheld.contains(id));
        let ids = Vec::from_iter(ids.cloned()).join(" and ");
        if selection.labs.contains(lab) && !ids.is_empty() {
            print(&format!(
                "warning: {path} gives away much of {ids}; if you give marks for that, hand out {lab} only after the deadline"
            ));
        }
    }
}

/// The files of a copy. It fails if one is a withheld solution, and warns if one is much like a solution in
/// the `languages` that earn marks.
pub fn checked_files(
    course: &Course,
    selection: &Selection,
    languages: &[Language],
) -> Result<Files> {
    let files = release::files(course, selection)?;
    let progress = Progress::read(&course.root).unwrap_or_default();
    // It takes most of the time, and a copy with all solutions has no need of it.
    let index = LazyCell::new(|| course_leaks::Index::of(&files));
    release::require_no_solution(course, selection, &files)?;
    let withheld = selection.withheld(course);
    for (exercise, language) in
        withheld.flat_map(|one| languages.iter().map(move |&language| (one, language)))
    {
        let solution = WhichCode { solution: true, language }.path(exercise);
        let Ok(solution) = course.read(&solution) else { continue };
        // Only in Rust is the file that one works in also the one that is handed out.
        if language == Language::Rust
            && status_of(&progress, course, exercise, language) == Some(Status::Passed)
        {
            print(&format!(
                "warning: {} has passed, so it is no starter; `cargo lab reset {} --rust` puts that back",
                exercise.path(),
                exercise.id()
            ));
        }
        let Ok(starter) = course.read(&exercise.starter_path_in(language)) else { continue };
        for path in index.giving_away(&starter, &solution) {
            print(&format!("warning: {path} gives away much of {}", exercise.id()));
        }
    }
    Ok(files)
}
