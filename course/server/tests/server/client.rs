//! `cargo lab join` and `cargo lab submit`, in a handout from the server.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread;

use course_copy::archive::Contents;
use lab_schema::progress::Progress;
use lab_schema::{Language, Status, stored};
use serde_json::json;

use crate::support::server::{PROGRAM, Server, week1, week2, write_small_course};
use crate::support::{CUDA_FILE, EXERCISE, RUST_FILE, origin, passing_second};

/// A stand-in for cargo, which would build the client again in each handout. Cargo builds only a package's own
/// programs for its tests, so the first call builds the others.
static CARGO: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = course_copy::cargo::command(&origin().root);
    assert!(
        cargo
            .args(["build", "--quiet", "--package=course", "--package=course-client"])
            .status()
            .unwrap()
            .success()
    );
    let (script, client) = (
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-for-client"),
        Path::new(PROGRAM).with_file_name("course-client"),
    );
    stored::write(
        &script,
        format!("#!/bin/sh\nfor last; do :; done\nexec {client:?} \"$last\"\n").as_bytes(),
    )
    .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    script
});

/// A student's copy of the course.
pub struct Laptop(PathBuf);

impl Laptop {
    /// It has the handout from the front page, and has joined.
    pub fn of(server: &Server, student: &str) -> Self {
        let (browser, home) = (server.browser(student), server.home.path().join(student));
        browser.get("/").expect(200, "href=\"/handout.tar.gz\"");
        stored::write(&home.join("handout.tar.gz"), &browser.get("/handout.tar.gz").bytes).unwrap();
        for (path, bytes) in
            Contents::read(&home.join("handout.tar.gz"), &|_| Some(1 << 30)).unwrap().files
        {
            stored::write(&home.join(path), &bytes).unwrap();
        }
        let laptop = Self(home.join("warplab"));
        laptop.expect(
            &format!("join {}/exercises", server.address),
            &server.pincodes[student],
            0,
            &format!("as {student}."),
        );
        laptop
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::write(self.0.join(path), text).unwrap();
    }

    /// The exercises that its own progress has as passed.
    fn passed(&self) -> Vec<String> {
        let entries = Progress::read(&self.0).unwrap().exercises.into_iter();
        entries.filter(|(_, one)| one.status == Some(Status::Passed)).map(|(key, _)| key).collect()
    }

    fn start(&self, arguments: &str) -> Child {
        let cargo = &*CARGO;
        let mut lab = Command::new(Path::new(PROGRAM).with_file_name("course"));
        lab.args(arguments.split(' ')).current_dir(&self.0).env("CARGO", cargo);
        lab.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Runs `cargo lab`, types a line, and returns all that it prints.
    #[track_caller]
    pub fn expect(&self, arguments: &str, typed: &str, status: i32, words: &str) -> String {
        let mut lab = self.start(arguments);
        // It may have ended without reading.
        let _ = writeln!(lab.stdin.take().unwrap(), "{typed}");
        let output = lab.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.code() == Some(status) && said.contains(words),
            "{}, without {words:?}:\n{said}",
            output.status
        );
        said
    }
}

pub fn joins_and_later_takes_in_new_labs() {
    let server = Server::usual();
    let (laptop, staff) = (Laptop::of(&server, "ann"), server.user("staff"));
    let saved = laptop.0.join(".warplab/server.json");
    assert_eq!(fs::metadata(&saved).unwrap().permissions().mode() & 0o777, 0o600);
    laptop.write(RUST_FILE, "my edit");
    laptop.expect("join --new-pincode", "WRONG-WRONG", 2, "That pincode is wrong");
    laptop.expect("serve --data here", "", 2, "in no handout");
    assert!(!laptop.0.join("lab0-setup").exists());

    staff.upload("/staff/assignment", week2("2020-01-01").as_bytes()).expect(303, "");
    laptop.expect("j", "", 0, "new lab   lab0-setup");
    assert_eq!(fs::read_to_string(laptop.0.join(RUST_FILE)).unwrap(), "my edit");

    let page = staff.form("/staff/pincode", &[("student", "ann")]).text();
    laptop.expect("s tile", "", 2, "`cargo lab join` asks for a new one");
    laptop.expect("join", &page.split("<pre tabindex=\"0\">").nth(1).unwrap()[..23], 0, "as ann.");
    fs::remove_file(saved).unwrap();
    laptop.expect("s tile", "", 2, "has joined no class server");
}

