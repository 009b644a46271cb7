//! Keeps and runs a lab's program.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use lab_schema::report::Report;
use tempfile::TempDir;

/// A program under a name that no later build writes to. A lab starts its own program again for each
/// worker, so that must stay the same until it ends.
pub(crate) struct OwnProgram {
    path: PathBuf,
    /// Tells other commands that the folder is in use.
    _lock: File,
    _folder: TempDir,
}

impl OwnProgram {
    const LOCK: &str = ".lock";

    /// The caller sees to it that nobody else builds or keeps `program` meanwhile.
    pub fn of(program: &Path) -> Result<Self> {
        let name = program.file_name().context("it has no name")?;
        let all = program.with_file_name("running").join(name);
        fs::create_dir_all(&all)?;
        // Ctrl-C ends a command before it has tidied up.
        for folder in fs::read_dir(&all)?.flatten().map(|entry| entry.path()) {
            if File::create(folder.join(Self::LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(folder);
            }
        }
        let folder = tempfile::tempdir_in(all)?;
        let lock = File::create(folder.path().join(Self::LOCK))?;
        // Where there are no locks, no folder is taken for abandoned.
        let _ = lock.lock();
        let path = folder.path().join(name);
        // Cargo replaces a program and never rewrites it, so a link will do where the disk has links.
        fs::hard_link(program, &path).or_else(|_| fs::copy(program, &path).map(drop))?;
        Ok(Self { path, _lock: lock, _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Runs a program for its report, and shows nothing.
pub fn report_of(program: &mut Command) -> Result<Report> {
    let output = program.arg("--json").stderr(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot run {}", program.get_program().display()))?;
    Report::parse(&output.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_outlasts_the_next_build_and_an_abandoned_one_goes() {
        let target = tempfile::tempdir().unwrap();
        let (program, abandoned) =
            (target.path().join("lab"), target.path().join("running/lab/old"));
        fs::create_dir_all(&abandoned).unwrap();
        let build = |text: &str| {
            lab_schema::stored::write(&program, text.as_bytes()).unwrap();
            OwnProgram::of(&program).unwrap()
        };
        let both = [build("first"), build("second")];
        assert_eq!(
            both.each_ref().map(|own| fs::read_to_string(own.path()).unwrap()),
            ["first", "second"]
        );
        assert!(!abandoned.exists());
        drop(both);
        assert_eq!(fs::read_dir(abandoned.parent().unwrap()).unwrap().count(), 0);
    }
}
