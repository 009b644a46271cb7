//! The file formats of Parboil and BART. Each reader holds a header against the file's length before it
//! allocates anything.

pub mod bart;
pub mod parboil;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// A file, and its length in bytes.
fn open(path: &Path) -> Result<(File, u64)> {
    // Opening a pipe could wait for ever, and it has no length to check.
    let found = fs::metadata(path)?;
    ensure!(found.is_file(), "it is not a plain file");
    Ok((File::open(path)?, found.len()))
}

/// The next `count` little-endian floats. All must be finite.
fn read_floats(file: &mut impl Read, count: usize, name: &str) -> Result<Vec<f32>> {
    let mut values = Vec::with_capacity(count);
    let mut buffer = [[0; 4]; 4096];
    while values.len() < count {
        let words = &mut buffer[..(count - values.len()).min(4096)];
        file.read_exact(words.as_flattened_mut())?;
        for &word in &*words {
            let value = f32::from_le_bytes(word);
            ensure!(value.is_finite(), "number {} of {name} is {value}", values.len());
            values.push(value);
        }
    }
    Ok(values)
}

fn append_floats(bytes: &mut Vec<u8>, values: &[f32]) {
    bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}
