//! Builds a lab.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt};

use anyhow::{Context, Result};
use lab_schema::{Code, Level};
use serde_json::Value;

use crate::course::{Course, Exercise};

/// A lab's program.
pub struct Built {
    pub program: PathBuf,
    /// Holds its PTX.
    pub out_dir: PathBuf,
    pub has_gpu_code: bool,
}

/// What `cargo build` said on its standard output.
struct Messages(Vec<Value>);

impl Messages {
    fn parse(output: &[u8]) -> Self {
        Self(
            output
                .split(|&byte| byte == b'\n')
                .filter_map(|line| serde_json::from_slice(line).ok())
                .collect(),
        )
    }

    /// `None` if the build failed.
    fn built(&self) -> Option<Built> {
        let artifact = self.0.iter().rfind(|message| message["executable"].is_string())?;
        let is_its_script = |message: &&Value| {
            message["out_dir"].is_string() && message["package_id"] == artifact["package_id"]
        };
        let script = self.0.iter().find(is_its_script)?;
        Some(Built {
            program: artifact["executable"].as_str()?.into(),
            out_dir: script["out_dir"].as_str()?.into(),
            has_gpu_code: script["cfgs"].as_array()?.iter().any(|cfg| cfg == "has_gpu_code"),
        })
    }

    /// Each compile error, with the file that it points at.
    fn errors(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let errors = self
            .0
            .iter()
            .map(|line| &line["message"])
            .filter(|message| message["level"] == "error");
        errors.map(|error| {
            let primary = error["spans"]
                .as_array()
                .and_then(|spans| spans.iter().find(|span| span["is_primary"] == true));
            (
                primary.and_then(|span| span["file_name"].as_str()),
                error["rendered"].as_str().unwrap_or_default(),
            )
        })
    }
}

/// Cargo, without the variables that `cargo run` set for this program: build scripts watch some of
/// them, so a lab would be built anew each time that it is started in the other way.
pub fn command(root: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(root);
    cargo
}

/// What to build.
#[derive(Clone, Copy)]
pub struct Build<'a> {
    lab: &'a str,
    levels: &'a [Level],
    code: Code,
}

impl<'a> Build<'a> {
    /// All the exercises of a lab.
    pub fn whole(lab: &'a str, code: Code) -> Self {
        Self { lab, levels: &Level::ALL, code }
    }

    /// The least that runs this exercise.
    pub fn of(exercise: &'a Exercise, code: Code) -> Self {
        Self { lab: &exercise.lab, levels: std::slice::from_ref(&exercise.level), code }
    }

    /// Gives a command that starts cargo the words for this build.
    pub fn add_to(self, cargo: &mut Command) -> &mut Command {
        let levels = self.levels.iter().map(|level| level.name());
        let features: Vec<_> =
            levels.chain((self.code == Code::Solution).then_some("solutions")).collect();
        cargo.args(["build", "--package", self.lab, "--features", &features.join(",")])
    }

    /// Builds, and lets the user see the compiler. `None` if the lab does not compile.
    pub fn run(self, course: &Course) -> Result<Option<Built>> {
        let mut cargo = command(&course.root);
        self.add_to(&mut cargo).arg("--message-format=json-render-diagnostics");
        let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
        Ok(Messages::parse(&output.stdout).built().filter(|_| output.status.success()))
    }

    /// Builds, and shows nothing.
    pub fn run_quietly(self, course: &Course) -> Result<Result<Built, Errors>> {
        let mut cargo = command(&course.root);
        self.add_to(&mut cargo).args(["--quiet", "--message-format=json"]);
        let output = cargo.output().context("cannot run cargo")?;
        let built = Messages::parse(&output.stdout).built().filter(|_| output.status.success());
        Ok(built
            .ok_or_else(|| Errors::of(&output.stdout, &String::from_utf8_lossy(&output.stderr))))
    }
}

/// Why a lab did not build: each error, with the file that it points at.
#[derive(Clone)]
pub struct Errors(Vec<(Option<String>, String)>);

impl Errors {
    /// From what `cargo build --message-format=json` wrote to its two outputs.
    pub fn of(messages: &[u8], complaint: &str) -> Self {
        let messages = Messages::parse(messages);
        let errors = messages.errors().map(|(file, text)| (file.map(str::to_owned), text.into()));
        let errors = Self(errors.collect());
        if errors.is_empty() { Self::in_no_file(complaint) } else { errors }
    }

    pub fn in_no_file(text: &str) -> Self {
        Self(vec![(None, text.to_owned())])
    }

    /// Those that point at one of `files`, which are given from the course's root on.
    pub fn within(&self, files: &[String]) -> Self {
        let is_within = |file: &String| files.iter().any(|one| Path::new(one) == Path::new(file));
        Self(
            self.0
                .iter()
                .filter(|(file, _)| file.as_ref().is_some_and(is_within))
                .cloned()
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The first few, as the compiler wrote them.
impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().take(5).try_for_each(|(_, text)| write!(f, "{text:.4000}"))
    }
}
