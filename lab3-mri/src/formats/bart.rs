//! The arrays of BART, the Berkeley Advanced Reconstruction Toolbox.
//!
//! `NAME.hdr` is text: the line `# Dimensions`, a line of up to 16 extents, and perhaps other sections
//! that start with `#`. `NAME.cfl` is little-endian complex `f32`, with the first index running fastest.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use common::output;
use rustfft::num_complex::Complex32;

use super::{append_floats, open, read_floats};

const DIMENSIONS: usize = 16;
const MAX_HEADER_BYTES: u64 = 1 << 20;
/// 2 GiB of complex numbers.
const MAX_ELEMENTS: u64 = 1 << 28;

/// The header and the data of the array that the user calls `NAME`, `NAME.hdr` or `NAME.cfl`.
pub fn paths(name: &Path) -> [PathBuf; 2] {
    let is_part = name.extension().is_some_and(|end| end == "hdr" || end == "cfl");
    ["hdr", "cfl"]
        .map(|end| if is_part { name.with_extension(end) } else { name.with_added_extension(end) })
}

/// An array whose header agrees with its data's length. Its elements are still on disk.
pub struct Array {
    pub shape: [usize; DIMENSIONS],
    data: PathBuf,
}

impl Array {
    pub fn open(name: &Path) -> Result<Self> {
        let [header, data] = paths(name);
        let shape = read_shape(&header).with_context(|| cannot_read(&header))?;
        let array = Self { shape, data };
        array.check_length().with_context(|| cannot_read(&array.data))?;
        Ok(array)
    }

    /// Such as "[3, 256, 128]".
    pub fn describe(&self) -> String {
        let rank = self.shape.iter().rposition(|&extent| extent != 1).unwrap_or(0) + 1;
        format!("{:?}", &self.shape[..rank])
    }

    pub fn read(&self) -> Result<Vec<Complex32>> {
        let count = 2 * self.shape.iter().product::<usize>();
        let parts = open(&self.data)
            .and_then(|(mut file, _)| read_floats(&mut file, count, "its real and imaginary parts"))
            .with_context(|| cannot_read(&self.data))?;
        Ok(parts.as_chunks().0.iter().map(|&[re, im]| Complex32::new(re, im)).collect())
    }

    fn check_length(&self) -> Result<()> {
        let (len, claim) = (open(&self.data)?.1, self.describe());
        let bytes = (self.shape.iter())
            .try_fold(8u64, |bytes, &extent| bytes.checked_mul(extent as u64))
            .with_context(|| format!("its header claims {claim}, which no file could hold"))?;
        let fault = if len < bytes { "is cut short" } else { "is too long" };
        ensure!(
            len == bytes,
            "it {fault}: its header claims {claim}, or {bytes} bytes, and it has {len}"
        );
        ensure!(
            bytes / 8 <= MAX_ELEMENTS,
            "it is {claim}, and the limit is {MAX_ELEMENTS} elements"
        );
        Ok(())
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {} as part of a BART array", path.display())
}

fn read_shape(path: &Path) -> Result<[usize; DIMENSIONS]> {
    let (mut file, len) = open(path)?;
    ensure!(
        len <= MAX_HEADER_BYTES,
        "it has {len} bytes, and a header has at most {MAX_HEADER_BYTES}"
    );
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    // Other sections quote command lines, which need not be UTF-8.
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines().skip_while(|line| line.trim() != "# Dimensions");
    lines.next().context("it has no line `# Dimensions`")?;

    let words: Vec<_> = lines.next().unwrap_or_default().split_whitespace().collect();
    ensure!(
        (1..=DIMENSIONS).contains(&words.len()),
        "the line after `# Dimensions` has {} extents, and must have 1 to {DIMENSIONS}",
        words.len()
    );
    let mut shape = [1; DIMENSIONS];
    for (extent, word) in shape.iter_mut().zip(words) {
        *extent = word.parse().ok().filter(|&extent| extent > 0).with_context(|| {
            let start: String = word.chars().take(24).collect();
            format!("the extent {start:?} is not a whole number from 1 to 2^64")
        })?;
    }
    Ok(shape)
}

pub fn write(name: &Path, shape: &[usize], values: &[Complex32]) -> Result<()> {
    let [header, data] = paths(name);
    let mut bytes = Vec::with_capacity(8 * values.len());
    values.iter().for_each(|value| append_floats(&mut bytes, &[value.re, value.im]));
    output::write(&data, &bytes)?;
    let extents: Vec<_> =
        (0..DIMENSIONS).map(|axis| shape.get(axis).unwrap_or(&1).to_string()).collect();
    output::write(&header, format!("# Dimensions\n{}\n", extents.join(" ")).as_bytes())
}
