//! The matrices of a case, which may be the user's own, from `.npy` files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::oracle;
use crate::compare::sum_bound;
use crate::{Answer, Case, Size, npy};

/// M, N and K, from the headers of the files of A and B.
pub fn size(files: &[PathBuf]) -> Result<Size> {
    let [a, b] = files else {
        bail!("it takes two inputs, as in `--input a.npy --input b.npy`, and got {}", files.len())
    };
    let ([m, k], [b_rows, n]) = (shape(a)?, shape(b)?);
    ensure!(
        k == b_rows,
        "{} is {m}×{k} and {} is {b_rows}×{n}, but the first must have as many columns as the second has rows",
        a.display(),
        b.display()
    );
    Ok([m, n, k].into())
}

/// Fails if the files hold a value that is not finite, or if a right kernel could overflow on them.
pub fn vet(case: &Case) -> Result<()> {
    if case.files.is_empty() {
        return Ok(());
    }
    let [a, b] = inputs(case)?;
    refuse_overflow(case, [&a, &b], case.size[2], |_, magnitude| magnitude)
}

/// The file of C.
pub fn encode(case: &Case, answer: &Answer) -> Vec<u8> {
    npy::encode(&case.size[..2], &answer.values::<f32>())
}

/// The matrices A and B of a case.
pub fn inputs(case: &Case) -> anyhow::Result<[Vec<f32>; 2]> {
    let [m, n, k] = case.size.extents();
    Ok([matrix(case, 0, [m, k])?, matrix(case, 1, [k, n])?])
}

/// The case's `position`th matrix: from the user's file, or else generated.
pub(super) fn matrix(case: &Case, position: usize, shape: [usize; 2]) -> anyhow::Result<Vec<f32>> {
    match case.files.get(position) {
        Some(path) => read(path, shape),
        None => Ok(case.floats(position as u64, shape[0] * shape[1])),
    }
}

/// The rows and columns of the matrix in a file.
pub(super) fn shape(path: &Path) -> Result<[usize; 2]> {
    match npy::shape(path)?[..] {
        [rows, columns] => Ok([rows, columns]),
        ref other => bail!(
            "{} has the shape {other:?}, and a matrix has two dimensions; `reshape` it first",
            path.display()
        ),
    }
}

/// The matrix in a file, whose header gave `shape` before.
fn read(path: &Path, shape: [usize; 2]) -> Result<Vec<f32>> {
    let array = npy::read(path)?;
    ensure!(array.shape == shape, "{} changed during the run", path.display());
    Ok(array.values)
}

/// The largest magnitude in a matrix.
pub(super) fn largest(matrix: &[f32]) -> f64 {
    matrix.iter().fold(0.0, |most, value| value.abs().max(most)).into()
}

/// Fails if some order of the sums could pass `f32::MAX`. Whether it does would depend on the order,
/// so no verdict would be fair.
///
/// `reach` gives the largest magnitude on the way to an element of C, from its index and its Σ|aᵢbᵢ|.
pub(super) fn refuse_overflow(
    case: &Case,
    [a, b]: [&[f32]; 2],
    roundings: usize,
    reach: impl Fn(usize, f64) -> f64,
) -> Result<()> {
    let [m, n, k] = case.size.extents();
    let overflows = |index, magnitude| {
        let reached = reach(index, magnitude);
        reached + sum_bound(roundings, reached, false) > f32::MAX.into()
    };
    // Ordinary data is cleared by its largest elements, without the cost of a product.
    let at_most = largest(a) * largest(b) * k as f64;
    if !(0..m * n).any(|index| overflows(index, at_most)) {
        return Ok(());
    }
    let magnitudes = oracle::product(a, b, m, n, k).magnitudes;
    let Some(index) = (0..m * n).find(|&index| overflows(index, magnitudes[index])) else {
        return Ok(());
    };
    let names: Vec<_> = case.files.iter().map(|path| path.display().to_string()).collect();
    bail!(
        "the sum for element [{}, {}] of the result could overflow: it can reach {:.1e} on the way, and f32 ends at {:.1e}; scale {} down",
        index / n,
        index % n,
        reach(index, magnitudes[index]),
        f32::MAX,
        if names.is_empty() { "α and β".to_owned() } else { names.join(" or ") }
    )
}
