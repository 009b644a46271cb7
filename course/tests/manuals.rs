//! The commands that the manuals give.

mod support;

use course_copy::Course;
use course_copy::release::{self, Selection};
use course_copy::text::text_of;
use support::{TAKING_AN_EXERCISE, origin};

/// A new exercise can make a name ambiguous on a page that nobody has touched.
#[test]
fn each_name_in_a_command_has_one_meaning() {
    let course = Course::open(&origin().0).unwrap();
    let whole = Selection { labs: course.labs.clone(), solved: course.labs.clone() };
    let files = release::files(&course, &whole).unwrap();
    let (mut names, mut faults) = (0, Vec::new());
    for (page, bytes) in files.iter().filter(|(path, _)| path.ends_with(".md")) {
        for rest in text_of(bytes).split("cargo lab ").skip(1) {
            let mut words = rest.split(['`', '\n']).next().unwrap().split_whitespace();
            let (Some(verb), Some(name)) = (words.next(), words.next()) else { continue };
            let is_name = name.starts_with(char::is_lowercase) && !name.contains('.');
            if is_name && TAKING_AN_EXERCISE.split(' ').any(|command| command == verb) {
                names += 1;
                faults.extend(course.named(name).err().map(|error| format!("{page}: {error}")));
            }
        }
    }
    assert!(names > 0 && faults.is_empty(), "{faults:#?}");
}
