//! Finds the copy of the course that a program runs in.

use std::path::PathBuf;

/// The folder in a course's root that holds a student's progress, records, backups and jobs.
pub const STATE: &str = ".warplab";

/// The root of the copy of the course that the current folder is in, if it is in one.
pub fn course_root() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let root = here.ancestors().find(|folder| folder.join("gpu/device/Cargo.toml").is_file())?;
    Some(root.to_owned())
}
