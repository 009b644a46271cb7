//! The contract of a lab's command line, on the programs of this package.

use std::process::Command;

use serde_json::Value;

/// The exit status, standard output and standard error.
fn run(arguments: &str) -> (i32, String, String) {
    let mut lab = Command::new(env!("CARGO_BIN_EXE_selftest"));
    let output = lab
        .args(arguments.split(' '))
        .env("WARPLAB_BACKEND", "emulator")
        .current_dir(std::env::temp_dir())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn json(arguments: &str) -> (i32, Value) {
    let (status, output, _) = run(&format!("--json {arguments}"));
    (status, serde_json::from_str(&output).unwrap())
}

#[test]
fn a_failure_is_one_json_object_although_the_code_prints() {
    let (status, report) = json("--exercise panic-before-barrier");
    assert_eq!((status, &report["format"], &report["lab"]), (1, &1.into(), &"selftest".into()));
    assert_eq!((&report["code"], &report["backend"]), (&"exercise".into(), &"emulator".into()));
    let (exercise, finding) = (&report["exercises"][0], &report["exercises"][0]["findings"][0]);
    assert_eq!((&exercise["status"], &exercise["level"]), (&"failed".into(), &"basic".into()));
    assert_eq!((&finding["kind"], &finding["line"]), (&"panic".into(), &13.into()));
    assert_eq!(finding["file"], "selftest/src/mistakes/panic_before_barrier.rs");
}

#[test]
fn a_replay_command_gives_the_same_findings() {
    let (_, first) = json("--exercise no-barrier-after-use --seed 7 --size 40x33x70");
    let (_, arguments) =
        first["exercises"][0]["replay"].as_str().unwrap().split_once(" -- ").unwrap();
    assert!(arguments.contains("--size 1x1x17"), "{arguments}");
    assert_eq!(json(arguments).1["exercises"][0]["findings"], first["exercises"][0]["findings"]);
}

#[test]
fn given_sizes_replace_the_generated_ones() {
    let (status, report) = json("--exercise no-guard --size 64 --size 2^7 --strict");
    let exercise = &report["exercises"][0];
    assert_eq!((status, &exercise["status"], &exercise["cases"]), (0, &"passed".into(), &2.into()));
    assert_eq!(exercise["counters"]["global_loads"], 128);
}

#[test]
fn bad_usage_exits_with_2_and_names_the_cause() {
    for (arguments, cause) in [
        ("--exercise nothing", "no exercise `nothing`"),
        ("--exercise no-guard --size 3x4", "has 2 parts"),
        ("--exercise no-guard --size ten", "not a whole number"),
        ("--exercise lockstep-warp --size 65", "at most 64"),
        ("--exercise axes-swapped --size 3000 --max-memory 100", "--max-steps"),
        ("--exercise axes-swapped --size 2^40", "--max-memory"),
        ("--exercise no-guard --report missing/report.html", "there is no folder"),
        ("--exercise no-guard --backend gpu --device 99", "cannot use a GPU"),
        ("--exercise no-guard --size 4 --output y.npy", "needs `--input`"),
        ("--exercise no-guard --print", "choose it with `--size`"),
        ("--exercise no-guard --backend gpu --device 99 bench", "cannot use a GPU"),
        ("--exercise no-guard --checklist bench", "go with the default command"),
        ("--exercise no-guard --cuda missing.cu", "cannot read missing.cu"),
    ] {
        let (status, _, errors) = run(arguments);
        assert!(status == 2 && errors.contains(cause), "{arguments}: {status}, {errors}");
    }
}

#[test]
fn a_refusal_replaces_an_earlier_report() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.json");
    for (exercise, is_refused) in [("printing", false), ("nothing", true)] {
        run(&format!("--exercise {exercise} --json-file {}", path.display()));
        let report: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(report["error"].is_string(), is_refused);
    }
}

