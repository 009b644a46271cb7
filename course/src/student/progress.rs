//! What a student has done.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::course::{Course, Exercise};
use crate::report::Status;
use crate::stored::{self, Format, digest};

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    format: Format,
    /// The level that `next` keeps to.
    pub level: Option<String>,
    /// By id. An entry stays even if its exercise leaves the course.
    pub exercises: BTreeMap<String, Entry>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    /// The latest verdict.
    pub status: Option<Status>,
    /// Of the file that had that verdict.
    pub digest: Option<String>,
    /// How many hints have been shown.
    pub hints: usize,
}

impl Progress {
    fn path(course: &Course) -> PathBuf {
        course.root.join(super::STATE).join("progress.json")
    }

    pub fn read(course: &Course) -> Result<Self> {
        let progress = stored::read(&Self::path(course), stored::parse_json);
        Ok(progress.context("your progress is unreadable; move the file away, and `cargo lab list --check` rebuilds it")?.unwrap_or_default())
    }

    /// Reads afresh and writes at once, since a `watch` may be running in another terminal.
    pub fn change<R>(course: &Course, change: impl FnOnce(&mut Self) -> R) -> Result<R> {
        let mut progress = Self::read(course)?;
        let result = change(&mut progress);
        stored::write(&Self::path(course), &stored::to_json(&progress)?)?;
        Ok(result)
    }

    pub fn entry(&mut self, exercise: &Exercise) -> &mut Entry {
        self.exercises.entry(exercise.id()).or_default()
    }

    /// The verdict on the file as it is now, if it has had one.
    pub fn status(&self, course: &Course, exercise: &Exercise) -> Option<Status> {
        let entry = self.exercises.get(&exercise.id())?;
        entry.status.filter(|_| entry.digest == digest_of(course, exercise))
    }
}

pub fn digest_of(course: &Course, exercise: &Exercise) -> Option<String> {
    course.read(&exercise.path()).ok().map(|bytes| digest(&bytes))
}
