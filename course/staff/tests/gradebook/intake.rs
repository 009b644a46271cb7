//! Which submission counts, and whose it is.

use course_gradebook::Intake;
use course_grader::submissions::Submission;

use crate::support::{Office, TWO_EXERCISES, assert_has, assignment, tile_loop, work};

#[test]
fn an_old_download_is_not_new_and_every_changed_mark_is_listed() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    office.grade(&lab, &[tile_loop("download/s1", "", "failed")]);
    office.grade(&lab, &[tile_loop("download/s1", "", "passed")]);
    assert_eq!(office.changes(), ["s1, main: 0 -> 6 (marked with course 1, on the stand-in)"]);
    for (path, time) in
        [("download/s1", ""), ("download (1)/s1", ""), ("download/s1", "2027-01-01T10:00:00")]
    {
        assert!(office.grade(&lab, &[tile_loop(path, time, "failed")]).is_empty());
        assert_eq!((office.totals(), office.changes()), (vec!["s1 6".to_owned()], vec![]));
    }
    // Named together, the last counts.
    office.grade(
        &lab,
        &[tile_loop("mended/s1", "", "passed"), tile_loop("download/s1", "", "failed")],
    );
    assert_eq!(office.changes(), ["s1, main: 6 -> 0 (submissions were taken in)"]);
    assert_has(
        &office.marks("drop 1 --reason a_draft"),
        &["Recorded: s1, main: ", "Changed: s1, main: 0 -> 6 (a draft)"],
    );
    assert_has(
        &office.marks("submissions"),
        &["nobody, submission 1: download/s1: it was dropped"],
    );
    office.grade(&lab, &[tile_loop("download/s1", "", "failed")]);
    assert_eq!(office.totals(), ["s1 6"]);
}

#[test]
fn the_platforms_time_orders_work_and_the_same_files_at_a_later_time_are_new() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    for (day, text, total) in [(2, "passed", "s1 6"), (1, "slow", "s1 6"), (3, "slow", "s1 4")] {
        office.grade(&lab, &[tile_loop("s1", &format!("2027-01-0{day}T10:00:00"), text)]);
        assert_eq!(office.totals(), [total]);
    }
    office.marks("date 3 2026-12-31 --reason the_clock_was_wrong");
    office.grade(&lab, &[tile_loop("s1", "2027-01-03T10:00:00", "slow")]);
    assert_eq!(office.totals(), ["s1 6"]);
}

#[test]
fn the_latest_counts_but_not_a_claim_or_a_report() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    let claim =
        |id: &str, text| Submission { claimed_id: Some(id.into()), ..tile_loop("x", "", text) };
    office.enrol(&lab, "id\ns1\ns2");
    for _ in 0..2 {
        let (early, late) = (tile_loop("a/s1", "", "failed"), tile_loop("b/s1", "", "slow"));
        office.grade(
            &lab,
            &[early, late, claim("s1", "todo"), work("c/s1", "", &[]), claim("s2", "passed")],
        );
        assert_eq!(office.totals(), ["s1 4", "s2 6"]);
    }
    assert_has(&office.read("gradebook.csv"), &["also handed in, and not marked: a/s1, x, c/s1"]);
}

#[test]
fn a_later_roster_applies_and_undoes_nothing_that_staff_did() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    let class = [tile_loop("lab s1", "", "slow"), tile_loop("lab s2", "", "passed")];
    office.grade(&lab, &class);
    office.marks("add lab_s1 1 --for style");
    office.enrol(&lab, "id\ns1\ns2\ns3");
    office.marks("assign 2 s3 --reason he_used_a_friend's_file");
    office.enrol(&lab, "id\ns1\ns2\ns3\ns4");
    office.grade(&lab, &class);
    assert_eq!(office.totals(), ["s1 5", "s2 -", "s3 6", "s4 -"]);
    let feedback = std::fs::read_dir(office.book.folder.join("feedback")).unwrap();
    assert_eq!(feedback.count(), 2);
}

#[test]
fn a_new_lab_is_not_taken_for_missing() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    let whole = work("s1", "", &[("tile-loop", "passed"), ("saxpy", "passed")]);
    office.grade(
        &lab,
        &[Submission { labs: ["lab2-tiled".to_owned()].into(), ..tile_loop("s1", "", "passed") }],
    );
    let wider =
        assignment("", &format!("{TWO_EXERCISES}\n[[exercise]]\nname = 'saxpy'\ncorrect = 1"));
    let refusal = office.book.change("tester", |change| change.take_in(&wider, &Intake::default()));
    assert_has(
        &refusal.err().unwrap().to_string(),
        &["s1 was read before the rubric had lab0-setup"],
    );
    assert_eq!(office.totals(), ["s1 6"]);
    office.grade(&wider, &[whole]);
    assert_eq!(office.totals(), ["s1 7"]);
}

#[test]
fn a_withdrawn_assignment_gives_its_slip_days_back_and_loses_nothing() {
    let office = Office::new();
    let week = |name, day| {
        let table =
            format!("name = '{name}'\nzone = 'UTC'\ndue = 2027-01-{day}\nlate_penalty = 50");
        assignment(&table, TWO_EXERCISES)
    };
    let (first, second) = (week("first", 10), week("second", 20));
    office.grade(&first, &["s1", "s2"].map(|id| tile_loop(id, "2027-01-11T10:00:00", "passed")));
    office.grade(&second, &[tile_loop("s1", "2027-01-21T10:00:00", "passed")]);
    office.marks("slip-days 1 --reason the_syllabus");
    assert_has(
        &office.marks("withdraw first --reason a_mistake"),
        &["Changed: s1, second: 3 -> 6"],
    );
    assert_eq!(office.totals(), ["s1 6"]);
    assert!(office.grade(&first, &[]).is_empty());
    assert_eq!(office.totals(), ["s1 6 3", "s2 6 -"]);
}

#[test]
fn work_that_is_sent_twice_is_handed_in_once_and_stays_its_senders() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    office.enrol(&lab, "id\ns1\ns2");
    let send = |student, time| {
        let work = tile_loop("s2", time, "passed");
        office.book.change(student, |change| change.hand_in(&lab, student, &work)).unwrap()
    };
    let (noon, later) = ("2027-01-01T12:00:00Z", "2027-01-01T12:00:01Z");
    assert_eq!([send("s1", noon), send("s1", noon), send("s1", later)], [1, 1, 2]);
    office.enrol(&lab, "id\ns1\ns2\ns3");
    office.grade(&lab, &[]);
    assert_eq!(office.totals(), ["s1 6", "s2 -", "s3 -"]);
}

#[test]
fn added_points_make_no_mark_without_work() {
    let (office, lab) = (Office::new(), assignment("", TWO_EXERCISES));
    office.enrol(&lab, "id\ns1");
    assert_has(&office.marks("add s1 1 --for style"), &["only with a submission or an override"]);
    assert_eq!(office.totals(), ["s1 -"]);
    office.marks("override s1 2 --exercise tile-loop --reason shown_in_person");
    assert_eq!(office.totals(), ["s1 3"]);
}
