//! What the student's progress says of the files as they are now.

use course_copy::{Course, Exercise};
use lab_schema::progress::Progress;
use lab_schema::stored::digest;
use lab_schema::{Language, Status};

/// The verdict on the exercise's file as it is now, if it has had one.
pub fn status_of(
    progress: &Progress,
    course: &Course,
    exercise: &Exercise,
    language: Language,
) -> Option<Status> {
    progress.status(&language.key(exercise.id()), digest_of(course, exercise, language).as_deref())
}

pub fn digest_of(course: &Course, exercise: &Exercise, language: Language) -> Option<String> {
    let bytes = course.read(&exercise.path_in(language)).ok()?;
    // As a lab reads it: C++ may have a comment in another encoding.
    Some(digest(String::from_utf8_lossy(&bytes).as_bytes()))
}
