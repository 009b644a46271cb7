//! The user's own data: one `.npy` array of any shape, reduced whole.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::{Answer, Case, Size, npy};

fn only(files: &[PathBuf]) -> Result<&Path> {
    match files {
        [file] => Ok(file),
        _ => bail!("it takes one `--input`, an array of any shape, and got {}", files.len()),
    }
}

pub fn size_of(files: &[PathBuf]) -> Result<Size> {
    Ok([npy::shape(only(files)?)?.iter().product()].into())
}

pub fn read(case: &Case) -> Result<Vec<f32>> {
    let file = only(&case.files)?;
    let values = npy::read(file)?.values;
    ensure!([values.len()] == case.size.extents(), "{} changed during the run", file.display());
    Ok(values)
}

/// The result as an array of no dimensions, as NumPy's own reductions give it.
pub fn encode(answer: &Answer) -> Vec<u8> {
    npy::encode(&[], &answer.values::<f32>())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::super::Operation;
    use super::super::judge::{judge, stricter_case, vet};
    use super::*;
    use crate::Values;

    fn case_of(shape: &[usize], values: &[f32]) -> (TempDir, Case) {
        let folder = tempfile::tempdir().unwrap();
        let files = vec![folder.path().join("x.npy")];
        fs::write(&files[0], npy::encode(shape, values)).unwrap();
        let size = size_of(&files).unwrap();
        (folder, Case::new(size, Values::Random, 1).with_files(files))
    }

    #[test]
    fn an_array_of_any_shape_is_reduced_whole() {
        let (_folder, case) = case_of(&[2, 1, 2], &[1.0, -2.0, 8.0, 0.5]);
        for (operation, right) in
            [(Operation::Sum, 7.5), (Operation::Min, -2.0), (Operation::Max, 8.0)]
        {
            vet(operation, &case).unwrap();
            assert!(judge(operation, &case, right).unwrap().is_none());
            assert!(judge(operation, &case, 1.0).unwrap().is_some());
        }
        assert_eq!(case_of(&[], &[3.0]).1.size, [1].into());
        assert_eq!(case_of(&[3, 0], &[]).1.size, [0].into());
    }

    #[test]
    fn the_output_has_no_dimensions() {
        let (_folder, case) = case_of(&[], &[0.0]);
        fs::write(&case.files[0], encode(&Answer::of(&[7.5f32]))).unwrap();
        assert_eq!(
            npy::read(&case.files[0]).unwrap(),
            npy::Array { shape: vec![], values: vec![7.5] }
        );
    }

    #[test]
    fn a_long_array_comes_with_an_exact_case_of_its_length() {
        let (_folder, case) = case_of(&[1000], &[0.1; 1000]);
        assert_eq!(stricter_case(&case), Some(Case::new([1000].into(), Values::Integers, 1)));
    }

    #[test]
    fn data_that_cannot_be_judged_is_refused_with_its_cause() {
        for (values, cause) in
            [([1.0, f32::NAN], "[1]"), ([f32::INFINITY, 1.0], "[0]"), ([3e38, 3e38], "overflow")]
        {
            let (_folder, case) = case_of(&[2], &values);
            let error = format!("{:#}", vet(Operation::Sum, &case).unwrap_err());
            assert!(error.contains(cause) && error.contains("x.npy"), "{error}");
        }
        let (_folder, case) = case_of(&[2], &[3e38, 3e38]);
        vet(Operation::Max, &case).unwrap();
        let twice = [&case.files[..], &case.files].concat();
        assert!(size_of(&twice).unwrap_err().to_string().contains("one `--input`"));
    }
}
