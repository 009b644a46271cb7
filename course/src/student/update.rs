//! `reset` and `update`: the two commands that replace a student's files. Each keeps a backup first.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use course_copy::Course;
use course_copy::archive::{Contents, Files};
use course_copy::release::{self, MANIFEST, MAX_FILE_BYTES, Manifest, ORIGINALS, WORKSPACE};
use course_copy::text::text_of;
use lab_schema::stored::{self, digest};
use lab_schema::terminal::print;
use lab_schema::{Language, STATE, playground};

use super::choice::WhichLanguage;
use super::cuda;

/// Keeps `bytes` under the first number that `path` has not used, and returns where.
fn back_up(course: &Course, path: &str, bytes: &[u8]) -> Result<String> {
    let mut names = (1..).map(|number| format!("{STATE}/backups/{number}/{path}"));
    let name = names.find(|name| !course.root.join(name).exists()).expect("the numbers do not end");
    stored::write(&course.root.join(&name), bytes)?;
    Ok(name)
}

/// `None` only if there is no such file. One that cannot be read cannot be backed up either.
fn read_own(course: &Course, path: &str) -> Result<Option<Vec<u8>>> {
    stored::read(&course.root.join(path), |bytes| Ok(bytes.to_vec()))
}

pub fn reset(course: &Course, name: &str, flags: WhichLanguage) -> Result<()> {
    let exercise = course.exercise(name)?;
    let language = flags.of(course, exercise);
    let path = exercise.path_in(language);
    let starter = match language {
        Language::Cuda => cuda::starter_of(course, exercise)?,
        Language::Rust => release::original(course, &path)
            .with_context(|| format!("this copy of the course has no original of {path}"))?,
    };
    match read_own(course, &path)? {
        Some(current) if digest(&current) == digest(&starter) => {
            print(&format!("{path} is the starter already."))
        }
        current => {
            let backup = current.map(|current| back_up(course, &path, &current)).transpose()?;
            stored::write(&course.root.join(&path), &starter)?;
            print(&format!("{path} is the starter again."));
            let sharers = course.exercises.iter().filter(|other| other.path() == exercise.path());
            let names: Vec<_> = sharers.map(|exercise| exercise.name.as_str()).collect();
            if names.len() > 1 {
                print(&format!("It holds all of {}.", names.join(", ")));
            }
            backup.inspect(|backup| print(&format!("Your work is in {backup}")));
        }
    }
    Ok(())
}

pub fn update(course: &Course, archive: &Path) -> Result<()> {
    let old: Manifest = stored::read(&course.root.join(MANIFEST), stored::parse_json)?
        .context("this copy of the course is not a handout; update a clone with `git pull`")?;
    let (mut new, mut files) = read_release(archive)
        .with_context(|| format!("nothing was changed: cannot use {}", archive.display()))?;
    if new.made < old.made {
        return catch_up(course, archive, old, &new, files);
    }

    // The labs that the student has must stay in the workspace, though the new copy may lack them.
    release::fit_members(&mut files, &old.labs)?;
    new.files.insert(WORKSPACE.to_owned(), digest(&files[WORKSPACE]));

    let mut changed = 0;
    // A lab that the new copy leaves out stays as it is. Other files that it dropped go.
    for (path, handed_out) in old.files.iter().filter(|(path, _)| !files.contains_key(*path)) {
        let lab = old.labs.iter().find(|lab| is_in(lab, path) && !new.labs.contains(lab));
        if lab.is_some() {
            new.files.insert(path.clone(), handed_out.clone());
        } else if let Some(current) = read_own(course, path)? {
            if digest(&current) != *handed_out {
                print(&format!(
                    "removed   {path}; yours is in {}",
                    back_up(course, path, &current)?
                ));
            }
            fs::remove_file(course.root.join(path))?;
            changed += 1;
        }
    }
    changed += take_in_all(course, &files, &old)?;
    finish(course, new, old.labs, changed)
}

/// Of a copy from a week that the student missed, takes the labs that they lack, and nothing else.
fn catch_up(
    course: &Course,
    archive: &Path,
    mut own: Manifest,
    missed: &Manifest,
    mut files: Files,
) -> Result<()> {
    let labs: Vec<_> = missed.labs.iter().filter(|lab| !own.labs.contains(lab)).cloned().collect();
    ensure!(
        !labs.is_empty(),
        "nothing was changed: {} is older than this copy of the course, and has no further lab",
        archive.display()
    );
    files.retain(|path, _| {
        let path = path.strip_prefix(&format!("{ORIGINALS}/")).unwrap_or(path);
        labs.iter().any(|lab| is_in(lab, path))
    });
    let changed = take_in_all(course, &files, &own)?;
    own.files.extend(missed.files.clone().into_iter().filter(|(path, _)| files.contains_key(path)));

    let mut workspace = Files::from([(WORKSPACE.to_owned(), course.read(WORKSPACE)?)]);
    let is_unedited = own.files.get(WORKSPACE) == Some(&digest(&workspace[WORKSPACE]));
    release::add_members(&mut workspace, &labs)?;
    stored::write(&course.root.join(WORKSPACE), &workspace[WORKSPACE])?;
    if is_unedited {
        own.files.insert(WORKSPACE.to_owned(), digest(&workspace[WORKSPACE]));
    }
    let had = std::mem::replace(&mut own.labs, labs);
    finish(course, own, had, changed)
}

