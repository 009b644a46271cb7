//! A solved exercise stays solved, and the solutions stay secret.

use anyhow::Result;
use course_copy::text::{digest_of_code, text_of};
use lab_schema::Language;
use released::{Effort, Run, Tree};

use crate::{for_each_release, require_none};

#[test]
#[ignore = "builds every lab, and needs git's history"]
fn each_is_right_in_the_students_place() -> Result<()> {
    for_each_release(|today, release, _| {
        let mut faults = Vec::new();
        for lab in &release.labs {
            let report = match today.solved(release, lab) {
                Ok((_, report)) => report,
                Err(error) => {
                    faults.push(format!("{lab}: {error:#}"));
                    continue;
                }
            };
            assert_eq!(report["code"], "exercise", "{report:#}");
            for exercise in release.exercises.iter().filter(|exercise| exercise.lab == *lab) {
                let mut all = report["exercises"].as_array().into_iter().flatten();
                let (id, path) = (exercise.id(), exercise.path());
                match all.find(|checked| checked["name"] == exercise.name) {
                    None => faults.push(format!("{id} is gone")),
                    Some(one) if one["file"] != path || one["level"] != exercise.level => {
                        faults.push(format!("{id} has moved to {}, {}", one["file"], one["level"]));
                    }
                    Some(one) if one["status"] == "passed" || one["status"] == "slow" => {}
                    Some(one) => faults.push(format!("{id}: {}", one["text"].as_str().unwrap())),
                }
            }
        }
        require_none("released solutions no longer work", faults)
    })
}

#[test]
#[ignore = "needs git's history"]
fn a_released_starter_is_still_known_for_one() -> Result<()> {
    let course = course_copy::Course::open(released::repository())?;
    for_each_release(|today, release, _| {
        let mut faults = Vec::new();
        for exercise in &course.exercises {
            let Some(old) = release.source.files.get(&exercise.path()) else { continue };
            let [old, new] =
                [old, &today.source.files[&exercise.path()]].map(|bytes| text_of(bytes));
            if !exercise.is_starter(&old, &new, Language::Rust) {
                let digest = digest_of_code(&old, Language::Rust);
                faults.push(format!("{} needs \"{digest}\" in `earlier_starters`", exercise.id()));
            }
        }
        require_none("a released starter that is handed in would count as an answer", faults)
    })
}

#[test]
#[ignore = "builds `cargo lab`, and needs git's history"]
fn no_handout_has_them_or_the_guard() -> Result<()> {
    for_each_release(|today, release, _| {
        // As in `class.json`, a text may have its line ends and quotes escaped.
        let squeezed = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes).replace("\\n", "");
            text.replace(|c: char| c.is_whitespace() || c == '\\', "")
        };
        let mut answers = release.answers().files;
        answers.retain(|path, _| !path.ends_with("/mod.rs"));
        let answers = Vec::from_iter(answers.iter().map(|(path, bytes)| (path, squeezed(bytes))));

        let mut faults = Vec::new();
        let guard = today.source.within("released");
        for (path, bytes) in today.handout.files.iter().chain(&guard.files) {
            let text = squeezed(bytes);
            let held = answers.iter().filter(|(_, answer)| text.contains(answer));
            faults.extend(held.map(|(solved, _)| format!("{path} holds the solution of {solved}")));
        }
        let whole = Tree::read(&today.hand_out(&["--with-solutions"])?)?;
        for handout in [&whole, &today.handout] {
            let own = handout.within("released").files.into_keys();
            faults.extend(own.map(|path| format!("released/{path} is handed out")));
            // Cargo refuses a workspace that still names the guard.
            today.bench.stage(handout, Effort::None)?;
            today.bench.cargo(&["metadata", "--no-deps", "--format-version=1"]).text()?;
        }
        require_none("what must stay behind would leak", faults)
    })
}
