//! What staff do in a browser.

use std::fs;

use course_protocol::Stage;

use crate::support::server::{ROSTER, Server, week1};
use crate::support::user::answer;
use crate::support::{EXERCISE, eventually};

pub fn do_what_the_commands_do() {
    let server =
        Server::stand_in(&week1("due = 2020-01-10\nlate_penalty = 10\nby_hand = 1"), ROSTER);
    let (ann, first) = (server.user("ann"), server.user("staff"));
    let page = first.form("/staff/pincode", &[("staff", "Dr Roy")]).expect(200, "shown only now");
    let staff =
        server.nobody().signed_in(&page.split("<pre tabindex=\"0\">").nth(1).unwrap()[..23]);
    ann.done(&ann.submit("right"));
    let total = || {
        staff
            .get("/staff/table")
            .text()
            .lines()
            .nth(1)
            .unwrap()
            .split(',')
            .nth(3)
            .unwrap()
            .to_owned()
    };
    let rule = |route: &str, fields: &[(&str, &str)]| {
        let whom = [
            ("student", "ann"),
            ("assignment", "week1"),
            ("submission", "1"),
            ("reason", "a test"),
        ];
        staff.form(&format!("/staff/{route}"), &[&whom, fields].concat())
    };
    for (route, fields, expected) in [
        ("date", &[("time", "2020-01-13 12:00")][..], "4.2"),
        ("extend", &[("until", "1")], "4.8"),
        ("slip-days", &[("days", "1")], "5.4"),
        ("extensions", &[("file", "id;days\r\nann@example.edu;3")], "6"),
        ("points", &[("points", "1"), ("for", "the report"), ("comment", "Well put.")], "7"),
        ("points", &[("points", "2"), ("exercise", "lab2-tiled/any-size")], "9"),
        ("points", &[("points", "5")], "5"),
        ("points", &[], "9"),
        ("assign", &[], "3"),
        ("assign", &[("students", "ann, bo")], "9"),
    ] {
        rule(route, fields).expect(303, "");
        assert_eq!(total(), expected, "after {route} with {fields:?}");
    }
    rule("points", &[("points", "99")]).expect(422, "from 0 to 10");
    rule("points", &[("points", "NaN")]).expect(422, "from 0 to 10");
    rule("date", &[("time", "1/2/2020")]).expect(422, "ambiguous");
    rule("extend", &[("until", "2"), ("reason", " ")]).expect(422, "`reason` must be filled in");
    rule("export", &[("platform", "Moodle")]).expect(200, "download=\"upload.csv\"");
    staff.get("/staff/student?id=ann").expect(200, "Dr Roy: ann, week1: 5 for the total (a test)");
    let marks = ann.get("/marks").expect(200, "Well put.");
    assert!(!marks.contains("a test"), "a reason is for staff");

    let judgements = server.count("judgements");
    rule("mark", &[]).expect(303, "");
    eventually("it is marked again", || {
        (server.count("judgements") == judgements + 2).then_some(())
    });
    // A new exercise leaves the mark open, until the server has caught up by itself.
    let longer = week1("") + "[[exercise]]\nname = 'register-tiles'\ncorrect = 1";
    staff.upload("/staff/assignment", longer.as_bytes()).expect(303, "");
    eventually("it has a mark again", || {
        ann.get("/marks").text().contains("9 of 10").then_some(())
    });
    rule("withdraw", &[]).expect(303, "");
    ann.get("/exercises").expect(200, "No assignment has opened");
}

pub fn drop_an_answer_from_later_submissions_too() {
    for counts in ["last", "best"] {
        let server = Server::stand_in(&week1(&format!("counts = '{counts}'")), ROSTER);
        let ([ann, staff], board) =
            (["ann", "staff"].map(|name| server.user(name)), format!("/leaderboards/{EXERCISE}"));
        let other = answer("lab2-tiled/any-size", "lab2-tiled/src/intermediate.rs", "right");
        ann.submit("WRONG");
        ann.submit("ms=1 forged");
        ann.done(&ann.post("/api/submissions", &other).json());
        ann.form(&board, &[("alias", "Ada")]).expect(303, "");
        ann.get(&board).expect(200, "(you)");

        staff.form("/staff/assign", &[("submission", "2"), ("reason", "forged")]).expect(303, "");
        eventually("it is marked", || (server.count("jobs WHERE NOT is_done") == 0).then_some(()));
        ann.get("/marks").expect(200, "week1: 3 of 9");
        ann.get(&board).expect(200, "Nobody who has opted in");
        assert!(ann.done(&ann.submit("honest")).total.unwrap().ends_with("9 of 9."));
    }
}

