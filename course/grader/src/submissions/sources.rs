//! Which of a student's files is which exercise's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use course_copy::text::text_of;
use course_copy::{Course, Exercise};

use super::platform;
use super::tree::Tree;

/// How surely a file is an exercise's, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    WholePath,
    NameAndLab,
    NameAlone,
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The exercises that are looked for: all of each lab that is marked, so that the rubric may yet grow.
pub struct Search<'a> {
    course: &'a Course,
    marked: &'a [&'a Exercise],
    exercises: Vec<&'a Exercise>,
}

impl<'a> Search<'a> {
    pub fn new(course: &'a Course, marked: &'a [&'a Exercise]) -> Self {
        let is_in_marked_lab = |one: &&Exercise| marked.iter().any(|other| other.lab == one.lab);
        Self {
            course,
            marked,
            exercises: course.exercises.iter().filter(is_in_marked_lab).collect(),
        }
    }

    pub fn labs(&self) -> BTreeSet<String> {
        self.marked.iter().map(|exercise| exercise.lab.clone()).collect()
    }

    /// Whether this could be any exercise's file, in either language.
    pub fn wants(&self, path: &str) -> bool {
        self.exercises.iter().any(|exercise| self.fit(exercise, path).is_some())
    }

    fn fit(&self, exercise: &Exercise, path: &str) -> Option<Fit> {
        let path = path.strip_suffix(".rs").or_else(|| path.strip_suffix(".cu"))?;
        let own_path = exercise.path();
        let own_path = own_path.strip_suffix(".rs")?;
        if path.strip_suffix(own_path).is_some_and(|start| start.ends_with('/')) {
            return Some(Fit::WholePath);
        }
        // Platforms put the student in front of a name, and a number after it if it is handed in again.
        let (name, wanted) = (last_part(path).to_lowercase(), last_part(own_path).to_lowercase());
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-() ".contains(c));
        let has_name = [&name, unnumbered].iter().any(|name| match name.strip_suffix(&wanted) {
            Some("") => true,
            Some(start) => start.ends_with('_') && platform::could_have_made(last_part(path)),
            None => false,
        });
        match path.rsplit('/').find(|part| self.course.labs.iter().any(|lab| lab == part)) {
            Some(lab) => (has_name && lab == exercise.lab).then_some(Fit::NameAndLab),
            None => has_name.then_some(Fit::NameAlone),
        }
    }

    /// Whether a file's name alone tells that it is this exercise's. A bare `basic.rs` could be any lab's.
    fn has_own_name(&self, exercise: &Exercise) -> bool {
        let is_marked = self.marked.iter().any(|other| other.path() == exercise.path());
        let rivals = if is_marked { self.marked } else { &self.exercises };
        // Several exercises may share one file.
        rivals.iter().all(|other| {
            last_part(&other.file) != last_part(&exercise.file) || other.path() == exercise.path()
        })
    }

    /// The text for each exercise's `id` and `cuda_id`. Each guess and each doubt adds a note.
    pub fn sources(&self, tree: &Tree, notes: &mut Vec<String>) -> BTreeMap<String, String> {
        let mut sources = BTreeMap::new();
        for exercise in &self.exercises {
            let is_marked = self.marked.iter().any(|other| other.id() == exercise.id());
            for (id, ending) in [(exercise.id(), ".rs"), (exercise.cuda_id(), ".cu")] {
                let files = tree.iter().filter_map(|(path, file)| {
                    let stem = path.strip_suffix(ending)?;
                    let rank =
                        (self.fit(exercise, path)?, path.matches('/').count(), Reverse(stem));
                    Some((rank, path, file.as_ref().ok()?))
                });
                let Some(((fit, ..), path, bytes)) = files.clone().min() else { continue };
                let is_doubtful = fit == Fit::NameAlone && !self.has_own_name(exercise);
                let note = if is_doubtful {
                    Some(format!(
                        "{path} was not marked, since it does not say which lab it is for"
                    ))
                } else {
                    sources.insert(id.clone(), text_of(bytes));
                    let mut others = files.filter(|((other, ..), ..)| *other == fit);
                    (others.any(|(.., other)| other != bytes))
                        .then(|| format!("there are several versions of {id}; {path} was marked"))
                };
                if let Some(note) = note.filter(|note| is_marked && !notes.contains(note)) {
                    notes.push(note);
                }
            }
        }
        sources
    }
}
