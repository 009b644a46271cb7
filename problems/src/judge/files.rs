//! The user's own data: one `.npy` array.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use common::{Case, Size, npy};

/// A whole number of this size or more may have been rounded when it was read.
const ROUNDED_FROM: u32 = 1 << f32::MANTISSA_DIGITS;

/// An element that an input file can give.
pub trait FromFile: Sized {
    /// The element that `value` stands for. Files are read as `f32`.
    fn from_file(value: f32) -> Result<Self>;
}

impl FromFile for f32 {
    fn from_file(value: f32) -> Result<Self> {
        Ok(value)
    }
}

impl FromFile for u8 {
    fn from_file(value: f32) -> Result<Self> {
        Ok(whole_number(value, u8::MAX.into())? as u8)
    }
}

impl FromFile for u32 {
    fn from_file(value: f32) -> Result<Self> {
        whole_number(value, ROUNDED_FROM - 1)
    }
}

fn whole_number(value: f32, largest: u32) -> Result<u32> {
    let about = if value.abs() >= ROUNDED_FROM as f32 { "about " } else { "" };
    ensure!(
        value.fract() == 0.0 && (0.0..=largest as f32).contains(&value),
        "it is {about}{value}, and must be a whole number from 0 to {largest}"
    );
    Ok(value as u32)
}

fn only(files: &[PathBuf]) -> Result<&Path> {
    let [file] = files else { bail!("it takes one `--input`, and got {}", files.len()) };
    Ok(file)
}

/// The size for a problem with this many axes. A vector is an array of any shape, in row-major order.
pub fn size_of(files: &[PathBuf], axes: usize) -> Result<Size> {
    let file = only(files)?;
    let shape = npy::shape(file)?;
    if axes == 1 {
        return Ok([shape.iter().product()].into());
    }
    ensure!(
        shape.len() == axes,
        "it takes an array of {axes} dimensions, and {} has the shape {shape:?}",
        file.display()
    );
    Ok(Size(shape))
}

pub fn read<T: FromFile>(case: &Case) -> Result<Vec<T>> {
    let file = only(&case.files)?;
    let (values, name) = (npy::read(file)?.values, file.display());
    ensure!(values.len() == case.size.iter().product::<usize>(), "{name} changed during the run");
    let convert = |(index, value)| {
        T::from_file(value).with_context(|| format!("cannot use element {index} of {name}"))
    };
    values.into_iter().enumerate().map(convert).collect()
}
