//! `course.toml`: where this course's jobs run.

use std::path::Path;

use anyhow::Result;
use course_copy::release::CONFIG;
use course_copy::text::parse_toml;
use lab_schema::stored::{self, Format};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(default)]
    pub jobs: Jobs,
    #[serde(default)]
    pub ssh: Ssh,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jobs {
    pub scheduler: Scheduler,
    pub backend: Backend,
    pub partition: Option<String>,
    pub account: Option<String>,
    /// The type in `--gres=gpu:TYPE:1`.
    pub gpu: Option<String>,
    pub time: Option<String>,
    pub modules: Vec<String>,
    /// Further options of `sbatch`.
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheduler {
    /// Slurm, if the machine has it.
    #[default]
    Auto,
    Slurm,
    /// The machine has a GPU of its own.
    None,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[default]
    Gpu,
    Emulator,
}

impl Backend {
    /// As `--backend` takes it.
    pub fn name(self) -> &'static str {
        ["gpu", "emulator"][self as usize]
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ssh {
    /// Where the copy of the course is kept on the other machine, from the home folder on.
    pub folder: Option<String>,
    /// Options of `ssh`.
    pub options: Vec<String>,
}

impl Config {
    pub fn read(root: &Path) -> Result<Self> {
        Ok(stored::read(&root.join(CONFIG), parse_toml)?.unwrap_or_default())
    }
}
