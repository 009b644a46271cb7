//! Handouts and the student's files, as far as they can be tested without a build.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use aho_corasick::AhoCorasick;
use support::{Folder, finish, origin};

/// An instructor's copy. Its starters differ from the solutions even if someone has solved them here.
fn instructor(scratch: &Path) -> Folder {
    let copy = origin().hand_out(&scratch.join("instructor"), "--with-solutions");
    for path in files(&copy.0).iter().filter(|path| path.contains("/src/solutions/")) {
        let starter = path.replace("/solutions/", "/");
        if copy.0.join(&starter).is_file() && copy.read(&starter) == copy.read(path) {
            copy.write(&starter, "");
        }
    }
    copy
}

fn files(root: &Path) -> Vec<String> {
    let entries = fs::read_dir(root).unwrap().map(|entry| entry.unwrap());
    let nested = entries.flat_map(|entry| {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files(&entry.path()).iter().map(|path| format!("{name}/{path}")).collect()
        } else {
            vec![name]
        }
    });
    nested.collect()
}

#[test]
fn a_handout_has_no_solution() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    instructor.write("grades/gradebook.csv", "private");
    instructor.write("lab2-tiled/src/.basic.rs.swp", "private");
    let strays = ["lab2-tiled/submission.zip", "lab2-tiled/mine.cu", "docs/Solutions.pdf"];
    strays.iter().for_each(|path| instructor.write(path, "private"));
    let handout = instructor.hand_out(&scratch.path().join("handout"), "");

    let handed_out = files(&handout.0);
    assert!(strays.iter().all(|path| !handout.0.join(path).exists()));
    for path in &handed_out {
        let is_private = ["/solutions/", "selftest", "course/server", "grades/", ".git/", ".swp"]
            .iter()
            .any(|part| path.contains(part));
        // Those of the PTX front end quote only the test kernels beside them.
        let is_private = is_private || path.contains(".snap") && !path.starts_with("gpu/ptx/");
        let is_test = (path.starts_with("lab") || path.starts_with("problems"))
            && path.split('/').nth(1) == Some("tests");
        assert!(!is_private && !is_test, "{path} was handed out");
    }
    // Starters share lines with their solutions, and their owner may have solved them. No other file may.
    let all = files(&instructor.0);
    let is_starter = |path: &str| {
        path.starts_with(".course/")
            || path.contains("/starters/")
            || all.contains(&path.replace("/src/", "/src/solutions/")) && path.contains("/src/")
    };
    let others: String = handed_out
        .iter()
        .filter(|path| !is_starter(path))
        .filter_map(|path| fs::read_to_string(handout.0.join(path)).ok())
        .collect();
    let starter_of = |path: &str| {
        path.replace("/src/solutions/", if path.ends_with(".cu") { "/starters/" } else { "/src/" })
    };
    let is_solution =
        |path: &&String| path.contains("/src/solutions/") && all.contains(&starter_of(path));
    let own_lines = |path: &str| {
        let (solution, starter) = (instructor.read(path), instructor.read(&starter_of(path)));
        let lines = solution.lines().map(str::trim);
        let own = lines
            .filter(|line| line.len() > 30 && !line.starts_with("//") && !starter.contains(line));
        Vec::from_iter(own.map(str::to_owned))
    };
    let solutions =
        Vec::from_iter(all.iter().filter(is_solution).map(|path| (path, own_lines(path))));
    // One search for all the lines, since one for each takes half a minute.
    let search = AhoCorasick::new(solutions.iter().flat_map(|(_, own)| own)).unwrap();
    let quoted =
        BTreeSet::from_iter(search.find_overlapping_iter(&others).map(|one| &others[one.range()]));
    for (path, own) in &solutions {
        let leaked: Vec<_> = own.iter().filter(|line| quoted.contains(line.as_str())).collect();
        assert!(
            path.ends_with("mod.rs") || leaked.len() < 3 || 3 * leaked.len() < own.len(),
            "{path}: {leaked:#?}"
        );
    }
    assert!(handout.try_lab("run tile-loop --solution").1.contains("withheld"));
}

