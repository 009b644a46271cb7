//! Notes on files that a student may think are marked, and that are not.

use std::collections::HashSet;

use course_copy::text::text_of;
use course_copy::{Course, Exercise};
use lab_schema::Language;

use super::platform;
use super::tree::Tree;

/// The part of a path from its lab's folder on.
fn in_course<'a>(course: &Course, path: &'a str) -> Option<&'a str> {
    let starts = course.labs.iter().filter_map(|lab| path.rfind(&format!("/{lab}/")));
    starts.max().map(|start| &path[start + 1..])
}

/// A note for each file of the student's own that the answer at `path` uses.
pub fn helpers(course: &Course, tree: &Tree, path: &str, answer: &str) -> Vec<String> {
    let (folder, _) = path.rsplit_once("/src/").or(path.rsplit_once('/')).unwrap_or_default();
    let code: String = answer.lines().filter_map(|line| line.split("//").next()).collect();
    let is_used = |name: &str| match name.rsplit_once('.') {
        Some((module, "rs")) => {
            [format!("mod {module};"), format!("::{module}"), format!("{module}::")]
                .iter()
                .any(|mention| code.contains(mention))
        }
        Some((_, "cu" | "cuh" | "h" | "hpp")) => code.contains(&format!("{name}\"")),
        _ => false,
    };
    let is_helper = |other: &&String| {
        let as_module = other.replace("/mod.rs", ".rs");
        let name = as_module.rsplit('/').next().unwrap_or_default();
        let own_name = name.rsplit(['_', ' ']).next().filter(|_| platform::could_have_made(name));
        let name = own_name.unwrap_or(name);
        let is_the_courses = || {
            ["/given", "/judge"].iter().any(|folder| other.contains(folder))
                || in_course(course, other).is_some_and(|path| course.has(path))
                || (course.exercises.iter())
                    .any(|one| one.path().ends_with(name) || one.cuda_path().ends_with(name))
        };
        other.starts_with(folder) && is_used(name) && !is_the_courses()
    };
    let note = |helper| format!("{path} uses {helper}, but only an exercise's own file is marked");
    tree.keys().filter(is_helper).map(note).collect()
}

/// A note if the file at `path`, which has the name of an exercise's file in another lab's folder, is an answer
/// to that exercise. `answer` is what lies in the right place.
pub fn misplaced(
    course: &Course,
    exercise: &Exercise,
    answer: Option<&String>,
    path: &str,
    bytes: &[u8],
) -> Option<String> {
    let starter_of = |path: &str| {
        let in_cpp = course.exercises.iter().find(|one| one.cuda_path() == path);
        let path = in_cpp.map_or(path.to_owned(), Exercise::cuda_starter_path);
        text_of(&course.read(&path).unwrap_or_default())
    };
    let language = if path.ends_with(".cu") { Language::Cuda } else { Language::Rust };
    let own_path = exercise.path_in(language);
    let starter = starter_of(&own_path);
    if answer.is_some_and(|answer| !exercise.is_starter(answer, &starter, language)) {
        return None;
    }
    // The other lab may have a file of that name too. An answer keeps most lines of its own starter.
    let text = text_of(bytes);
    let lines: HashSet<_> = text.lines().map(str::trim).collect();
    let kept = |starter: &str| starter.lines().filter(|line| lines.contains(line.trim())).count();
    (kept(&starter) >= kept(&starter_of(in_course(course, path)?))).then(|| {
        format!(
            "{path} was not marked, since the answer to {} belongs in {own_path}",
            exercise.id()
        )
    })
}