pub fn tries_again_when_a_connection_stays_silent() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let join = format!("join http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let [_silent, mut second] = [(); 2].map(|()| listener.accept().unwrap().0);
        BufReader::new(&second).lines().find(|line| line.as_ref().unwrap().is_empty());
        write!(second, "HTTP/1.0 200 OK\r\n\r\n{}", json!({ "name": "ann", "open_labs": [] }))
            .unwrap();
    });
    let home = tempfile::tempdir().unwrap();
    write_small_course(home.path());
    Laptop(home.path().to_owned()).expect(&join, "AAAAA", 0, "as ann.");
}

pub fn submits_in_both_languages_and_outlasts_a_lost_connection() {
    let mut server = Server::usual();
    let laptop = Laptop::of(&server, "ann");
    laptop.write(RUST_FILE, "// WRONG \x1b[2J\n");
    let said = laptop.expect("s tile", "", 1, "== lab2-tiled/tile-loop: failed, 0 of 6 points");
    assert!(!said.contains('\x1b'), "{said}");
    assert_eq!(laptop.passed(), [""; 0]);
    laptop.expect("submit tile --cuda", "", 2, "there is no lab2-tiled/src/basic.cu");
    laptop.write(CUDA_FILE, b"// Zo\xEB's\r\n");
    laptop.expect("submit tile --cuda", "", 0, "It printed // Zoë's\n");
    assert_eq!(laptop.passed(), [Language::Cuda.key(EXERCISE.to_owned())]);
    let digest = stored::digest_of_source(&fs::read(laptop.0.join(CUDA_FILE)).unwrap());
    let status = Progress::read(&laptop.0).unwrap().status(&laptop.passed()[0], Some(&digest));
    assert_eq!(status, Some(Status::Passed), "the file has not been edited since");

    // The server is away when the command starts, and is killed again while it marks.
    server.kill();
    server.switch("endless", true);
    laptop.write(RUST_FILE, "// ENDLESS");
    let mut lab = laptop.start("s tile");
    assert!(
        BufReader::new(lab.stderr.as_mut().unwrap())
            .lines()
            .any(|line| line.unwrap().contains("Trying again"))
    );
    server.start();
    let mut said = BufReader::new(lab.stdout.take().unwrap());
    assert!(said.by_ref().lines().any(|line| line.unwrap() == "It is running."));
    server.kill();
    server.switch("endless", false);
    server.start();
    let mut rest = String::new();
    said.read_to_string(&mut rest).unwrap();
    assert!(
        lab.wait().unwrap().success() && rest.ends_with("Your mark for week1: 6 of 9.\n"),
        "{rest}"
    );
    laptop.expect("s tile --no-wait", "", 0, "submission 3");
    assert_eq!(server.count("submissions"), 3);
    laptop.expect("list", "", 0, "passed");
    laptop.write(".warplab/progress.json", "damaged");
    laptop.expect("s tile", "", 0, "warning: your progress is unreadable");
    fs::remove_file(laptop.0.join(".warplab/progress.json")).unwrap();

    let due = format!("due = '{}'\nlate_penalty = 10", passing_second());
    server.user("staff").upload("/staff/assignment", week1(&due).as_bytes()).expect(303, "");
    laptop.write(RUST_FILE, "// Late.");
    laptop.expect("s tile", "", 2, "Add `--late`");
    laptop.expect("s tile --late", "", 0, "5.4 of 9");
}
