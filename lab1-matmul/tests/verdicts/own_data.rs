//! `--input` and `--output`, from the command line to the saved file.

use std::fs;

use anyhow::Result;
use common::harness::Test;
use common::npy::{self, Array};
use tempfile::TempDir;

use crate::lab::run_in;

const EARLIER: &str = "an earlier result";

pub fn tests() -> Vec<Test> {
    vec![
        Test::new("the_answer_for_own_data_is_saved", the_answer_is_saved),
        Test::new("bad_input_is_named_and_loses_nothing", bad_input_loses_nothing),
        Test::new("a_wrong_answer_is_not_saved", a_wrong_answer_is_not_saved),
    ]
}

/// A folder of inputs, with an earlier `out.npy`.
fn folder() -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let arrays: [(&str, &[usize], &[f32]); 8] = [
        ("a", &[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ("b", &[3, 2], &[1.0, 0.0, -1.0, 2.0, 3.0, 1.0]),
        ("c", &[2, 2], &[10.0, 20.0, 30.0, 40.0]),
        ("vector", &[3], &[1.0; 3]),
        ("nan", &[3, 1], &[1.0, f32::NAN, 1.0]),
        ("huge", &[3, 1], &[1e38, -1e38, 0.0]),
        ("wide", &[1, 2], &[2f32.powi(100), 2f32.powi(-100)]),
        ("tall", &[2, 1], &[2f32.powi(-100), 2f32.powi(100)]),
    ];
    for (name, shape, values) in arrays {
        fs::write(folder.path().join(format!("{name}.npy")), npy::encode(shape, values))?;
    }
    fs::write(folder.path().join("out.npy"), EARLIER)?;
    Ok(folder)
}

fn arguments(exercise: &str, inputs: &[&str]) -> String {
    let inputs: String = inputs.iter().map(|name| format!(" --input {name}.npy")).collect();
    format!("--exercise {exercise}{inputs} --output out.npy")
}

fn the_answer_is_saved() -> Result<()> {
    let folder = folder()?;
    let runs: [(&str, &[&str], &[f32]); 4] = [
        ("intermediate", &["a", "b"], &[8.0, 7.0, 17.0, 16.0]),
        ("advanced", &["a", "b"], &[8.0, 7.0, 17.0, 16.0]),
        ("advanced --variant TT,alpha=2,beta=0.5", &["a", "b", "c"], &[21.0, 24.0, 49.0, 52.0]),
        // Their largest elements would overflow together, but they never meet.
        ("intermediate", &["wide", "tall"], &[2.0]),
    ];
    for (exercise, inputs, expected) in runs {
        let (status, report) = run_in(folder.path(), &arguments(exercise, inputs))?;
        assert_eq!(status, 0, "{report:#}");
        let expected = Array { shape: vec![expected.len().isqrt(); 2], values: expected.into() };
        assert_eq!(npy::read(&folder.path().join("out.npy"))?, expected);
    }
    Ok(())
}

fn bad_input_loses_nothing() -> Result<()> {
    let folder = folder()?;
    let runs: [(&str, &[&str], &str); 13] = [
        ("intermediate", &["a"], "two inputs"),
        ("intermediate", &["a", "absent"], "cannot read absent.npy"),
        ("intermediate", &["a", "c"], "a.npy is 2×3 and c.npy is 2×2"),
        ("intermediate", &["a", "vector"], "vector.npy has the shape [3]"),
        ("intermediate", &["a", "nan"], "nan.npy: element [1, 0]: it is NaN"),
        ("intermediate", &["a", "huge"], "element [1, 0] of the result could overflow"),
        ("intermediate --max-steps 1", &["a", "nan"], "--max-steps"),
        ("intermediate --variant NT", &["a", "b"], "takes no `--variant`"),
        ("basic", &["a", "b"], "multiple of 16"),
        ("advanced --variant beta=1", &["a", "b"], "needs C too"),
        ("advanced", &["a", "b", "c"], "would be ignored"),
        ("advanced --variant beta=1", &["a", "b", "a"], "but the product is 2×2"),
        ("advanced --variant beta=1e37", &["a", "b", "c"], "could overflow"),
    ];
    for (exercise, inputs, cause) in runs {
        let (status, report) = run_in(folder.path(), &arguments(exercise, inputs))?;
        assert_eq!(status, 2, "{report:#}");
        assert!(report["error"].as_str().unwrap().contains(cause), "{report:#}");
        assert_eq!(fs::read_to_string(folder.path().join("out.npy"))?, EARLIER);
    }
    Ok(())
}

fn a_wrong_answer_is_not_saved() -> Result<()> {
    let folder = folder()?;
    let arguments = arguments("forgetful --variant NT,beta=1", &["a", "b", "c"]);
    let (status, report) = run_in(folder.path(), &arguments)?;
    assert_eq!(status, 1, "{report:#}");
    assert_eq!(report["exercises"][0]["findings"][0]["kind"], "wrong-result");
    assert_eq!(fs::read_to_string(folder.path().join("out.npy"))?, EARLIER);
    Ok(())
}
