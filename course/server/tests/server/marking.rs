//! From answers to marks.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use course_protocol::{Progress, Stage};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::server::{ROSTER, Server, week1, week2};
use crate::support::user::{User, answer};
use crate::support::{CUDA_FILE, EXERCISE, RUST_FILE, eventually, passing_second};

fn total(user: &User, exercise: &str, path: &str, text: &str) -> String {
    user.done(&user.post("/api/submissions", &answer(exercise, path, text)).json()).total.unwrap()
}

fn any_size(text: &str) -> serde_json::Value {
    answer("lab2-tiled/any-size", "lab2-tiled/src/intermediate.rs", text)
}

pub fn answers_add_up_to_one_mark() {
    let server = Server::usual();
    let [ann, bo] = ["ann", "bo"].map(|name| server.user(name));
    assert!(total(&ann, EXERCISE, RUST_FILE, "WRONG").ends_with("0 of 9."));
    assert!(total(&ann, EXERCISE, CUDA_FILE, "right").ends_with("6 of 9."));
    assert!(
        ann.done(&ann.post("/api/submissions", &any_size("right")).json())
            .total
            .unwrap()
            .ends_with("9 of 9.")
    );
    ann.get("/exercises").expect(200, "3 of 3");
    let starter = std::fs::read_to_string(server.root.join(RUST_FILE)).unwrap();
    ann.post("/api/submissions", &answer(EXERCISE, RUST_FILE, &starter))
        .expect(422, "still the starter");
    ann.post("/api/submissions", &answer(EXERCISE, RUST_FILE, " \n")).expect(422, "is empty");
    let worse = ann.done(&ann.post("/api/submissions", &any_size("WRONG")).json()).total.unwrap();
    let warning = "Your last answer to each exercise counts";
    assert!(worse.starts_with(warning) && worse.ends_with("6 of 9."), "{worse}");
    ann.get("/exercises").expect(200, "even if an earlier one was better");
    let practice = answer("lab2-tiled/register-tiles", "lab2-tiled/src/advanced.rs", "a");
    ann.post("/api/submissions", &practice).expect(422, "can only be run");

    // The result of what was sent does not wait for an earlier answer that runs again.
    bo.done(&bo.submit("WRONG ENDLESS"));
    server.switch("endless", true);
    let sent: Progress = bo.post("/api/submissions", &any_size("right")).json();
    let early = eventually("it has a result", || {
        Some(bo.progress(sent.job)).filter(|now| !now.results.is_empty())
    });
    assert!(
        early.stage != Stage::Done && early.results[0].points.as_deref() == Some("3 of 3"),
        "{early:?}"
    );
    server.switch("endless", false);
    assert!(bo.done(&sent).total.unwrap().ends_with("3 of 9."));

    // Of two that are sent at once, neither undoes the other.
    let cy = server.user("cy");
    for round in 0..5 {
        let bodies =
            [answer(EXERCISE, RUST_FILE, &round.to_string()), any_size(&round.to_string())];
        let sent = thread::scope(|scope| {
            bodies
                .each_ref()
                .map(|body| scope.spawn(|| cy.post("/api/submissions", body).json()))
                .map(|one| one.join().unwrap())
        });
        sent.iter().for_each(|job| drop(cy.done(job)));
        assert_eq!(cy.get("/marks").text().matches(&format!("It printed {round}")).count(), 2);
    }
}

pub fn a_retry_submits_once() {
    let server = Server::usual();
    let (ann, mut first) = (server.user("ann"), answer(EXERCISE, RUST_FILE, "one\n"));
    let number =
        |body: &_| ann.post("/api/submissions", body).json::<Progress>().submission.unwrap();
    assert_eq!(
        [number(&first), number(&first), ann.submit("\u{FEFF}one\r\n").submission.unwrap()],
        [1, 1, 1]
    );
    // A retry that is overtaken by newer work does not bring the old back. Sending the old anew does.
    assert_eq!(
        [
            ann.submit("two").submission.unwrap(),
            number(&first),
            ann.submit("one\n").submission.unwrap()
        ],
        [2, 1, 3]
    );
    first["files"][RUST_FILE] = json!("three");
    ann.post("/api/submissions", &first).expect(409, "other code");
    assert_eq!([server.count("submissions"), server.count("jobs")], [3, 3]);
}

