//! A student takes in today's handout with the `cargo lab` that they have, which is the released one.

use anyhow::Result;
use released::{Effort, Run, Student, Tree};

use crate::{for_each_release, listed, require_none, require_said};

#[test]
#[ignore = "builds two versions of the course, and needs git's history"]
fn a_student_loses_nothing() -> Result<()> {
    for_each_release(|today, release, student| {
        let (bench, before) = (&today.bench, &student.copy);
        let handout = today.hand_out(&[])?;
        // Away from the workbench, where the released crates would pass for changes to today's.
        let folder = bench.emptied("student")?;
        before.write(&folder)?;
        bench.command(&student.cargo_lab).current_dir(&folder).arg("update").arg(handout).text()?;
        let after = Tree::read(&folder)?;
        let is_kept = |path: &str| after.files.get(path) == before.files.get(path);

        // The course may replace a file of its own, or merge into one of the student's, after a backup.
        let backups = after.within(".warplab/backups").files;
        let own = before.files.iter().filter(|(path, bytes)| {
            student.handed_out.files.get(*path) != Some(bytes) && *path != "Cargo.lock"
        });
        let lost = own.filter(|(path, bytes)| {
            !is_kept(path) && !backups.values().any(|backup| backup == *bytes)
        });
        require_none("files are lost", lost.map(|(path, _)| path.clone()))?;
        assert!(is_kept(".warplab/progress.json") && is_kept("notes.txt"));

        bench.stage(&after, Effort::Some)?;
        let hints = today.cargo_lab(&["hint", "lab2-tiled/any-size"]).text()?;
        require_said(&hints, &["Hint 3 of"])?;
        let solved_afresh = release.solved(&today.handout);
        for exercise in &release.exercises {
            let (id, path) = (exercise.id(), exercise.path());
            let has_passed = Student::PASSED.contains(&id.as_str());
            let status = || listed(&today.cargo_lab(&["list"]).text()?, &exercise.name, &path);
            if has_passed && is_kept(&path) {
                assert_eq!(status()?, "passed", "the progress of {id}");
            }
            // `solutions` runs them all in a fresh handout. After an update, a merge or a file that is
            // left over or removed may have spoiled one.
            let code_of = |copy: &Tree| {
                let mut code = copy.within(&format!("{}/src", exercise.lab)).files;
                code.retain(|path, _| path.ends_with(".rs") && !Student::UNSOLVED.ends_with(path));
                code
            };
            let is_as_fresh = code_of(&after) == code_of(&solved_afresh);
            if has_passed || !is_as_fresh && path != Student::UNSOLVED {
                // This is how they go on: cargo builds the `cargo lab` that has just arrived.
                let said = bench.cargo(&["lab", "run", &id]).text()?;
                let status = status()?;
                assert!(status == "passed" || status == "slow" && !has_passed, "{id}:\n{said}");
            }
        }
        Ok(())
    })
}
