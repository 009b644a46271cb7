//! Gives an empty build folder the libraries that cargo has built in the course. The guard in `released` uses this too.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// `from` and `to` are each a profile's folder, such as `target/debug`. Cargo uses those builds that fit.
pub fn builds(course: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let is_wanted = |folder: &str, name: &str| {
        // Another build may be at work on a package with kernels.
        let package = name.rsplit_once('-').unwrap_or_default().0.replace('_', "-");
        let has_kernels = course.join(package.trim_start_matches("lib")).join("build.rs").exists();
        // A file without an ending is a program.
        !has_kernels && (folder != "deps" || name.contains('.')) && name != "lock"
    };
    for folder in ["deps", "build", ".fingerprint", "warplab-cache"] {
        fs::create_dir_all(to.join(folder))?;
        for entry in fs::read_dir(from.join(folder)).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if is_wanted(folder, &name.to_string_lossy()) {
                copy(&entry.path(), &to.join(folder).join(name))?;
            }
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    match try_copy(from, to) {
        // Another build has just removed it. Cargo makes it again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn try_copy(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.metadata()?;
    if metadata.is_dir() {
        fs::create_dir_all(to)?;
        let mut entries = fs::read_dir(from)?.flatten();
        return entries.try_for_each(|entry| copy(&entry.path(), &to.join(entry.file_name())));
    }
    // These are gigabytes. A compiler replaces such a file and never writes into it, so both folders can share it.
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    let is_library = [".rlib", ".rmeta", ".so"].iter().any(|ending| name.ends_with(ending));
    let is_build_script = name.starts_with("build")
        && from.ancestors().nth(2).is_some_and(|folder| folder.ends_with("build"));
    let can_be_shared = is_library || is_build_script && from.extension().is_none();
    // A copy must not be written through an earlier link.
    let _ = fs::remove_file(to);
    if can_be_shared && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    fs::copy(from, to)?;
    // With a new time, cargo would build it again.
    File::options().append(true).open(to)?.set_modified(metadata.modified()?)
}