pub fn the_time_of_arrival_decides_lateness() {
    let server = Server::stand_in(&week1("due = 2999-01-01"), ROSTER);
    let [ann, bo, cy, staff] = ["ann", "bo", "cy", "staff"].map(|name| server.user(name));
    let set = |policy: String| {
        staff.upload("/staff/assignment", week1(&policy).as_bytes()).expect(303, "")
    };
    server.switch("endless", true);
    let in_time = ann.submit("ENDLESS");
    let due = format!("due = '{}'", passing_second());
    set(format!("{due}\nlate_penalty = 50"));
    server.switch("endless", false);
    assert!(ann.done(&in_time).total.unwrap().ends_with(": 6 of 9."));
    assert!(total(&bo, EXERCISE, RUST_FILE, "late").ends_with("3 of 9, after 3 for lateness."));

    // A late answer would cost Ann half of what she has, so she is asked first.
    let mut late = any_size("late");
    ann.post("/api/submissions", &late).expect(428, "all your work on it counts as late by 1 day");
    late["accepts_lateness"] = json!(true);
    assert!(
        ann.done(&ann.post("/api/submissions", &late).json()).total.unwrap().contains("4.5 of 9")
    );

    // Where the best counts, it could cost a slip day.
    set(format!("{due}\nlate_penalty = 50\ncounts = 'best'"));
    let slip_day = [("student", "ann"), ("days", "1"), ("reason", "a test")];
    staff.form("/staff/assign", &[("submission", "3"), ("reason", "a test")]).expect(303, "");
    staff.form("/staff/slip-days", &slip_day).expect(303, "");
    ann.post("/api/submissions", &any_size("later")).expect(428, "spends up to 1 slip day");

    set(format!("{due}\ncloses = '{}'", passing_second()));
    cy.post("/api/submissions", &any_size("closed")).expect(403, "week1 closed at");
    assert_eq!(bo.submit("late").submission, Some(2), "a retry still gets its receipt");
    let until = Timestamp::now().checked_add(SignedDuration::from_hours(5)).unwrap().to_string();
    staff
        .form(
            "/staff/extend",
            &[("student", "cy"), ("assignment", "week1"), ("until", &until), ("reason", "ill")],
        )
        .expect(303, "");
    assert!(total(&cy, EXERCISE, RUST_FILE, "extended").ends_with(": 6 of 9."));
}