pub fn mark_again_what_is_still_in_the_queue() {
    let server = Server::usual();
    let [ann, staff] = ["ann", "staff"].map(|name| server.user(name));
    server.switch("endless", true);
    ann.wait_for(Stage::Running, &ann.submit("ENDLESS"));
    for _ in 0..2 {
        staff.form("/staff/mark", &[("submission", "1")]).expect(303, "");
    }
    assert_eq!(server.count("jobs WHERE wish LIKE '%mark-again%'"), 1);
}

pub fn give_nobody_the_account_of_one_who_has_left() {
    let server = Server::usual();
    let [ann, bo, cy, staff] = ["ann", "bo", "cy", "staff"].map(|name| server.user(name));
    let give_ann = |id: &str| {
        let roster = format!("id,name,email\n{id},Ann Lee,ann@example.edu\nzo,Zo,");
        staff.upload("/staff/roster", roster.as_bytes())
    };
    cy.submit("Cy's");
    give_ann("ann").expect(200, "");
    give_ann("cy").expect(422, "the work of a student who has left");
    give_ann("bo").expect(200, "");
    ann.get("/api/me").expect(200, "\"bo\"");
    bo.get("/api/me").expect(401, "");
}

pub fn change_the_roster_and_a_restart_keeps_it() {
    let mut server = Server::usual();
    let [ann, bo, staff] = ["ann", "bo", "staff"].map(|name| server.user(name));
    ann.done(&ann.submit("right"));
    staff.upload("/staff/roster", b"name\nAnn").expect(422, "no column `id`");
    // As a spreadsheet saves it. Ann has another id, Bo has left, and Zoë is new.
    let roster =
        "\u{FEFF}id\tname\temail\r\n007\tAnn Lee\tann@example.edu\r\ncy\tCy\t\r\nzo\tZoë\t\r\n";
    let utf16 = Vec::from_iter(roster.encode_utf16().flat_map(u16::to_le_bytes));
    let page = staff.upload("/staff/roster", &utf16).expect(200, "Zoë");
    let list = fs::read_to_string(server.data.join("pincodes-2.csv")).unwrap();
    let pincode = list.trim().rsplit(',').next().unwrap();
    assert!(list.lines().count() == 2 && page.contains(pincode), "{list}");

    server.kill();
    server.start();
    server.nobody().with_pincode(pincode).get("/api/me").expect(200, "\"zo\"");
    ann.get("/api/me").expect(200, "\"007\"");
    ann.get("/marks").expect(200, "6 of 9");
    bo.get("/api/me").expect(401, "");

    // A file that has changed is taken in.
    fs::write(server.home.path().join("roster.csv"), "id\n007\nbo").unwrap();
    server.kill();
    server.start();
    bo.get("/api/me").expect(200, "bo");
}

pub fn are_warned_of_a_lab_that_opens_before_what_it_gives_away_closes() {
    let warning =
        "gives away much of lab2-tiled/tile-loop. Students get it with week2, before week1 closes";
    for (policy, is_warned) in [
        ("due = 2998-12-01", true),
        ("due = 2998-12-01\ncloses = 2998-12-20", false),
        ("due = 2998-12-01\ncloses = 2999-02-01", true),
    ] {
        let server = Server::stand_in(&week1(policy), ROSTER);
        let page = server.user("staff").get("/staff/term").expect(200, "Term");
        assert_eq!(
            [page.contains(warning), server.log().contains(warning)],
            [is_warned; 2],
            "{policy}"
        );
    }
}
