//! `new`, `run FILE` and `watch FILE`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::{fs, thread};

use serde_json::Value;

use crate::support::{Folder, finish, origin};

const MOODS: &str = "course/tests/playground/programs/moods.rs";
const KERNELS: &str = "course/tests/playground/programs/kernels.rs";
const TILES: &str = "course/tests/playground/programs/tiles.rs";

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
    json: Value,
    page: String,
}

fn run(file: &str, options: &[&str]) -> Ran {
    let scratch = tempfile::tempdir().unwrap();
    let (json, page) = (scratch.path().join("r.json"), scratch.path().join("r.html"));
    let mut command = origin().command("run");
    command.arg(file).arg("--json-file").arg(&json).arg("--report").arg(&page);
    let output = command.args(options).output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
        json: fs::read(json).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap()),
        page: fs::read_to_string(page).unwrap_or_default(),
    }
}

impl Ran {
    /// Our status, the program's, and the kind, file and line of each finding.
    fn summary(&self) -> String {
        let findings =
            self.json["findings"].as_array().unwrap_or_else(|| panic!("{}", self.stderr));
        let place = |found: &Value| {
            let text = |field: &str| found[field].as_str().unwrap().to_owned();
            format!(", {} at {}:{}", text("kind"), text("file"), found["line"])
        };
        format!(
            "{} {}{}",
            self.status,
            self.json["exit"],
            findings.iter().map(place).collect::<String>()
        )
    }
}

#[test]
fn a_sound_program_keeps_its_output_and_its_status_and_gets_counters() {
    let ran = run(MOODS, &["--seed", "5", "--", "seven"]);
    assert_eq!((ran.summary().as_str(), ran.stdout.as_str()), ("7 7", "kernel\nhost\n"));
    assert_eq!([&ran.json["format"], &ran.json["seed"]], [1, 5]);
    assert_eq!(ran.json["counters"]["global_store_sectors"], 32);
    assert!(ran.stderr.contains("takes 32 sectors a request"), "{}", ran.stderr);
    assert!(ran.page.contains("y[thread_idx().x * stride] = 1;") && ran.page.contains("<svg"));
}

#[test]
fn a_finding_gives_1_and_outlives_a_crash() {
    let ran = run(MOODS, &["--", "race"]);
    assert_eq!(ran.summary(), format!("1 0, data-race at {KERNELS}:5"));
    assert!(
        ran.stderr.contains("y[thread_idx().x * stride] = 1;") && ran.page.contains("data-race")
    );

    let crashed = run(MOODS, &["--", "crash"]);
    assert_eq!((crashed.status, &crashed.json["findings"]), (1, &ran.json["findings"]));
    assert_ne!(crashed.json["exit"], 0);
}

#[test]
fn an_endless_kernel_is_a_timeout_at_its_line() {
    let ran = run(MOODS, &["--max-steps", "1e6", "--", "endless"]);
    assert_eq!(ran.summary(), format!("1 1, timeout at {KERNELS}:13"));
}

#[test]
fn a_call_that_the_emulator_lacks_gives_2_and_no_finding() {
    let ran = run(MOODS, &["--", "unsupported"]);
    assert_eq!(ran.summary(), "2 1");
    assert!(ran.json["error"].as_str().unwrap().contains("cuModuleLoadDataEx"));
}

