//! Records one sort of facts, and checks them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Facts, commands, fields, items};
use crate::{Course, Release};

#[derive(Clone, Copy)]
pub enum Topic {
    /// The public items of `warplab` and `common`.
    Items,
    /// Commands, their prefixes and their flags.
    Commands,
    /// The fields of JSON reports.
    Fields,
}

impl Topic {
    /// Writes down the facts of a release, which `course` must be.
    pub fn record(self, course: &Course, release: &Release) -> Result<()> {
        let facts = self.observe(course, release, &Facts::new())?;
        let lines: String = facts.into_iter().map(|fact| fact + "\n").collect();
        Ok(fs::write(self.path(release), lines)?)
    }

    /// The facts of `release` that do not hold for `course`.
    pub fn lost(self, course: &Course, release: &Release) -> Result<Facts> {
        let path = self.path(release);
        let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let recorded: Facts = text.lines().map(str::to_owned).collect();
        ensure!(!recorded.is_empty(), "{} is empty", path.display());
        Ok(&recorded - &self.observe(course, release, &recorded)?)
    }

    fn observe(self, course: &Course, release: &Release, recorded: &Facts) -> Result<Facts> {
        match self {
            Self::Items => items::observe(course, recorded),
            Self::Commands => commands::observe(course, release),
            Self::Fields => fields::observe(course, release),
        }
    }

    fn path(self, release: &Release) -> PathBuf {
        release.record().join(["items.txt", "commands.txt", "fields.txt"][self as usize])
    }
}
