//! The command line, from `--input` to the saved file, and from a failure to its replay.

use std::fs;

use anyhow::Result;
use common::Lab;
use common::harness::{Test, run_as_lab};
use common::npy::{self, Array};
use tempfile::TempDir;
use warplab::emulator::Kind;

const EARLIER: &str = "an earlier result";

pub fn all(_: &'static Lab) -> Vec<Test> {
    vec![
        Test::new("the_answer_for_own_data_is_saved", the_answer_is_saved),
        Test::new("bad_input_is_named_and_loses_nothing", bad_input_loses_nothing),
        Test::new("a_wrong_answer_is_not_saved", a_wrong_answer_is_not_saved),
        Test::new("a_failure_replays", a_failure_replays),
        Test::new("no_output_takes_the_name_of_another_format", other_formats_are_refused),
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
        ("any-size", &["a", "b"], &[8.0, 7.0, 17.0, 16.0]),
        ("gemm", &["a", "b"], &[8.0, 7.0, 17.0, 16.0]),
        ("gemm --variant TT,alpha=2,beta=0.5", &["a", "b", "c"], &[21.0, 24.0, 49.0, 52.0]),
        // Their largest elements would overflow together, but they never meet.
        ("any-size", &["wide", "tall"], &[2.0]),
    ];
    for (exercise, inputs, expected) in runs {
        let (status, report) = run_as_lab(folder.path(), &arguments(exercise, inputs))?;
        assert_eq!(status, 0, "{report:?}");
        let expected = Array { shape: vec![expected.len().isqrt(); 2], values: expected.into() };
        assert_eq!(npy::read(&folder.path().join("out.npy"))?, expected);
    }
    Ok(())
}

fn bad_input_loses_nothing() -> Result<()> {
    let folder = folder()?;
    let runs: [(&str, &[&str], &str); 13] = [
        ("any-size", &["a"], "two inputs"),
        ("any-size", &["a", "absent"], "cannot read absent.npy"),
        ("any-size", &["a", "c"], "a.npy is 2×3 and c.npy is 2×2"),
        ("any-size", &["a", "vector"], "vector.npy has the shape [3]"),
        ("any-size", &["a", "nan"], "nan.npy: element [1, 0]: it is NaN"),
        ("any-size", &["a", "huge"], "element [1, 0] of the result could overflow"),
        ("any-size --max-steps 1", &["a", "nan"], "--max-steps"),
        ("any-size --variant NT", &["a", "b"], "takes no `--variant`"),
        ("one-output", &["a", "b"], "multiple of 16"),
        ("gemm --variant beta=1", &["a", "b"], "needs C too"),
        ("gemm", &["a", "b", "c"], "would be ignored"),
        ("gemm --variant beta=1", &["a", "b", "a"], "but the product is 2×2"),
        ("gemm --variant beta=1e37", &["a", "b", "c"], "could overflow"),
    ];
    for (exercise, inputs, cause) in runs {
        let (status, report) = run_as_lab(folder.path(), &arguments(exercise, inputs))?;
        assert_eq!(status, 2, "{report:?}");
        assert!(report.is_err_and(|error| error.to_string().contains(cause)), "{cause}");
        assert_eq!(fs::read_to_string(folder.path().join("out.npy"))?, EARLIER);
    }
    Ok(())
}

fn a_wrong_answer_is_not_saved() -> Result<()> {
    let folder = folder()?;
    let arguments = arguments("gemm::forgetful --variant NT,beta=1", &["a", "b", "c"]);
    let (status, report) = run_as_lab(folder.path(), &arguments)?;
    assert_eq!(status, 1, "{report:?}");
    assert_eq!(report?.only()?.findings[0].kind, Kind::WrongResult);
    assert_eq!(fs::read_to_string(folder.path().join("out.npy"))?, EARLIER);
    Ok(())
}

fn a_failure_replays() -> Result<()> {
    let verdict = |arguments| run_as_lab(".".as_ref(), arguments)?.1?.only();
    let first = verdict("--exercise gemm::forgetful")?;
    let (_, arguments) = first.replay.as_ref().unwrap().split_once(" -- ").unwrap();
    let again = verdict(arguments)?;
    assert_eq!(again.findings, first.findings);
    assert_eq!(again.cases, 0, "the replayed case comes first");
    Ok(())
}

fn other_formats_are_refused() -> Result<()> {
    let folder = folder()?;
    fs::write(folder.path().join("mine.rs"), EARLIER)?;
    for (output, cause) in [
        ("--report mine.rs", "holds source code"),
        ("--json-file mine.rs", "holds source code"),
        ("--output mine.rs", "holds source code"),
        ("--output c.csv", "ends in .npy"),
        ("--report out.npy", "ends in .html"),
    ] {
        let arguments = format!("--exercise gemm --input a.npy --input b.npy {output}");
        let (status, report) = run_as_lab(folder.path(), &arguments)?;
        assert_eq!(status, 2, "{output}");
        assert!(report.is_err_and(|error| error.to_string().contains(cause)), "{output}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("mine.rs"))?, EARLIER);
    assert!(!folder.path().join("c.csv").exists());
    Ok(())
}
