//! A released commit.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{Run, Tree, package, repository};

pub struct Release {
    pub commit: String,
    /// All its files.
    pub source: Tree,
    pub labs: Vec<String>,
    pub exercises: Vec<Exercise>,
}

#[derive(Deserialize)]
pub struct Exercise {
    #[serde(skip)]
    pub lab: String,
    pub name: String,
    pub level: String,
    file: String,
}

impl Exercise {
    pub fn id(&self) -> String {
        format!("{}/{}", self.lab, self.name)
    }

    /// The student's file.
    pub fn path(&self) -> String {
        format!("{}/src/{}", self.lab, self.file)
    }
}

#[derive(Deserialize)]
struct Catalog {
    exercise: Vec<Exercise>,
}

impl Release {
    pub fn from_history(commit: &str) -> Result<Self> {
        let archive =
            Command::new("git").args(["archive", commit]).current_dir(repository()).bytes();
        let archive = archive.with_context(|| {
            format!("this cannot run without commit {commit} in git's history; use a full clone")
        })?;
        let folder = tempfile::tempdir()?;
        tar::Archive::new(&archive[..]).unpack(&folder)?;
        let source = Tree::read(folder.path())?;

        let labs = source.files.keys().filter_map(|path| path.strip_suffix("/exercises.toml"));
        let labs: Vec<_> = labs.filter(|lab| !lab.contains('/')).map(str::to_owned).collect();
        let mut exercises = Vec::new();
        for lab in &labs {
            let catalog: Catalog = toml::from_str(source.text(&format!("{lab}/exercises.toml"))?)?;
            let in_lab = |exercise| Exercise { lab: lab.clone(), ..exercise };
            exercises.extend(catalog.exercise.into_iter().map(in_lab));
        }
        ensure!(!exercises.is_empty(), "commit {commit} has no exercises");
        Ok(Self { commit: commit.to_owned(), source, labs, exercises })
    }

    /// The folder with what was recorded of it.
    pub fn record(&self) -> PathBuf {
        package().join("records").join(&self.commit)
    }

    /// Each solution, and each file that lies beside one in a level's folder, under the path that it
    /// would have as a student's.
    pub fn answers(&self) -> Tree {
        let mut answers = Tree::default();
        for Exercise { lab, file, .. } in &self.exercises {
            let folder = file.rsplit_once('/').map(|(folder, _)| format!("{folder}/"));
            for (path, bytes) in self.source.within(&format!("{lab}/src/solutions")).files {
                let is_beside = folder.as_ref().is_some_and(|folder| path.starts_with(folder));
                if path == *file || is_beside && path.ends_with(".rs") {
                    answers.put(&format!("{lab}/src/{path}"), bytes);
                }
            }
        }
        answers
    }

    /// `course` with those in place. A student declares helpers in a `mod.rs` only if the course has one.
    pub fn solved(&self, course: &Tree) -> Tree {
        let mut solved = course.clone();
        let mut answers = self.answers().files;
        answers.retain(|path, _| !path.ends_with("/mod.rs") || course.files.contains_key(path));
        solved.files.extend(answers);
        solved
    }
}