fn is_in(lab: &str, path: &str) -> bool {
    path.split('/').next() == Some(lab)
}

/// Returns how many files changed.
fn take_in_all(course: &Course, files: &Files, old: &Manifest) -> Result<usize> {
    let mut changed = follow_starters(course, files)?;
    for (path, incoming) in files.iter().filter(|(path, _)| !path.starts_with(".course/")) {
        changed += usize::from(take_in(course, path, incoming, old.files.get(path))?);
    }
    // Last, so that an update that was interrupted can simply be run again.
    for (path, bytes) in files.iter().filter(|(path, _)| path.starts_with(ORIGINALS)) {
        stored::write(&course.root.join(path), bytes)?;
    }
    Ok(changed)
}

/// Carries the changes of the C++ starters over to the student's copies of them. Returns how many changed.
fn follow_starters(course: &Course, files: &Files) -> Result<usize> {
    let (mut changed, mut seen) = (0, HashSet::new());
    // Several exercises may share one file.
    for exercise in course.exercises.iter().filter(|exercise| seen.insert(exercise.path())) {
        let (path, starter) = (exercise.cuda_path(), exercise.cuda_starter_path());
        let (Some(current), Some(old), Some(new)) =
            (read_own(course, &path)?, cuda::handed_out(course, exercise), files.get(&starter))
        else {
            continue;
        };
        if [&old, &current].iter().any(|known| digest(known) == digest(new)) {
            continue;
        }
        changed += usize::from(match digest(&current) == digest(&old) {
            true => stored::write(&course.root.join(&path), new).map(|()| true)?,
            false => merge(course, &path, [&old, &current, new], &starter)?,
        });
    }
    Ok(changed)
}

/// Records the new state. `had` are the student's labs before.
fn finish(course: &Course, mut new: Manifest, had: Vec<String>, changed: usize) -> Result<()> {
    let added: Vec<_> = new.labs.iter().filter(|lab| !had.contains(lab)).cloned().collect();
    new.labs = had.into_iter().chain(added.iter().cloned()).collect();
    stored::write(&course.root.join(MANIFEST), &stored::to_json(&new)?)?;
    added.iter().for_each(|lab| print(&format!("new lab   {lab}")));
    print(&format!("Files changed: {changed}. Your progress is as it was."));
    Ok(())
}

/// Brings one file up to date, and returns whether it changed. `handed_out` is its digest in the old copy.
fn take_in(
    course: &Course,
    path: &str,
    incoming: &[u8],
    handed_out: Option<&String>,
) -> Result<bool> {
    let replace = |bytes: &[u8]| stored::write(&course.root.join(path), bytes).map(|()| true);
    let Some(current) = read_own(course, path)? else { return replace(incoming) };
    if digest(&current) == digest(incoming) || handed_out == Some(&digest(incoming)) {
        return Ok(false);
    }
    // Cargo itself rewrites the lock file.
    if handed_out == Some(&digest(&current)) || path == "Cargo.lock" {
        return replace(incoming);
    }
    let Ok(original) = course.read(&format!("{ORIGINALS}/{path}")) else {
        print(&format!("replaced  {path}; yours is in {}", back_up(course, path, &current)?));
        return replace(incoming);
    };
    merge(course, path, [&original, &current, incoming], &format!("{ORIGINALS}/{path}"))
}

/// Takes the course's changes into a file that the student has edited, and returns whether it could. The
/// incoming version will lie at `model`.
fn merge(course: &Course, path: &str, versions: [&[u8]; 3], model: &str) -> Result<bool> {
    let [original, current, incoming] = versions.map(text_of);
    match diffy::merge(&original, &current, &incoming) {
        Ok(merged) => {
            let backup = back_up(course, path, versions[1])?;
            print(&format!("merged    {path}; as you had it, it is in {backup}"));
            stored::write(&course.root.join(path), merged.as_bytes()).map(|()| true)
        }
        Err(_) => {
            print(&format!(
                "kept      {path}: the course changed lines that you changed too. Compare it with {model}"
            ));
            Ok(false)
        }
    }
}

/// A handout's manifest and files, all of them checked against it.
fn read_release(archive: &Path) -> Result<(Manifest, Files)> {
    let all = Contents::read(archive, &|_| Some(MAX_FILE_BYTES))?.files;
    let top = all.keys().filter_map(|path| path.strip_suffix(MANIFEST)).min_by_key(|top| top.len());
    let top = top.context("it is not a copy of the course from `cargo lab handout`")?;
    let manifest: Manifest = stored::parse_json(&all[&format!("{top}{MANIFEST}")])?;
    let mut files = Files::new();
    for (path, expected) in &manifest.files {
        ensure!(
            !path.contains(':')
                && !path.starts_with(".git/")
                && !path.starts_with(STATE)
                && !is_in(playground::FOLDER, path),
            "{path} has no place in a course"
        );
        let bytes = all.get(&format!("{top}{path}")).filter(|bytes| digest(bytes) == *expected);
        let bytes =
            bytes.with_context(|| format!("{path} is missing or damaged; download it again"))?;
        if all.contains_key(&format!("{top}{ORIGINALS}/{path}")) {
            files.insert(format!("{ORIGINALS}/{path}"), bytes.clone());
        }
        files.insert(path.clone(), bytes.clone());
    }
    Ok((manifest, files))
}
