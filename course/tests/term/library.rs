//! Marking through the library alone, as a server would.

use std::path::Path;
use std::sync::Mutex;

use course_copy::Course;
use course_grader::{Event, Limits, Marker, Rubric, Settings, Sources, Verdict};

use crate::class::RUBRIC;
use crate::support::{LAB, solved};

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

    let id = |name: &str| format!("{LAB}/{name}");
    let files =
        Sources::from([(id("tile-loop"), solved("basic")), (id("any-size"), "fn (".into())]);
    let results = marker.judge(&files, 7).unwrap();
    assert_eq!(
        ["tile-loop", "any-size", "register-tiles"]
            .map(|name| results.exercises[&id(name)].verdict),
        [Verdict::Passed, Verdict::DoesNotCompile, Verdict::Missing]
    );
    assert_eq!((rubric.total(&results.exercises).earned, results.seed), (3.0, 7));
    assert_eq!(*built.lock().unwrap(), [LAB]);
}
