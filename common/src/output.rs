//! Files that the user asked for.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails now if `path` could not be written later, so that no long run is wasted.
pub fn check_writable(path: &Path) -> Result<()> {
    let failed = || format!("cannot write {}", path.display());
    ensure!(!path.is_dir(), "{}: it is a folder", failed());
    ensure!(
        folder_of(path).is_dir(),
        "{}: there is no folder {}",
        failed(),
        folder_of(path).display()
    );
    if !is_special(path) {
        tempfile::tempfile_in(folder_of(path)).with_context(failed)?;
    }
    Ok(())
}

/// A device or a pipe, such as `/dev/stdout`: to be written to, never replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Replaces the file in one step, so that a failure leaves what was there whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> Result<()> {
        if is_special(path) {
            return Ok(fs::write(path, bytes)?);
        }
        // A link stays a link.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut new = tempfile::Builder::new()
            .make_in(folder_of(&path), |path| fs::File::create_new(path))?;
        new.write_all(bytes)?;
        if let Ok(old) = fs::metadata(&path) {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.persist(&path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
