//! Unpacks a wheel into a toolkit's usual layout: `bin`, `include`, `lib` and `nvvm`.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use zip::ZipArchive;

use crate::packages::Package;

/// Writes only plain files, only within `toolkit`, and no more bytes than the package is listed with.
/// It returns their paths from there on.
pub fn unpack(package: &Package, wheel: &Path, toolkit: &Path) -> Result<Vec<PathBuf>> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    let (mut files, mut room) = (Vec::new(), package.unpacked);
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = PathBuf::from(entry.name());
        let is_plain = name.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_plain && !entry.is_symlink(), "{name:?} is a link, or leads out of the folder");
        let Some(place) = place_of(&name, package).filter(|_| entry.is_file()) else { continue };
        let path = toolkit.join(&place);
        fs::create_dir_all(path.parent().unwrap_or(toolkit))?;

        let is_program = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
        let mut file = create(&path, is_program)?;
        let written = io::copy(&mut entry.by_ref().take(room + 1), &mut file)?;
        ensure!(written <= room, "it holds more than {} bytes", package.unpacked);
        room -= written;
        files.push(place);
    }
    Ok(files)
}

/// Where in the toolkit a file of the wheel belongs. What only Python needs is left out.
fn place_of(name: &Path, package: &Package) -> Option<PathBuf> {
    if let Ok(within) = name.strip_prefix("nvidia/cu13") {
        return Some(within.to_owned());
    }
    let licence = name.file_name().filter(|_| name.iter().any(|part| part == "licenses"))?;
    Some(Path::new("licences").join(package.project()).join(licence))
}

fn create(path: &Path, is_program: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_program { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = is_program;
    options.write(true).create(true).truncate(true).open(path)
}