#[test]
fn a_host_line_is_found_outside_the_course_however_the_file_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("my file-2.rs");
    // As an editor on Windows may save it.
    fs::write(&file, format!("\u{FEFF}{}", origin().read(MOODS).replace('\n', "\r\n"))).unwrap();
    fs::write(scratch.path().join("kernels.rs"), origin().read(KERNELS)).unwrap();
    let absolute = file.to_str().unwrap().to_owned();
    let relative = "../".repeat(origin().0.components().count() - 1) + &absolute[1..];
    for name in [absolute, relative] {
        let ran = run(&name, &["--", "streams"]);
        let remark = &ran.json["remarks"][0];
        assert_eq!(
            (remark["file"].as_str(), remark["line"].as_u64()),
            (Some(&*name), Some(23)),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn files_of_one_name_run_at_once() {
    let scratch = tempfile::tempdir().unwrap();
    thread::scope(|scope| {
        for base in ["3000", "4000"] {
            let folder = Folder(scratch.path().join(base));
            folder.write("same.rs", origin().read(TILES).replace("2000", base));
            folder.write("half_written.rs", "fn main( {");
            scope.spawn(move || {
                let ran = run(folder.0.join("same.rs").to_str().unwrap(), &[]);
                assert_eq!(
                    ran.stdout,
                    format!("the last is {}233\n", &base[..1]),
                    "{}",
                    ran.stderr
                );
            });
        }
    });
}

#[test]
fn scattered_fields_get_advice_on_their_layout() {
    let ran = run("course/tests/playground/programs/stores.rs", &[]);
    assert!(ran.status == 0 && ran.stderr.contains("a buffer of its own"), "{}", ran.stderr);
}

#[test]
fn bad_input_is_named_and_nothing_is_overwritten() {
    let scratch = tempfile::tempdir().unwrap();
    let wrong = scratch.path().join("wrong.rs").to_str().unwrap().to_owned();
    let text = "fn main() {\n    let x: u8 = true;\n}\n";
    fs::write(&wrong, text).unwrap();
    for (file, cause) in [
        ("absent.rs", "there is no file absent.rs".to_owned()),
        (KERNELS, "has no `main` function".to_owned()),
        (&wrong, format!("{wrong}:2:17")),
    ] {
        let ran = run(file, &[]);
        assert!(ran.status == 2 && ran.stderr.contains(&cause), "{}", ran.stderr);
        assert!(ran.page.is_empty() && ran.json["exit"].is_null());
        assert_eq!(ran.json["error"].is_string(), file != "absent.rs");
    }
    let (status, said) = finish(origin().command("run").args([&wrong, "--report", &wrong]));
    assert!(status == 2 && said.contains("holds source code"), "{said}");
    assert_eq!(fs::read_to_string(&wrong).unwrap(), text);
}

#[test]
fn new_writes_a_program_once_and_updates_and_handouts_leave_it_alone() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = origin().hand_out(&scratch.path().join("instructor"), "--with-solutions");
    instructor.write("playground/mine.rs", "// The instructor's.");
    let hand_out = |name: &str| instructor.hand_out(&scratch.path().join(name), "--with-solutions");
    let student = hand_out("student");
    assert!(!student.0.join("playground").exists());
    // Every version of `update` touches only the paths that a manifest lists.
    assert!(!student.read(".course/manifest.json").contains("\"playground/"));

    student.lab("new mine");
    let ran = run(student.0.join("playground/mine.rs").to_str().unwrap(), &[]);
    assert_eq!(
        (ran.summary().as_str(), ran.stdout.as_str()),
        ("0 0", "y starts with [63.0, 62.0, 61.0, 60.0]\n")
    );
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

    student.write("playground/mine.rs", "// Edited.");
    for (name, cause) in
        [("mine", "exists already"), ("mine.rs", "exists already"), ("../x", "cannot name")]
    {
        let (status, said) = student.try_lab(&format!("new {name}"));
        assert!(status == 2 && said.contains(cause), "{said}");
    }
    assert_eq!(finish(student.command("update").arg(hand_out("later").0)).0, 0);
    assert_eq!(student.read("playground/mine.rs"), "// Edited.");
}

#[test]
fn new_writes_a_program_in_cpp_and_run_takes_it() {
    let scratch = tempfile::tempdir().unwrap();
    let student = origin().hand_out(&scratch.path().join("student"), "--labs lab0-setup");
    student.lab("new mine --cuda");
    let (status, said) = student.try_lab("new mine.cu");
    assert!(status == 2 && said.contains("exists already"), "{said}");
    if !cfg!(target_os = "linux") || warplab_system::toolkit::nvcc().is_none() {
        return eprintln!("skipped: there is no nvcc");
    }
    let ran = run(student.0.join("playground/mine.cu").to_str().unwrap(), &["-DUNUSED"]);
    assert_eq!(
        (ran.summary().as_str(), ran.stdout.as_str()),
        ("0 0", "y starts with 63, 62, 61, 60\n")
    );
}

#[test]
fn the_prefixes_of_next_still_name_it() {
    for prefix in ["n", "ne", "nex"] {
        assert!(origin().lab(&format!("{prefix} --help")).contains("cargo lab next"));
    }
}

#[test]
fn watch_runs_a_file_again_when_one_of_its_modules_is_saved() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = Folder(scratch.path().to_owned());
    folder.write("main.rs", "mod word;\nfn main() { println!(\"{}\", word::WORD); }");
    folder.write("word.rs", "pub const WORD: u8 = ;");
    let mut command = origin().command("watch");
    command.arg(folder.0.join("main.rs")).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut watch = command.spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut next_run =
        || -> String { lines.by_ref().take_while(|line| !line.starts_with("Watching")).collect() };
    let first = next_run();
    folder.write("word.rs", "pub const WORD: u8 = 42;");
    let second = next_run();
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!([first, second], ["", "42"]);
}
