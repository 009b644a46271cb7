//! Each level rejects the approaches that its manual says it does.

use anyhow::Result;
use common::harness::Test;
use serde_json::Value;

use crate::lab::verdict;

pub fn tests() -> Vec<Test> {
    let misses = |exercise: &'static str, targets: &'static [&str]| {
        Test::new(format!("{exercise}_is_slow"), move || is_slow(exercise, targets).map(drop))
    };
    vec![
        misses("one-thread", &["lanes at work in each load request"]),
        misses("sums-in-c", &["stores per element of C"]),
        misses("one-block", &["threads per element of C", "bytes copied per byte of A, B and C"]),
        misses("on-the-host", &["bytes that the code copies to the host"]),
        Test::new("the_basic_solution_fails_on_ragged_sizes", basic_fails_on_ragged_sizes),
        Test::new(
            "no_block_shape_rescues_the_plain_kernel",
            no_block_shape_rescues_the_plain_kernel,
        ),
        Test::new("c_must_not_be_read_when_beta_is_zero", c_must_not_be_read),
        Test::new("a_failure_names_its_variant_and_replays", a_failure_replays),
        Test::new("the_solutions_take_more_rows_than_a_grid_has", tall_matrices_pass),
    ]
}

/// The verdict on an exercise that must be right, and miss just these targets.
fn is_slow(exercise: &str, targets: &[&str]) -> Result<Value> {
    let verdict = verdict(&format!("--exercise {exercise}"))?;
    assert_eq!(verdict["status"], "slow", "{verdict:#}");
    let missed = verdict["goal"].as_array().unwrap().iter().filter(|target| target["met"] == false);
    assert_eq!(missed.filter_map(|target| target["name"].as_str()).collect::<Vec<_>>(), targets);
    Ok(verdict)
}

fn basic_fails_on_ragged_sizes() -> Result<()> {
    let verdict = verdict("--exercise whole-blocks")?;
    assert_eq!(verdict["status"], "failed");
    assert_eq!(verdict["size"], "1x1x1");
    Ok(())
}

fn no_block_shape_rescues_the_plain_kernel() -> Result<()> {
    for exercise in ["plain-4", "plain-16", "plain-32"] {
        let verdict = is_slow(exercise, &["sectors of global memory per multiply-add"])?;
        // The counters that are shown are those of the variant that missed the goal.
        assert_eq!(verdict["goal"][0]["variant"], "NT,alpha=2,beta=-3");
        assert_eq!(verdict["variant"], verdict["goal"][0]["variant"]);
    }
    Ok(())
}

fn c_must_not_be_read() -> Result<()> {
    let verdict = verdict("--exercise reads-c")?;
    assert_eq!(verdict["findings"][0]["kind"], "uninitialized-read", "{verdict:#}");
    assert_eq!(verdict["variant"], "NN,alpha=1,beta=0");
    Ok(())
}

fn a_failure_replays() -> Result<()> {
    let first = verdict("--exercise forgetful")?;
    assert_eq!(first["findings"][0]["kind"], "wrong-result", "{first:#}");
    let notes = first["findings"][0]["notes"].to_string();
    assert!(notes.contains("α = 2, β = -3, A is not transposed"), "{notes}");
    assert!(notes.contains("B is transposed"), "{notes}");

    let (_, arguments) = first["replay"].as_str().unwrap().split_once(" -- ").unwrap();
    let again = verdict(arguments)?;
    assert_eq!(again["findings"], first["findings"]);
    assert_eq!(again["cases"], 0, "the replayed case comes first");
    Ok(())
}

fn tall_matrices_pass() -> Result<()> {
    for exercise in ["intermediate", "advanced"] {
        let rows = 65_535 * 16 + 1;
        let verdict = verdict(&format!("--exercise {exercise} --size {rows}x1x1"))?;
        assert_eq!(verdict["status"], "passed", "{verdict:#}");
    }
    Ok(())
}
