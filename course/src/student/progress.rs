//! What the student's progress says of the files as they are now.

use std::sync::LazyLock;

use course_copy::{Course, Exercise, release, tools};
use lab_schema::progress::Progress;
use lab_schema::stored::{digest, digest_of_source};
use lab_schema::{Language, Status};

use super::cuda;

static HAS_RUST_SRC: LazyLock<bool> =
    LazyLock::new(|| warplab_build::find_rust_src(&tools::rustc()).is_some());

/// The verdict on the exercise's file as it is now, if it has had one. A provisional one lapses once all
/// targets can be judged.
pub fn status_of(
    progress: &Progress,
    course: &Course,
    exercise: &Exercise,
    language: Language,
) -> Option<Status> {
    let key = language.key(exercise.id());
    let status = progress.status(&key, digest_of(course, exercise, language).as_deref())?;
    (!progress.is_provisional(&key) || !*HAS_RUST_SRC).then_some(status)
}

/// Whether [`status_of`] is a `passed` with targets that could not be judged.
pub fn is_provisional(
    progress: &Progress,
    course: &Course,
    exercise: &Exercise,
    language: Language,
) -> bool {
    progress.is_provisional(&language.key(exercise.id()))
        && status_of(progress, course, exercise, language).is_some()
}

/// Whether the exercise's file is no longer its starter.
pub fn is_edited(course: &Course, exercise: &Exercise, language: Language) -> bool {
    match language {
        Language::Cuda => cuda::is_started(course, exercise),
        Language::Rust => {
            release::original(course, &exercise.path()).map(|bytes| digest(&bytes))
                != digest_of(course, exercise, language)
        }
    }
}

pub fn digest_of(course: &Course, exercise: &Exercise, language: Language) -> Option<String> {
    course.read(&exercise.path_in(language)).ok().map(|bytes| digest_of_source(&bytes))
}
