//! Files that the user asked for.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The endings of a page.
pub const HTML: &[&str] = &["html", "htm"];
/// The ending of a JSON report.
pub const JSON: &[&str] = &["json"];

/// The endings of files that people write. No output replaces one.
const SOURCES: &[&str] =
    &["rs", "cu", "cuh", "c", "cc", "cpp", "h", "hpp", "py", "sh", "md", "toml", "lock"];
/// Endings that promise a format. Others, such as `txt`, `out` or none at all, promise nothing.
const FORMATS: &[&str] = &[
    "html", "htm", "json", "svg", "png", "jpg", "jpeg", "pdf", "npy", "npz", "csv", "tsv", "xlsx",
    "mat", "h5", "cfl", "hdr", "zip", "gz",
];

/// Like [`check_writable`], for contents whose format has one of `endings`, if any are given. It also
/// fails if the name is that of a source file or of another format.
pub fn check_for(path: &Path, endings: &[&str]) -> Result<()> {
    // What a link leads to is what would be replaced. Where `/dev/stdout` leads is the shell's choice.
    let target = path.canonicalize().ok().filter(|_| !path.starts_with("/dev"));
    for name in [path.to_owned()].into_iter().chain(target) {
        let ending = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_of = |list: &[&str]| list.contains(&ending.as_str());
        let repair = match endings.first() {
            Some(right) => format!("give it a name that ends in .{right}"),
            None => "give it another name".to_owned(),
        };
        let failed = format!("cannot write {}", path.display());
        ensure!(!is_of(SOURCES), "{failed}: a .{ending} file holds source code; {repair}");
        ensure!(
            endings.is_empty() || is_of(endings) || !is_of(FORMATS),
            "{failed}: its contents would not be those of a .{ending} file; {repair}"
        );
    }
    check_writable(path)
}

/// Fails unless `path` is a folder, or is free and has no name that promises a file.
pub fn check_for_folder(path: &Path) -> Result<()> {
    let failed = format!("cannot make the folder {}", path.display());
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_a_files = SOURCES.contains(&ending.as_str()) || FORMATS.contains(&ending.as_str());
    if !path.is_dir() {
        ensure!(!path.exists(), "{failed}: a file of that name exists already");
        ensure!(!is_a_files, "{failed}: it would pass for a .{ending} file; give it another name");
    }
    Ok(())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_takes_no_name_of_a_source_or_of_another_format() {
        let folder = tempfile::tempdir().unwrap();
        let check = |name: &str, endings| check_for(&folder.path().join(name), endings);
        for name in ["r.html", "R.HTM", "report", "report.txt"] {
            check(name, HTML).unwrap();
        }
        check("c.csv", &[]).unwrap();
        for (name, endings, cause) in [
            ("mine.rs", HTML, "holds source code; give it a name that ends in .html"),
            ("Cargo.TOML", &[], "holds source code"),
            ("c.csv", &["npy"], "those of a .csv file; give it a name that ends in .npy"),
            ("a.npy", JSON, "ends in .json"),
        ] {
            assert!(check(name, endings).unwrap_err().to_string().contains(cause), "{name}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_does_not_hide_a_source() {
        let folder = tempfile::tempdir().unwrap();
        let (source, link) = (folder.path().join("mine.rs"), folder.path().join("r.html"));
        fs::write(&source, "").unwrap();
        std::os::unix::fs::symlink(&source, &link).unwrap();
        assert!(check_for(&link, HTML).unwrap_err().to_string().contains("source code"));
    }
}