#[test]
fn a_leak_is_refused_or_warned_of() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let solution = instructor.read("lab2-tiled/src/solutions/advanced.rs");
    instructor.write("lab2-tiled/src/advanced.rs", "");
    instructor.write("docs/notes.md", solution.replace("sums", "totals"));
    assert!(
        instructor
            .lab("handout ../one")
            .contains("docs/notes.md gives away much of lab2-tiled/register-tiles")
    );
    instructor.write("lab2-tiled/src/advanced.rs", solution);
    assert!(
        instructor
            .try_lab("handout ../two")
            .1
            .contains("is the solution of lab2-tiled/register-tiles")
    );
    assert!(instructor.try_lab("handout ../one --with-solutions").1.contains("exists already"));
}

#[test]
fn gradescope_warns_of_leaked_cpp_only_if_that_earns_marks() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    instructor.write(
        "docs/notes.md",
        instructor.read("lab2-tiled/src/solutions/advanced.cu") + "// Mine.",
    );
    for accepts in [true, false] {
        let points = "[[exercise]]\nname = 'lab2-tiled/register-tiles'\ncorrect = 1";
        instructor.write("rubric.toml", format!("format = 1\naccept_cuda = {accepts}\n{points}"));
        let said = instructor.lab("gradescope --rubric rubric.toml");
        assert_eq!(said.contains("docs/notes.md gives away"), accepts, "{said}");
    }
}

#[test]
fn a_leak_that_must_stay_is_warned_of_while_its_exercise_is_withheld() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let is_warned = |options: &str| {
        let warning =
            "knobs.rs gives away much of lab2-tiled/any-size and lab2-tiled/register-tiles";
        instructor.lab(&format!("handout {options}")).contains(warning)
    };
    assert!(is_warned("../one --labs lab3-matmul"));
    assert!(!is_warned("../two --labs lab3-matmul --solutions-for lab2-tiled"));
    assert!(!is_warned("../three --labs lab2-tiled"));
}

#[test]
fn three_weekly_updates_lose_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let (basic, advanced) = ("lab1-matmul/src/basic.rs", "lab1-matmul/src/advanced.rs");
    for starter in [basic, advanced] {
        instructor.write(starter, "// Title.\n\n\n\nfn work() {\n    todo!()\n}\n");
    }
    let student = instructor.hand_out(&scratch.path().join("student"), "--labs lab1-matmul");
    student.replace(basic, "todo!()", "mine()");
    student
        .write(advanced, student.read(advanced).replace("todo!()", "half()").replace('\n', "\r\n"));
    student.write("notes.txt", "my notes");
    student.write("docs/faq.md", "my scribbles");
    student.lab("hint one-output");
    let progress = student.read(".warplab/progress.json");

    // A new lab, and a fix far from the student's edit.
    instructor.replace(basic, "Title", "Better title");
    instructor.lab("handout ../week2.tar.gz --labs lab1-matmul,lab1-reduction");
    assert!(student.lab("update ../week2.tar.gz").contains("new lab   lab1-reduction"));
    assert!(student.read(basic).contains("Better title") && student.read(basic).contains("mine()"));

    // A fix on the very line that the student changed, and a new page in place of their scribbles.
    instructor.replace(advanced, "todo!()", "todo!(\"here\")");
    instructor.write("docs/faq.md", "new answers");
    instructor.lab("handout ../week3.zip --labs lab1-matmul,lab2-tiled");
    let said = student.lab("update ../week3.zip");
    assert!(
        said.contains(&format!("kept      {advanced}"))
            && student.read(advanced).contains("half()"),
        "{said}"
    );
    assert_eq!(
        [student.read("docs/faq.md"), student.read(".warplab/backups/1/docs/faq.md")],
        ["new answers", "my scribbles"]
    );

    // Past answers come out.
    instructor.lab("handout ../week4.tar.gz --labs lab2-reduction --solutions-for lab1-matmul");
    student.lab("update ../week4.tar.gz");
    assert!(
        student.0.join("lab1-matmul/src/solutions/basic.rs").is_file()
            && !student.0.join("lab1-matmul/src/solutions.rs").exists()
    );
    assert!(student.lab("update ../week4.tar.gz").contains("Files changed: 0"));

    assert_eq!(
        [student.read("notes.txt"), student.read(".warplab/progress.json")],
        ["my notes".to_owned(), progress]
    );
    let list = student.lab("list");
    assert_eq!(list.matches("edited").count(), 2, "{list}");
    let places = ["lab1-matmul ", "lab1-reduction ", "lab2-tiled ", "lab2-reduction "]
        .map(|lab| list.find(lab).unwrap());
    assert!(places.is_sorted(), "{list}");

    assert!(student.lab("reset lab1-m/adv").contains(&format!(".warplab/backups/1/{advanced}")));
    assert!(
        student.read(advanced).contains("todo!(\"here\")")
            && student.read(&format!(".warplab/backups/1/{advanced}")).contains("half()")
    );
}

