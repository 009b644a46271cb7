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
        ("--exercise no-guard bench", "needs a GPU"),
    ] {
        let (status, _, errors) = run(arguments);
        assert!(status == 2 && errors.contains(cause), "{arguments}: {status}, {errors}");
    }
}
