//! The user's own data: one `.npy` array of any shape, reduced whole.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Operation;
use super::oracle::Truth;
use crate::compare::UNIT_ROUNDOFF;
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

/// Refuses data for which a right answer could be an infinity or a NaN, and so could not be judged.
pub fn vet(operation: Operation, case: &Case) -> Result<()> {
    if case.files.is_empty() {
        return Ok(());
    }
    let Truth { positive, negative, .. } = Truth::of(&read(case)?.into());
    let largest = positive.max(-negative);
    let rounding = case.size[0].saturating_sub(1) as f64 * UNIT_ROUNDOFF;
    ensure!(
        operation != Operation::Sum || largest * (1.0 + rounding) <= f32::MAX.into(),
        "the values of one sign in {} add up to {largest:.2e}, so a sum in `f32` could overflow; scale them down",
        only(&case.files)?.display()
    );
    Ok(())
}

/// The result as an array of no dimensions, as NumPy's own reductions give it.
pub fn encode(answer: &Answer) -> Vec<u8> {
    npy::encode(&[], &answer.values())
}
