//! Builds a lab.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

/// A lab's program.
pub struct Built {
    pub program: PathBuf,
    /// Holds its PTX.
    pub out_dir: PathBuf,
    pub has_gpu_code: bool,
}

/// What `cargo build` said on its standard output.
pub struct Messages(Vec<Value>);

impl Messages {
    pub fn parse(output: &[u8]) -> Self {
        Self(
            output
                .split(|&byte| byte == b'\n')
                .filter_map(|line| serde_json::from_slice(line).ok())
                .collect(),
        )
    }

    /// `None` if the build failed.
    pub fn built(&self) -> Option<Built> {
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
    pub fn errors(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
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

pub fn build_arguments(lab: &str, features: &[&str]) -> [String; 5] {
    ["build", "--package", lab, "--features", &features.join(",")].map(str::to_owned)
}

/// Builds a lab, and lets the user see the compiler. `None` if it does not compile.
pub fn build(root: &Path, lab: &str, features: &[&str]) -> Result<Option<Built>> {
    let mut cargo = command(root);
    cargo.args(build_arguments(lab, features)).arg("--message-format=json-render-diagnostics");
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    Ok(Messages::parse(&output.stdout).built().filter(|_| output.status.success()))
}