#[test]
fn a_workspace_has_just_its_labs_whichever_are_handed_out() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let labs_in = |copy: &Folder| {
        let mut cargo = Command::new(env!("CARGO"));
        let (status, said) = finish(
            cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(&copy.0),
        );
        assert_eq!(status, 0, "{said}");
        ["lab1-matmul", "lab2-tiled", "problems"]
            .map(|lab| said.contains(&format!(r#""name":"{lab}""#)))
    };
    let student = instructor.hand_out(&scratch.path().join("student"), "--labs problems");
    assert_eq!(labs_in(&student), [false, false, true]);
    assert_eq!(
        labs_in(&instructor.hand_out(&scratch.path().join("week"), "--labs lab2-tiled")),
        [false, true, false]
    );
    student.lab("update ../week");
    assert_eq!(labs_in(&student), [false, true, true]);
    assert!(student.lab("update ../week").contains("Files changed: 0"));

    // A week that was missed gives its labs, and none of its older files.
    let missed = instructor.hand_out(&scratch.path().join("missed"), "--labs lab1-matmul");
    missed.replace(".course/manifest.json", r#""made": 1"#, r#""made": "#);
    assert!(student.lab("update ../missed").contains("new lab   lab1-matmul"));
    assert_eq!(labs_in(&student), [true; 3]);
    assert!(student.try_lab("update ../missed").1.contains("is older"));
    assert!(student.lab("reset gemm").contains("is the starter already"));
    assert!(!student.lab("update ../week").contains("replaced"));
}

#[test]
fn a_damaged_update_changes_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let student = instructor.hand_out(&scratch.path().join("student"), "--labs lab1-matmul");
    let week = instructor.hand_out(&scratch.path().join("week"), "--labs lab2-tiled");
    week.write("lab2-tiled/README.md", "cut sh");
    let (status, said) = student.try_lab("update ../week");
    assert!(
        status == 2
            && said.contains("lab2-tiled/README.md is missing or damaged")
            && !student.0.join("lab2-tiled").exists(),
        "{said}"
    );
}

#[test]
fn hints_come_one_at_a_time_and_stored_progress_opens() {
    let scratch = tempfile::tempdir().unwrap();
    let student =
        origin().hand_out(&scratch.path().join("student"), "--labs lab2-tiled --with-solutions");
    let stored = r#"{"format": 1, "level": "basic", "exercises": {"lab2-tiled/tile-loop": {"status": "todo", "digest": "00", "hints": 1}, "gone/old": {"status": "passed", "digest": null, "hints": 2}}}"#;
    student.write(".warplab/progress.json", stored);
    let said = student.lab("hint tile");
    assert!(said.contains("Hint 2 of 3") && !said.contains("Hint 3"), "{said}");
    assert!(student.read(".warplab/progress.json").contains("gone/old"));
}

#[test]
fn a_handout_opens_in_codespaces_and_colab_but_starts_no_workflow() {
    let scratch = tempfile::tempdir().unwrap();
    let handout = origin().hand_out(&scratch.path().join("copy"), "--labs lab0-setup");
    let paths = [".devcontainer/devcontainer.json", "docs/colab.ipynb", ".github"];
    assert_eq!(paths.map(|path| handout.0.join(path).exists()), [true, true, false]);
}
