//! Runs the lab's own commands, as a student would.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

fn run_in(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lab0-setup"));
    command.current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

fn text_in(folder: &Path, arguments: &str) -> String {
    let output = run_in(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn text(arguments: &str) -> String {
    text_in(Path::new("."), arguments)
}

fn report(arguments: &str) -> Value {
    serde_json::from_str(&text(&format!("{arguments} --json"))).unwrap()
}

fn assert_refused(folder: &Path, arguments: &str, cause: &str) {
    let output = run_in(folder, arguments);
    let error = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{arguments}: {error}");
    assert!(error.contains(cause), "{arguments}: {error}");
}

fn greetings(arguments: &str) -> Vec<String> {
    serde_json::from_value(report(&format!("hello {arguments}"))["lines"].take()).unwrap()
}

#[test]
fn query_lists_each_gpu_and_then_the_emulator() {
    let report = report("query");
    let (emulator, gpus) = report["devices"].as_array().unwrap().split_last().unwrap();
    assert_eq!((&emulator["is_emulator"], &emulator["generation"]), (&json!(true), &Value::Null));
    assert!(report["backend"] == "emulator" || !gpus.is_empty());
    for (ordinal, gpu) in gpus.iter().enumerate() {
        assert_eq!((&gpu["ordinal"], &gpu["warp_size"]), (&json!(ordinal), &json!(32)));
        assert!(gpu["generation"].is_string() && gpu["l2_bytes"].as_u64() > Some(0));
    }
}

#[test]
fn the_emulator_does_not_pass_for_a_card() {
    let text = text("query --backend emulator");
    for part in ["(not a GPU)", "9.0 (emulated on the CPU)", "not emulated", "Pascal", "Blackwell"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn each_thread_says_where_it_is_once() {
    let lines = greetings("--grid 2x3 --block 8x5");
    assert_eq!((lines.len(), lines.iter().collect::<BTreeSet<_>>().len()), (240, 240));
    for place in ["thread (7, 3, 0)  warp 0", "thread (0, 4, 0)  warp 1"] {
        assert!(lines.contains(&format!("launch 0  block (1, 2, 0)  {place}")));
    }
}

#[test]
fn no_line_of_the_largest_launch_is_lost() {
    assert_eq!(greetings("--grid 8 --block 1024").len(), 8192);
}

#[test]
fn the_seed_orders_blocks_and_warps_but_not_launches() {
    let emulated =
        |shape: &str, seed| greetings(&format!("{shape} --backend emulator --seed {seed}"));
    for shape in ["--grid 2 --block 8", "--grid 1 --block 64"] {
        let first_lines: BTreeSet<_> =
            (1..=12).map(|seed| emulated(shape, seed).remove(0)).collect();
        assert_eq!(first_lines.len(), 2, "{shape}");
        assert_eq!(emulated(shape, 5), emulated(shape, 5));
    }
    for seed in 1..=4 {
        assert!(emulated("--launches 3", seed).is_sorted_by_key(|line| line[..8].to_owned()));
    }
}

#[test]
fn a_bad_shape_is_refused_with_its_cause() {
    for (shape, cause) in [
        ("--block 33x32", "at most 1024 threads"),
        ("--block 1x1x65", "z is at most 64"),
        ("--grid 0", "at least 1"),
        ("--grid 1x1x1x1", "XxYxZ"),
        ("--grid two", "not a whole number"),
        ("--grid 2^63x2^63", "8192 lines"),
    ] {
        assert_refused(Path::new("."), &format!("hello {shape}"), cause);
    }
}

/// A folder with `times.json`. Each row is a length and three made-up times.
fn folder_with_times(rows: &[(usize, [f64; 3])]) -> tempfile::TempDir {
    let rows = rows.iter().map(|(elements, [cpu, gpu, both])| {
        json!({ "elements": elements, "cpu_ms": cpu, "gpu_ms": gpu, "gpu_with_transfers_ms": both })
    });
    let times =
        json!({ "gpu": "<made-up GPU>", "cpu": "made-up CPU", "rows": rows.collect::<Value>() });
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("times.json"), times.to_string()).unwrap();
    folder
}

#[test]
fn the_crossover_is_where_the_gpu_takes_the_lead_for_good() {
    let folder = folder_with_times(&[
        (10, [2.0, 1.0, 9.0]),
        (1000, [1.0, 10.0, 20.0]),
        (100_000, [100.0, 10.0, 200.0]),
    ]);
    let table = text_in(folder.path(), "crossover --from times.json --plot times.svg");
    for part in ["<made-up GPU> and made-up CPU", "between 1K and 100K", "transfers: still behind"]
    {
        assert!(table.contains(part), "{table}");
    }
    let plot = fs::read_to_string(folder.path().join("times.svg")).unwrap();
    for part in ["&lt;made-up GPU&gt;", "crossover near 10K", "GPU with transfers"] {
        assert!(plot.contains(part), "{part}");
    }

    let folder = folder_with_times(&[(1000, [2.0, 1.0, 3.0])]);
    let report = text_in(folder.path(), "crossover --from times.json --plot times.svg --json");
    let expected =
        json!({ "gpu": { "faster": "always" }, "gpu_with_transfers": { "faster": "never" } });
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap()["crossovers"], expected);
}

#[test]
fn without_a_gpu_the_times_are_the_shipped_ones() {
    let shipped: Value = serde_json::from_str(include_str!("../data/crossover.json")).unwrap();
    let report = report("crossover --backend emulator");
    assert_eq!(
        (&report["source"], &report["measurements"]["gpu"]),
        (&json!("shipped"), &shipped["gpu"])
    );
    let label = shipped["gpu"].as_str().unwrap_or("ships no times");
    assert!(text("crossover --backend emulator").contains(label));
}

#[test]
fn a_refusal_names_its_cause_and_leaves_files_whole() {
    let folder = folder_with_times(&[(1000, [1.0, 0.0, 1.0])]);
    for name in ["kept.svg", "kept.json"] {
        fs::write(folder.path().join(name), "kept").unwrap();
    }
    for (arguments, cause) in [
        ("--save kept.json", "needs a GPU"),
        ("--size 1000", "needs a GPU"),
        ("--from times.json --plot kept.svg", "a time is 0.0 ms"),
        ("--from kept.json --plot kept.svg", "not what `--save` writes"),
        ("--from missing.json", "cannot read missing.json"),
        ("--plot kept.json", "must end in .svg"),
        ("--plot missing/plot.svg", "no folder missing"),
    ] {
        assert_refused(folder.path(), &format!("crossover --backend emulator {arguments}"), cause);
    }
    for name in ["kept.svg", "kept.json"] {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), "kept");
    }
}
