//! Compiles a file as a crate of its own, against the libraries that cargo built for the labs.
//!
//! It calls rustc itself. Under cargo the file would have to be part of a package, where one that is half
//! written gets in the way of others, and two runs wait for each other.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use lab_schema::playground::{NO_INLINING, Source};
use warplab_build::{Build, find_rust_src};

/// What a program is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Debug,
}

/// A program that no other run replaces while this value lives.
pub struct Compiled {
    pub executable: PathBuf,
    /// Whether its kernels were compiled to PTX, which takes `rust-src`.
    pub has_gpu_code: bool,
    _lock: File,
}

/// The compiler's errors and warnings go to standard error.
pub fn compile(Source { file, crates }: &Source, purpose: Purpose) -> Result<Compiled> {
    let libraries = crates.first().and_then(|(_, library)| library.parent());
    let libraries = libraries.context("cargo named no library")?;
    let profile = libraries.parent().unwrap_or(libraries);
    let (folder, lock) = free_folder(&profile.join("playground"))
        .with_context(|| format!("cannot make a folder in {}", profile.display()))?;

    let rustc = env::var_os("RUSTC").map_or("rustc".into(), PathBuf::from);
    // A module may lie anywhere, so the whole file system stands for the package.
    let package = file.canonicalize()?.ancestors().last().map(Path::to_owned).unwrap_or_default();
    let (rust_src, cache) = (find_rust_src(&rustc), profile.join("warplab-cache"));
    let build = Build { package, out_dir: folder.clone(), cache, rustc, rust_src };
    build.run_on_program(file)?;

    // An editor starts its debugger after this process has ended, so a run must not take that name.
    let name = if purpose == Purpose::Run { "program" } else { "debugged" };
    let executable = folder.join(name).with_extension(env::consts::EXE_EXTENSION);
    let mut rustc = Command::new(&build.rustc);
    rustc.env("CARGO_MANIFEST_DIR", &build.package).env("OUT_DIR", &build.out_dir);
    rustc.args(["--edition=2024", "--crate-type=bin", "--crate-name=program"]);
    rustc.arg("-L").arg(joined("dependency", libraries));
    for (name, library) in crates {
        rustc.arg("--extern").arg(joined(name, library));
    }
    match purpose {
        Purpose::Debug => rustc.args(["-Copt-level=0", "-Cdebuginfo=2", NO_INLINING]),
        // As in a lab, so that a kernel gets the same findings at the same speed.
        Purpose::Run => {
            rustc.args(["-Copt-level=2", "-Cdebuginfo=line-tables-only", "-Cdebug-assertions"])
        }
    };
    if purpose == Purpose::Run && file.is_relative() {
        // A line that is found on the stack is then named as the user named its file.
        rustc.arg("--remap-path-prefix").arg(joined(env::current_dir()?, "."));
    }
    let status = rustc
        .arg("-o")
        .arg(&executable)
        .arg("--")
        .arg(file)
        .status()
        .context("cannot run rustc")?;
    ensure!(status.success(), "{} does not compile", file.display());
    Ok(Compiled { executable, has_gpu_code: build.rust_src.is_some(), _lock: lock })
}

/// Fails if the file has no `main`. rustc would say so too, but after all the errors of a file that was never meant to stand alone.
pub fn require_main(file: &Path) -> Result<()> {
    let text =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let code = text.lines().filter_map(|line| line.split("//").next());
    let mut words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    ensure!(
        words.any(|word| word == "main"),
        "{} has no `main` function, so there is nothing to run; `cargo lab new NAME` writes a file that has one",
        file.display()
    );
    Ok(())
}

/// The first numbered folder that no other run is using, and the lock that keeps it so.
fn free_folder(parent: &Path) -> io::Result<(PathBuf, File)> {
    let mut number = 0;
    loop {
        let folder = parent.join(number.to_string());
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join("lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => number += 1,
            // Some network file systems have no locks. Runs that do not overlap need none.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok((folder, lock)),
        }
    }
}

fn joined(left: impl Into<OsString>, right: impl Into<OsString>) -> OsString {
    [left.into(), right.into()].join(OsStr::new("="))
}
