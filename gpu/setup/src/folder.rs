//! The folder of the download. A toolkit appears in it by one rename, so no program sees half of one.
//!
//! ```text
//! lock        held by the set-up that is at work
//! downloads/  whole and partial wheels, until they are installed
//! staging/    a toolkit that is being unpacked
//! toolkit/    the one in use, with the list of its packages and files
//! ```

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use warplab_system::toolkit::{DOWNLOAD_VARIABLE, DOWNLOADED};

use crate::packages::Package;
use crate::unpack::unpack;

const RECEIPT: &str = "packages.txt";

/// The folder, while this process has it to itself.
pub struct Folder {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

impl Folder {
    /// Calls `before_waiting` if another process has the folder.
    pub fn lock(path: &Path, before_waiting: impl FnOnce()) -> Result<Self> {
        let lock = || -> io::Result<File> {
            fs::create_dir_all(path)?;
            let file = File::create(path.join("lock"))?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    before_waiting();
                    file.lock()?;
                }
                // Some clusters' file systems have no locks.
                Err(TryLockError::Error(_)) | Ok(()) => {}
            }
            fs::create_dir_all(path.join("downloads"))?;
            Ok(file)
        };
        Ok(Self { path: path.to_owned(), _lock: lock().with_context(|| cannot_write(path))? })
    }

    pub fn toolkit(&self) -> PathBuf {
        self.path.join(DOWNLOADED)
    }

    /// Where a package's file is kept.
    pub fn wheel(&self, package: &Package) -> PathBuf {
        self.path.join("downloads").join(&package.file)
    }

    /// Whether the toolkit in use has all these, and has lost no file.
    pub fn has(&self, packages: &[Package]) -> bool {
        let toolkit = self.toolkit();
        let receipt = fs::read_to_string(toolkit.join(RECEIPT)).unwrap_or_default();
        let mut files = receipt.lines().filter_map(|line| line.strip_prefix('\t'));
        packages.iter().all(|package| receipt.lines().any(|line| line == package.file))
            && files.all(|file| toolkit.join(file).exists())
    }

    /// Makes a toolkit of the downloaded packages, and puts it in the place of the one in use.
    pub fn install(&self, packages: &[Package]) -> Result<()> {
        let [staging, old] = ["staging", "old"].map(|name| self.path.join(name));
        let install = || -> Result<()> {
            remove(&staging)?;
            fs::create_dir(&staging)?;
            let mut receipt = String::new();
            for package in packages {
                let files = unpack(package, &self.wheel(package), &staging)
                    .with_context(|| format!("cannot unpack {package}"))?;
                receipt += &format!("{}\n", package.file);
                receipt.extend(files.iter().map(|file| format!("\t{}\n", file.display())));
            }
            fs::write(staging.join(RECEIPT), receipt)?;
            remove(&old)?;
            if self.toolkit().exists() {
                fs::rename(self.toolkit(), &old)?;
            }
            Ok(fs::rename(&staging, self.toolkit())?)
        };
        let outcome = install();
        // What cannot be removed now is removed the next time.
        let _ = remove(&staging);
        if outcome.is_ok() {
            let _ = (remove(&old), remove(&self.path.join("downloads")));
        }
        outcome.map_err(|error| match error.is::<io::Error>() {
            true => error.context(cannot_write(&self.path)),
            false => error,
        })
    }
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

/// The start of the message for a full or read-only disk.
pub fn cannot_write(path: &Path) -> String {
    format!("cannot write to {} ({DOWNLOAD_VARIABLE} names another folder)", path.display())
}
