//! The user's own data, and a machine that is too small for an estimate.

use std::env;
use std::process::Command;

use anyhow::{Result, ensure};
use common::harness::{Test, asserting, with_estimates};
use common::{Case, Lab, Values, npy};
use tempfile::TempDir;

use crate::judge::files;

pub fn all(lab: &'static Lab) -> Vec<Test> {
    let mut tests = asserting![
        a_vector_may_have_any_shape_but_a_matrix_has_two_dimensions,
        an_integer_that_would_change_is_refused_with_its_index,
        too_few_files_and_a_descent_are_named
    ];
    // The features may leave its level out.
    if lab.exercises.iter().any(|exercise| exercise.name == "argmax") {
        let run = |_: &_| a_small_machine_skips_goals();
        tests.push(with_estimates(lab, "a_small_machine_skips_goals", run));
    }
    tests
}

/// There, a slow answer passes just as the solution does, so neither test shows anything.
fn a_small_machine_skips_goals() -> Result<()> {
    for name in ["solution::basic::argmax::goal", "attempt::argmax::four-blocks"] {
        let mut test = Command::new(env::current_exe()?);
        let ran = test.env("WARPLAB_MAX_MEMORY", "0.5").arg(name).output()?;
        let said = String::from_utf8_lossy(&ran.stdout);
        ensure!(said.contains("ignored (its goal is not judged: it needs about"), "{said}");
    }
    Ok(())
}

fn case_of<T: npy::Writable + Copy>(shape: &[usize], values: Vec<T>) -> (TempDir, Case) {
    let folder = tempfile::tempdir().unwrap();
    let paths = vec![folder.path().join("x.npy")];
    std::fs::write(&paths[0], npy::encode(shape, &values)).unwrap();
    let mut case = Case::new(files::size_of(&paths, 1).unwrap(), Values::Random, 1);
    case.files = paths;
    (folder, case)
}

fn a_vector_may_have_any_shape_but_a_matrix_has_two_dimensions() {
    let (_folder, case) = case_of(&[2, 1, 2], vec![0i64, 255, 7, 1]);
    assert_eq!(files::read::<u8>(&case).unwrap(), [0, 255, 7, 1]);
    assert!(files::size_of(&case.files, 2).unwrap_err().to_string().contains("[2, 1, 2]"));

    let (_folder, case) = case_of(&[1, 2], vec![0.5f32, -1.0]);
    assert_eq!(files::size_of(&case.files, 2).unwrap(), [1, 2].into());
    let twice = [&case.files[..], &case.files].concat();
    assert!(files::size_of(&twice, 2).unwrap_err().to_string().contains("one `--input`"));
}

fn an_integer_that_would_change_is_refused_with_its_index() {
    for bad in [256.0, -1.0, 0.5] {
        let (_folder, case) = case_of(&[2], vec![3.0, bad]);
        let error = format!("{:#}", files::read::<u8>(&case).unwrap_err());
        assert!(error.contains("element 1") && error.contains("0 to 255"), "{error}");
    }
    let (_folder, case) = case_of(&[2], vec![(1u32 << 24) - 1, (1 << 24) + 1]);
    let error = format!("{:#}", files::read::<u32>(&case).unwrap_err());
    assert!(error.contains("element 1") && error.contains("it is about 16777216"), "{error}");
}

fn too_few_files_and_a_descent_are_named() {
    let (_folder, case) = case_of(&[4], vec![2u32, 2, 5, 4]);
    let error = files::exactly(&case.files, ["a", "b"]).unwrap_err().to_string();
    assert!(error.contains("(a, b), and got 1"), "{error}");
    let values = files::read::<u32>(&case).unwrap();
    assert_eq!([&values[..], &values[..3]].map(files::first_descent), [Some(3), None]);
}
