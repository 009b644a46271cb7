//! What the student's progress says of the files as they are now.

use course_copy::{Course, Exercise};
use lab_schema::Status;
use lab_schema::progress::Progress;
use lab_schema::stored::digest;

/// The verdict on the exercise's file as it is now, if it has had one.
pub fn status_of(progress: &Progress, course: &Course, exercise: &Exercise) -> Option<Status> {
    progress.status(&exercise.id(), digest_of(course, exercise).as_deref())
}

pub fn digest_of(course: &Course, exercise: &Exercise) -> Option<String> {
    course.read(&exercise.path()).ok().map(|bytes| digest(&bytes))
}