pub fn a_busy_server_makes_nobody_late() {
    let server = Server::usual();
    let post = |student: &str, path: &str, body: &serde_json::Value| {
        let (pincode, body) = (&server.pincodes[student], body.to_string());
        let mut connection = TcpStream::connect(&server.address["http://".len()..]).unwrap();
        let head = format!("Authorization: Bearer {pincode}\r\nContent-Length: {}", body.len());
        connection
            .write_all(format!("POST {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        connection
    };
    let database = server.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (path, edit) = (format!("/api/drafts/{RUST_FILE}"), json!({ "base": 0, "text": "a" }));
    let _typists = [(); 60].map(|()| post("bo", &path, &edit));
    passing_second();
    server.user("ann").get("/exercises").expect(200, "tile-loop");
    // Unlike typists, these hold every thread while they wait for the database.
    let _runs = ["bo", "cy"].map(|student| {
        [(); 25].map(|()| post(student, "/api/runs", &answer(EXERCISE, RUST_FILE, "a")))
    });
    passing_second();
    let mut submission = post("ann", "/api/submissions", &answer(EXERCISE, RUST_FILE, "right"));
    // This refusal needs no thread, so with it the server has had time to read.
    server.nobody().with("Sec-Fetch-Site", "cross-site").get("/").expect(403, "");
    passing_second();
    let sent = passing_second();
    database.execute_batch("COMMIT").unwrap();
    submission.read_to_end(&mut Vec::new()).unwrap();

    let time: String =
        database.query_one("SELECT time FROM submissions", (), |row| row.get(0)).unwrap();
    let time: Timestamp = time.parse().unwrap();
    // With a fraction, a deadline's last second would be late.
    assert!(time <= sent && time.subsec_nanosecond() == 0, "{time} for {sent}");
}

pub fn only_work_that_may_count_is_marked_in_full() {
    let server = Server::usual();
    let ann = server.user("ann");
    server.switch("endless", true);
    ann.wait_for(Stage::Running, &ann.submit("WRONG ENDLESS"));
    let sent = ["a", "b", "c"].map(|text| ann.post("/api/submissions", &any_size(text)).json());
    server.switch("endless", false);
    assert!(sent.iter().all(|job| ann.done(job).results[0].has_passed));
    assert_eq!(server.count("verdicts WHERE verdict = 'failed'"), 2, "in the first and the last");
}

pub fn an_answer_brings_what_it_needs_and_nothing_else() {
    let server = Server::usual();
    server
        .user("staff")
        .upload("/staff/assignment", week2("2020-01-01").as_bytes())
        .expect(303, "");
    let ann = server.user("ann");
    let names = |body: &_| {
        let done = ann.done(&ann.post("/api/submissions", body).json());
        Vec::from_iter(done.results.iter().map(|one| one.name.split_once('/').unwrap().1)).join(" ")
    };
    assert_eq!(
        names(&answer("lab1-reduction/warp-min", "lab1-reduction/src/advanced.rs", "a")),
        "warp-max warp-min warp-sum"
    );

    let (own, needed) =
        ("lab0-setup/src/advanced/crossover.rs", "lab0-setup/src/advanced/stopwatch.rs");
    let mut crossover = answer("lab0-setup/crossover", own, "a");
    crossover["files"][needed] = json!(std::fs::read_to_string(server.root.join(needed)).unwrap());
    assert_eq!(names(&crossover), "crossover", "a starter replaces nothing");
    ann.post(&format!("/api/drafts/{needed}"), &json!({ "base": 0, "text": "mine" }))
        .expect(200, "");
    let mut crossover = answer("lab0-setup/crossover", own, "b");
    crossover["with_drafts"] = json!(true);
    assert_eq!(names(&crossover), "crossover stopwatch");
    names(&answer("lab0-setup/stopwatch", needed, "from a terminal"));
    crossover["key"] = json!("another");
    assert_eq!(names(&crossover), "crossover", "a draft replaces no answer");

    let mut overreaching = answer(EXERCISE, RUST_FILE, "a");
    overreaching["files"]["lab2-tiled/build.rs"] = json!("fn main() {}");
    ann.post("/api/submissions", &overreaching).expect(422, "is no part of an answer");
}

pub fn a_leaderboard_has_only_volunteers_and_one_sort_of_time() {
    let server = Server::usual();
    let ([ann, bo, cy], path) =
        (["ann", "bo", "cy"].map(|name| server.user(name)), format!("/leaderboards/{EXERCISE}"));
    let board = |basis: &str| {
        let page = cy.get(&path).expect(200, basis);
        let rows = page.split("<td><bdi>").skip(1).map(|row| {
            let (name, rest) = row.split_once('<').unwrap();
            format!("{name} {}", rest.split("figure\">").nth(1).unwrap().split('<').next().unwrap())
        });
        Vec::from_iter(rows).join(", ")
    };
    for (user, code) in
        [(&ann, "ms=3"), (&ann, "ms=5"), (&ann, "ms=1 WRONG"), (&bo, "ms=2"), (&cy, "ms=0.5")]
    {
        user.done(&user.submit(code));
    }
    ann.form(&path, &[("alias", " Ada  L ")]).expect(303, "");
    bo.form(&path, &[("alias", "ada l")]).expect(422, "Somebody else");
    bo.form(&path, &[("alias", "Bit")]).expect(303, "");
    assert_eq!(board("Times estimated for H100"), "Bit 2, Ada L 3");

    let measured = ann.done(&ann.submit("ms=9 MEASURED")).submission.unwrap().to_string();
    assert_eq!(board("Times measured on the stand-in"), "Ada L 9");
    server
        .user("staff")
        .form("/staff/assign", &[("submission", &measured), ("reason", "forged")])
        .expect(303, "");
    server
        .user("staff")
        .get("/staff/term")
        .expect(200, &format!("href=\"/submissions/{measured}\""));
    bo.form(&path, &[]).expect(303, "");
    assert_eq!(board("Times estimated"), "Ada L 3");
}
