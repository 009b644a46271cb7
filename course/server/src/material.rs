//! All that students may see of the course. It comes from a snapshot, so no request reaches the file system, and none
//! a solution.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::body::Bytes;
use course_copy::archive;
use course_copy::release::{self, Selection};
use course_copy::text::text_of;
use course_copy::{Course, Exercise, Leak};
use course_gradebook::Assignment;
use jiff::Timestamp;
use lab_schema::Language;

use crate::manual::Manual;
use crate::refusal::absent;
use crate::snapshot::Snapshot;
use crate::store::{Book, locked};

pub fn has_opened(assignment: &Assignment<'_>) -> bool {
    assignment.policy.opens.is_none_or(|opens| opens <= Timestamp::now())
}

/// A warning for each file that students get while an exercise that it answers still earns marks.
pub fn leaks(course: &Course, assignments: &[Assignment<'_>]) -> Vec<String> {
    let mut warnings = Vec::new();
    for Leak { lab, path, answers } in &course.leaks {
        let openers = assignments.iter().filter(|one| one.rubric.labs().contains(lab));
        let Some(opener) = openers.min_by_key(|one| one.policy.opens) else { continue };
        for Assignment { name, rubric, policy, .. } in assignments {
            // Until it closes, late work earns marks too.
            let given_at = opener.policy.opens.unwrap_or(Timestamp::MIN).max(Timestamp::now());
            if policy.closes.is_some_and(|closes| closes <= given_at) {
                continue;
            }
            let ids = rubric.exercises().into_iter().map(Exercise::id);
            for id in ids.filter(|id| answers.contains(id)) {
                warnings.push(format!(
                    "{path} gives away much of {id}. Students get it with {}, before {name} closes.",
                    opener.name
                ));
            }
        }
    }
    warnings
}

pub struct Material {
    pub course: &'static Course,
    snapshot: Snapshot,
    manuals: Mutex<HashMap<String, Arc<Manual>>>,
    /// The latest, with its labs.
    handout: Mutex<Option<(Vec<String>, Bytes)>>,
}

impl Material {
    pub fn read(course: &'static Course) -> Result<Self> {
        let snapshot = Snapshot::take(course)?;
        Ok(Self { course, snapshot, manuals: Mutex::default(), handout: Mutex::default() })
    }

    /// A lab opens, whole, with the first assignment that has any of its exercises.
    pub fn open_labs(&self, book: &Book) -> Result<Vec<String>> {
        let assignments = book.assignments()?;
        let named =
            assignments.iter().filter(|one| has_opened(one)).flat_map(|one| one.rubric.labs());
        let named = Vec::from_iter(named);
        Ok(self.course.labs.iter().filter(|lab| named.contains(lab)).cloned().collect())
    }

    /// The exercise with this id, if its lab is open.
    pub fn exercise(&self, book: &Book, id: &str) -> Result<&'static Exercise> {
        let open = self.open_labs(book)?;
        let mut all = self.course.exercises.iter();
        all.find(|one| one.id() == id && open.contains(&one.lab)).ok_or_else(absent)
    }

    /// A file, unless its lab is still closed.
    pub fn file(&self, book: &Book, path: &str) -> Result<&[u8]> {
        let is_open = self.snapshot.is_among(&self.open_labs(book)?, path);
        self.snapshot.files.get(path).filter(|_| is_open).map(Vec::as_slice).ok_or_else(absent)
    }

    pub fn manual(&self, book: &Book, path: &str) -> Result<Arc<Manual>> {
        let bytes = self.file(book, path)?;
        let mut manuals = locked(&self.manuals);
        let render = || Arc::new(Manual::of(path, &text_of(bytes)));
        Ok(manuals.entry(path.to_owned()).or_insert_with(render).clone())
    }

    /// The paths of a lab's code that students use and need not change.
    pub fn given(&self, lab: &str) -> impl Iterator<Item = &String> {
        let folder = format!("{lab}/src/given/");
        self.snapshot.files.keys().filter(move |path| path.starts_with(&folder))
    }

    pub fn starter(&self, exercise: &Exercise, language: Language) -> Option<String> {
        self.snapshot.files.get(&exercise.starter_path_in(language)).map(|bytes| text_of(bytes))
    }

    /// The archive that `cargo lab handout` would write of these labs.
    pub fn handout(&self, labs: Vec<String>) -> Result<Bytes> {
        let mut latest = locked(&self.handout);
        if let Some((_, archive)) = latest.as_ref().filter(|(known, _)| *known == labs) {
            return Ok(archive.clone());
        }
        let selection = Selection { labs: labs.clone(), solved: Vec::new() };
        let files = release::seal(self.course, &selection, self.snapshot.with_only(&labs)?)?;
        let now = archive::now();
        let archive = Bytes::from(archive::to_tar_gz(&archive::within("warplab", files), |_| now)?);
        *latest = Some((labs, archive.clone()));
        Ok(archive)
    }
}
