//! The one folder in which every version of the course is built, in turn.
//!
//! Cargo tells two copies of a crate apart only by the times of their files. So versions that share
//! their build products must also share a folder, whose files are rewritten when they change.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::thrift::{self, Effort};
use crate::{Run, Tree, borrow, repository};

/// The features with which a lab's program has all its exercises.
pub const ALL_LEVELS: &str = "basic,intermediate,advanced";

pub struct Workbench {
    /// Holds all that the guard makes.
    pub home: PathBuf,
    /// Holds the version that is being built.
    pub course: PathBuf,
    _lock: File,
}

impl Workbench {
    /// Waits until no other process has it.
    pub fn open() -> Result<Self> {
        let home = repository().join("target/released");
        fs::create_dir_all(home.join(".cargo"))?;
        let lock = File::create(home.join("lock"))?;
        lock.lock()?;
        Ok(Self { course: home.join("course"), home, _lock: lock })
    }

    /// Forgets all that was built here, takes the repository's builds instead, and puts `tree` in place.
    ///
    /// A file that is the repository's gets its time from there, so cargo finds it built if it does there.
    pub fn start_with(&self, tree: &Tree) -> Result<()> {
        self.emptied("products")?;
        self.emptied("course")?;
        let (built, own) = (repository().join("target/debug"), self.emptied("build")?);
        borrow::builds(repository(), &built, &own.join("debug"))?;
        self.stage(tree, Effort::None)?;
        for (path, bytes) in &tree.files {
            let original = repository().join(path);
            if fs::read(&original).is_ok_and(|found| found == *bytes) {
                let staged = File::options().append(true).open(self.course.join(path))?;
                staged.set_modified(original.metadata()?.modified()?)?;
            }
        }
        Ok(())
    }

    /// A folder with nothing in it.
    pub fn emptied(&self, name: &str) -> Result<PathBuf> {
        let folder = self.home.join(name);
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => fs::create_dir_all(&folder)?,
        }
        Ok(folder)
    }

    /// Puts a version of the course in place.
    pub fn stage(&self, tree: &Tree, effort: Effort) -> Result<()> {
        tree.write(&self.course)?;
        self.configure(&thrift::profile(tree, effort))
    }

    /// Gives cargo settings that overrule those of the staged version.
    pub(crate) fn configure(&self, settings: &str) -> Result<()> {
        Ok(fs::write(self.home.join(".cargo/config.toml"), settings)?)
    }

    /// A program that starts in the staged course, on a machine without a GPU, `rust-src` or a
    /// compiler of C++.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let is_inherited = |name: &str| {
            ["WARPLAB_", "CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_PROFILE_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        for (name, _) in env::vars_os().filter(|(name, _)| is_inherited(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command
            .current_dir(&self.course)
            .env("CARGO_TARGET_DIR", self.products())
            // Marking chooses a target folder of its own, and still shares this one.
            .env("CARGO_BUILD_BUILD_DIR", self.home.join("build"))
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_TERM_QUIET", "true")
            .env("GIT_CEILING_DIRECTORIES", &self.home)
            .env("NO_COLOR", "1")
            .env("RUST_BACKTRACE", "0")
            .env("RUST_SRC_PATH", self.home.join("absent"))
            .env("WARPLAB_BACKEND", "emulator")
            .env("WARPLAB_CPP_COMPILER", self.home.join("absent"))
            // Unoptimised code on a busy machine has not hung.
            .env("WARPLAB_TIMEOUT", "300");
        command
    }

    /// Cargo's target folder.
    pub fn products(&self) -> PathBuf {
        self.home.join("products")
    }

    pub fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = self.command(env!("CARGO"));
        cargo.args(arguments);
        cargo
    }

    /// Builds a package's program, and keeps it in `folder`, where later builds leave it alone.
    pub fn build(&self, package: &str, features: &str, folder: &Path) -> Result<PathBuf> {
        let mut cargo = self.cargo(&["build", "--package", package, "--features", features]);
        let messages = cargo.arg("--message-format=json-render-diagnostics").text()?;
        let program = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|message| message["target"]["name"] == package)
            .find_map(|message| message["executable"].as_str().map(PathBuf::from))
            .with_context(|| format!("{package} has no program of that name"))?;
        fs::create_dir_all(folder)?;
        fs::copy(program, folder.join(package))?;
        Ok(folder.join(package))
    }
}
