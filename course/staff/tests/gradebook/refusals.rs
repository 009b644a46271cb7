//! Bad input is told its cause, and changes nothing.

use crate::support::{Office, TWO_EXERCISES, assert_has, assignment, contents, finish, tile_loop};

#[test]
fn a_refused_decision_changes_nothing() {
    let office = Office::new();
    let lab =
        assignment("zone = 'America/New_York'\ndue = 2027-03-01\nlate_penalty = 10", TWO_EXERCISES);
    office.enrol(&lab, "id\ns1\ns2");
    office.grade(&lab, &[tile_loop("s1", "2027-03-02T10:00:00", "passed")]);
    let list = |name, last_row| {
        office.write(name, format!("id,until,reason\ns1,2027-03-05,ill\n{last_row}\n"))
    };
    list("ambiguous.csv", "s2,3/4/2027,ill");
    list("twice.csv", "S1,2027-03-06,ill");
    list("stranger.csv", "s3,2027-03-06,ill");
    list("serial.csv", "s2,46451,ill");
    list("silent.csv", "s2,2027-03-06,");
    office.write("rubric.toml", lab.text.replace("2027-03-01", "2027-11-07T01:30:00"));
    let before = contents(&office.book.folder);
    for (words, cause) in [
        ("extensions ./ambiguous.csv", "write 2027-04-03 or 2027-03-04"),
        ("extensions ./twice.csv", "the same student"),
        ("extensions ./stranger.csv", "no student has the id \"s3\""),
        ("extensions ./serial.csv", "neither a date"),
        ("extensions ./silent.csv", "needs a reason"),
        ("extend s1 2027-03-14_02:30 --reason ill", "does not exist in America/New_York"),
        ("extend s1 2027-02-01 --reason ill", "not after the deadline"),
        ("override s1 60 --reason why", "from 0 to 10"),
        ("override s1 NaN --reason why", "from 0 to 10"),
        ("override s1 5 --reason _", "needs a reason"),
        ("override s1 1 --exercise saxpy --reason why", "is not in main"),
        ("add s1 --remove --for style", "no points for style"),
        ("assign 9 s2 --reason why", "there is no submission 9"),
        ("explain s1 -a week9", "there is no assignment \"week9\""),
        ("assignment ./rubric.toml", "happens twice"),
        ("explain s1 --out ./nowhere", "has no gradebook.sqlite"),
    ] {
        let (status, said) = finish(&mut office.command(&format!("marks {words}")));
        assert!(status == 2 && said.contains(cause), "{words}: {said}");
    }
    assert_eq!(contents(&office.book.folder), before);
}

/// Each of these ends before anything is built.
#[cfg(target_os = "linux")]
#[test]
fn grade_refuses_what_would_be_unsafe() {
    let office = Office::new();
    office.write("rubric.toml", assignment("", TWO_EXERCISES).text);
    office.write("s1/lab2-tiled/src/basic.rs", "mine");
    let refusal = |words: &str, variables: &[(&str, &str)]| {
        let mut grade = office.command(&format!("grade --rubric ./rubric.toml ./s1 {words}"));
        let (status, said) = finish(grade.envs(variables.iter().copied()));
        assert_eq!(status, 2, "{said}");
        said
    };
    assert_has(&refusal("--single", &[("PATH", "")]), &["needs a sandbox"]);
    assert_has(
        &refusal("--in-container", &[("RUST_SRC_PATH", "/absent")]),
        &["marking takes `rust-src`"],
    );
    for (words, cause) in [
        ("--out lab2-tiled/marks", "which students get"),
        ("--out ./rubric.toml", "exists already"),
        ("--out ./new.csv", "would pass for a .csv file"),
        ("--only s2", "no submission has the id"),
        ("--seed 1", "has another seed"),
    ] {
        assert_has(&refusal(&format!("--in-container {words}"), &[]), &[cause]);
    }
    let other_run = std::fs::File::create(office.book.folder.join(".lock")).unwrap();
    other_run.lock().unwrap();
    assert_has(&refusal("--in-container", &[]), &["another `cargo lab grade` is using"]);
}

#[test]
fn decisions_at_once_are_all_kept() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    office.grade(&lab, &[tile_loop("s1", "", "failed")]);
    let start = |part| {
        let mut add = office.command(&format!("marks add s1 1 --for part{part}"));
        add.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut running in Vec::from_iter((0..6).map(start)) {
        assert!(running.wait().unwrap().success());
    }
    assert_has(&office.read("gradebook.csv"), &["s1,,marked,6,"]);
}