#[test]
fn the_prints_of_the_chosen_case_can_be_seen_whether_it_passes_or_is_shrunk() {
    for (arguments, heading) in [
        ("--exercise printing --size 1", "Printed at threads = 1"),
        ("--exercise panic-before-barrier --size 40", "Printed at N = 40"),
    ] {
        let with_option = format!("{arguments} --print");
        assert!(run(arguments).1.contains("Add `--print`"), "{arguments}");
        let printed = |arguments| json(arguments).1["exercises"][0]["printed"].take();
        let own = printed(&with_option);
        assert_ne!(own, printed(arguments));

        let text = run(&with_option).1;
        let (_, shown) = text.split_once(heading).unwrap_or_else(|| panic!("{text}"));
        assert!(own.as_str().unwrap().lines().all(|line| shown.contains(line)), "{text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_onto_a_full_disk_is_an_error() {
    for format in [&["--json"][..], &[]] {
        let output = Command::new(env!("CARGO_BIN_EXE_selftest"))
            .args(["--backend", "emulator", "--exercise", "printing"])
            .args(format)
            .stdout(std::fs::File::create("/dev/full").unwrap())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output")
        );
    }
}

/// The report of a run whose workers are started by these words.
#[cfg(unix)]
fn with_worker(words: &[&str], arguments: &[&str]) -> Value {
    let output = Command::new(env!("CARGO_BIN_EXE_selftest"))
        .args(["--json", "--backend", "emulator"])
        .args(arguments)
        .env("WARPLAB_WORKER_COMMAND", serde_json::json!(words).to_string())
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[cfg(unix)]
#[test]
fn a_worker_that_never_starts_is_no_fault_of_the_code() {
    for (words, cause) in [
        (&["/missing"][..], "could not start"),
        (&["sh", "-c", "echo no namespace >&2; exit 1"], "(exit status: 1)\nno namespace"),
        (&["sh", "-c", "cat >/dev/null; :"], "(it stayed silent)"),
    ] {
        let report = with_worker(words, &["--exercise", "printing", "--timeout", "1"]);
        assert_eq!(report["needs"], "resources");
        assert!(report["error"].as_str().unwrap().contains(cause), "{report}");
    }
}

#[cfg(unix)]
#[test]
fn a_compiler_that_the_system_ends_is_no_fault_of_the_code() {
    // The worker gets no order, so it starts and then waits until its input ends.
    let script = r#"sleep 1 | "$0"; kill -9 $$"#;
    let source = tempfile::Builder::new().suffix(".cu").tempfile().unwrap();
    let report = with_worker(
        &["sh", "-c", script, env!("CARGO_BIN_EXE_selftest")],
        &["--exercise", "no-guard", "--cuda", source.path().to_str().unwrap()],
    );
    assert_eq!(report["needs"], "resources", "{report}");
    assert!(report["error"].as_str().unwrap().contains("ended the compiler"), "{report}");
}

#[cfg(unix)]
#[test]
fn a_worker_gets_no_order_before_it_has_started() {
    // A long order would block the runner, if the worker were stuck and read nothing.
    let script = "read -t 1 -n 1 || echo nothing came; exit 1";
    let report = with_worker(&["bash", "-c", script], &["--exercise", "printing"]);
    assert!(report["error"].as_str().unwrap().contains("nothing came"), "{report}");
}

#[test]
fn cuda_needs_one_exercise_and_a_short_text_file() {
    let folder = tempfile::tempdir().unwrap();
    for (bytes, exercise, cause) in [
        (&b"// Fine."[..], "", "is for one exercise"),
        (b"\xFF\xFE/\0/\0", " --exercise no-guard", "save it as UTF-8"),
        (&[b' '; 300_000], " --exercise no-guard", "more than 256 KiB"),
    ] {
        let path = folder.path().join("kernel.cu");
        std::fs::write(&path, bytes).unwrap();
        let (status, _, errors) = run(&format!("--cuda {}{exercise}", path.display()));
        assert!(status == 2 && errors.contains(cause), "{cause}: {status}, {errors}");
    }
}

#[test]
fn the_checklist_has_eleven_lines_and_waits_for_right_code() {
    let checklist = &json("--exercise streams_in_order --checklist").1["exercises"][0]["checklist"];
    let lines = checklist["lines"].as_array().unwrap();
    let met = lines.iter().filter(|line| line["state"] == "met").count();
    assert_eq!(
        (lines.len(), &checklist["out_of"], &checklist["score"]),
        (11, &11.into(), &met.into())
    );
    assert!(run("--exercise no-guard --checklist").1.contains("once the code is right"));
}
