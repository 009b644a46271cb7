//! NumPy's `.npy` files, read as `f32`. `docs/own-data.md` has the user's side.

mod header;
mod number;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
pub use npyz::AutoSerialize as Writable;
use npyz::{Order, WriteOptions, WriterBuilder};

use self::header::Header;

/// The ending of such a file, for [`Task::output_endings`](crate::Task::output_endings).
pub const ENDINGS: &[&str] = &["npy"];

/// Elements to convert at a time, so that a file's bytes are never held beside all of its values.
const CHUNK: usize = 1 << 16;

/// The numbers of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The extent of each dimension. A lone number has none.
    pub shape: Vec<usize>,
    /// In row-major order, and all finite.
    pub values: Vec<f32>,
}

/// The shape of the array in a file. It reads only the header, and checks it against the file's length.
pub fn shape(path: &Path) -> Result<Vec<usize>> {
    header::open(path).map(|(header, _)| header.shape).with_context(|| cannot_read(path))
}

/// The array in a file, with each number rounded to the nearest `f32`.
///
/// NaN, infinity and numbers beyond the range of `f32` are errors: no answer that is computed from
/// them could be judged.
pub fn read(path: &Path) -> Result<Array> {
    header::open(path)
        .and_then(|(header, data)| read_data(header, data))
        .with_context(|| cannot_read(path))
}

/// The bytes of a file that holds these row-major values, in their own type.
///
/// # Panics
///
/// If the number of values does not match the shape.
pub fn encode<T: Writable + Copy>(shape: &[usize], values: &[T]) -> Vec<u8> {
    assert_eq!(shape.iter().product::<usize>(), values.len(), "the values must fill the shape");
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
    let mut bytes = Vec::with_capacity(size_of_val(values) + 128);
    let options = WriteOptions::<T>::new().default_dtype().shape(&shape);
    let written = options.writer(&mut bytes).begin_nd().and_then(|mut writer| {
        writer.extend(values.iter().copied())?;
        writer.finish()
    });
    written.expect("writing to memory cannot fail");
    bytes
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn read_data(header: Header, mut data: impl Read) -> Result<Array> {
    let (len, width) = (header.shape.iter().product(), header.number.width);
    let mut values = Vec::new();
    values.try_reserve_exact(len).context("there is not enough memory for it")?;
    let mut buffer = vec![0; CHUNK * width];
    while values.len() < len {
        let chunk = &mut buffer[..CHUNK.min(len - values.len()) * width];
        data.read_exact(chunk)?;
        for bytes in chunk.chunks_exact(width) {
            let value = header.number.to_f32(bytes);
            values.push(value.with_context(|| element_name(&header, values.len()))?);
        }
    }
    if header.order == Order::Fortran && len > 0 {
        values = to_row_major(&values, &header.shape);
    }
    Ok(Array { shape: header.shape, values })
}

/// Reorders an array, not an empty one, whose first index varies fastest.
fn to_row_major(values: &[f32], shape: &[usize]) -> Vec<f32> {
    // Each axis as its extent, its stride in `values`, and its index so far.
    let mut axes = Vec::new();
    let mut stride = 1;
    for &extent in shape.iter().filter(|&&extent| extent > 1) {
        axes.push((extent, stride, 0));
        stride *= extent;
    }
    let mut position = 0;
    let next = |_| {
        let value = values[position];
        // The last index counts up, and carries into the one before it.
        for (extent, stride, index) in axes.iter_mut().rev() {
            (*index, position) = (*index + 1, position + *stride);
            if index < extent {
                break;
            }
            (*index, position) = (0, position - *extent * *stride);
        }
        value
    };
    (0..values.len()).map(next).collect()
}

/// Such as "element [2, 0]", for the one that is stored at `position`.
fn element_name(header: &Header, mut position: usize) -> String {
    let rank = header.shape.len();
    let mut index = vec![0; rank];
    for step in 0..rank {
        let axis = if header.order == Order::Fortran { step } else { rank - 1 - step };
        index[axis] = position % header.shape[axis];
        position /= header.shape[axis];
    }
    if rank == 0 { "its only element".to_owned() } else { format!("element {index:?}") }
}
