//! The server's own program with the true judge, from end to end.
//!
//! They run in the instructor's copy that the test `term` of `course` leaves, whose builds for marking are most of
//! what they would cost.

use std::fs;
use std::path::Path;
use std::process::Command;

use course_copy::Course;
use course_copy::archive::Contents;
use course_copy::release::SERVER;
use course_copy::text::text_of;
use course_protocol::Progress;
use lab_schema::stored;
use serde_json::json;

use crate::client::Laptop;
use crate::support::server::{ROSTER, Server, week1};
use crate::support::user::answer;
use crate::support::{CUDA_FILE, EXERCISE, RUST_FILE, eventually, origin};

fn instructors_copy() -> Course {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("instructor/warplab");
    let course = Course::open(&root)
        .expect("first run the ignored tests of `cargo test -p course --test term`");
    fs::create_dir_all(root.join("target/server")).unwrap();
    // It is there after an earlier run.
    let _ = std::os::unix::fs::symlink("../marking", root.join("target/server/marking"));
    let web = Path::new(SERVER).join("web");
    let is_source = |path: &str| (!path.starts_with("node_modules")).then_some(1 << 20);
    for (path, bytes) in Contents::read(&origin().root.join(&web), &is_source).unwrap().files {
        stored::write(&root.join(&web).join(path), &bytes).unwrap();
    }
    course
}

/// In Rust and in C++.
fn solutions(course: &Course) -> [String; 2] {
    let exercise = course.exercise(EXERCISE).unwrap();
    [exercise.solution_path(), exercise.cuda_solution_path()]
        .map(|path| text_of(&course.read(&path).unwrap()))
}

pub fn in_a_browser_and_a_terminal() {
    let course = instructors_copy();
    let rubric = week1("due = 2999-01-01\nlate_penalty = 10");
    let mut server =
        Server::real(&course.root, &rubric, ROSTER, &["--workers=1", "--backend=emulator"]);
    eventually("it has built the course", || {
        Some(server.nobody().get("/health").expect(200, ""))
            .filter(|health| health.contains("\"ok\""))
    });
    let [rust, cuda] = solutions(&course);
    let given = json!({ "address": server.address, "pincodes": server.pincodes, "rust": rust, "cuda": cuda });
    let mut chromium = Command::new("node");
    chromium
        .arg("tests/pages.mjs")
        .arg(given.to_string())
        .current_dir(origin().root.join(SERVER).join("web"));
    assert!(chromium.status().expect("this needs Node.js").success());

    // What the kernel prints is shown only for a case that fails.
    let laptop = Laptop::of(&server, "bo");
    let printing = cuda.replace(
        "    float sum",
        "    if (row + column == 0) printf(\"\\x1b[2Jby %s\\n\", \"me\");\n    float sum",
    );
    laptop.write(CUDA_FILE, printing.replace("sum +=", "sum -="));
    let said = laptop.expect("s tile --cuda", "", 1, "by me");
    assert!(said.contains("wrong-result") && !said.contains('\x1b'), "{said}");
    laptop.write(
        RUST_FILE,
        rust.replace(
            "    let mut sum",
            "    if row + column == 0 { gpu_printf!(\"by {}\\n\", 77); }\n    let mut sum",
        ),
    );
    let said = laptop.expect("s tile", "", 0, "passed, 6 of 6 points");
    assert!(!said.contains("by 77"), "{said}");

    nothing_is_in_reach_of_a_run(&server, &course);
    server.stop();
}

fn nothing_is_in_reach_of_a_run(server: &Server, course: &Course) {
    let cy = server.user("cy");
    let solution = course.exercise(EXERCISE).unwrap().solution_path();
    let secrets = [
        server.data.join("gradebook.sqlite"),
        course.root.join(&solution),
        Path::new("/course").join(solution),
    ];
    let program = format!(
        "fn main() {{
             println!(\"{{:?}}\", {secrets:?}.map(|path| std::fs::read(path).is_ok()));
             println!(\"connects: {{}}\", std::net::TcpStream::connect({:?}).is_ok());
         }}",
        &server.address["http://".len()..]
    );
    let ran = cy.done(
        &cy.post("/api/programs", &json!({ "key": "k", "language": "rust", "text": program }))
            .json(),
    );
    assert!(ran.results[0].report.contains("[false, false, false]\nconnects: false"), "{ran:?}");

    let including = format!("\nconst _: &str = include_str!({:?});", secrets[1]);
    let checked: Progress =
        cy.done(&cy.post("/api/runs", &answer(EXERCISE, RUST_FILE, &including)).json());
    let outcome = &checked.results[0];
    assert!(outcome.verdict == "does not compile" && outcome.findings[0].line == 2, "{outcome:?}");
}

pub fn through_slurm() {
    assert!(std::env::var_os("WARPLAB_TEST_CLUSTER").is_some(), "run this under `.ci/cluster`");
    let course = instructors_copy();
    fs::write(
        course.root.join("course.toml"),
        "format = 1\n[jobs]\nbackend = 'emulator'\npartition = 'teach'",
    )
    .unwrap();
    let mut server = Server::real(&course.root, &week1(""), ROSTER, &["--slurm=2"]);
    let ann = server.user("ann");
    let done = ann.done(&ann.submit(&solutions(&course)[0]));
    assert_eq!(done.total.unwrap(), "Your mark for week1: 6 of 9.", "{:?}", done.results);
    let page = ann.get(done.results[0].page.as_ref().unwrap()).expect(200, ".visible .entry");
    assert!(page.contains("BAR.SYNC"), "it has no SASS, which needs `cargo lab setup --cuda`");
    let log = server.log();
    assert!(
        log.contains("\"lane\":\"submissions\",\"worker\":\"node-1\"") && !log.contains("node-2"),
        "{log}"
    );

    let jobs = || {
        Command::new("squeue")
            .args(["--noheader", "--name=warplab-serve", "--states=running"])
            .output()
            .unwrap()
            .stdout
    };
    assert!(!jobs().is_empty());
    server.stop();
    assert!(jobs().is_empty(), "the server has left its job running");
}
