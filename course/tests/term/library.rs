//! Marking through the library alone, as a server would.

use std::path::Path;
use std::sync::Mutex;

use course_copy::Course;
use course_grader::Verdict::{DoesNotCompile, Missing, Passed};
use course_grader::{Event, Limits, Marker, Rubric, Settings, Sources};

use crate::support::FIRST_LAB;

const RUBRIC: &str = "format = 1
exercise = [
    { name = 'hello', correct = 1 },
    { name = 'vector-add', correct = 2 },
    { name = 'saxpy', correct = 4 },
    { name = 'crossover', correct = 8 },
]";

pub fn marks_files(root: &Path) {
    let course = Course::open(root).unwrap();
    let rubric = Rubric::parse(&course, RUBRIC.as_bytes()).unwrap();
    let settings = Settings {
        limits: Limits::DEFAULT,
        in_container: false,
        uses_gpu: false,
        secrets: Vec::new(),
        target: root.join("target"),
    };
    let built = Mutex::new(Vec::new());
    let listener = |event: Event<'_>| {
        if let Event::BuildingJudge { lab } = event {
            built.lock().unwrap().push(lab.to_owned());
        }
    };
    let marker = Marker::new(&course, &rubric, settings, &listener).unwrap();

    let id = |name: &str| course.exercise(name).unwrap().id();
    let solved = |name: &str| {
        let solution = course.read(&course.exercise(name).unwrap().solution_path()).unwrap();
        (id(name), String::from_utf8(solution).unwrap())
    };
    let judge = |files: &Sources| {
        let marks = marker.judge(files, 7).unwrap().exercises;
        let verdicts =
            ["hello", "vector-add", "saxpy", "crossover"].map(|name| marks[&id(name)].verdict);
        (verdicts, rubric.total(&marks).earned)
    };

    // `crossover` needs `stopwatch`, which has no points of its own.
    let mut files = Sources::from(["hello", "stopwatch", "crossover"].map(solved));
    files.insert(id("saxpy"), "fn (".to_owned());
    // This error shows in no file of the student's, so each exercise is then built without the others.
    files.insert(id("vector-add"), "pub fn add() {}".to_owned());
    assert_eq!(judge(&files), ([Passed, DoesNotCompile, DoesNotCompile, Passed], 9.0));

    files.retain(|known, _| ![id("saxpy"), id("vector-add")].contains(known));
    let key = marker.key(&files, false);
    // Its starter then stands in, and the emulator never calls it.
    files.insert(id("stopwatch"), "fn (".to_owned());
    assert_eq!(judge(&files), ([Passed, Missing, Missing, Passed], 9.0));
    assert_ne!(marker.key(&files, false), key);
    assert_eq!(*built.lock().unwrap(), [FIRST_LAB]);
}
