//! What a file says that it holds, and whether it does.

use std::cmp::Ordering;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use npyz::{DType, NpyHeader, Order};

use super::number::Number;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The limit that `numpy.load` has too. A header of plain numbers takes about a hundred bytes.
const MOST_HEADER_BYTES: usize = 10_000;
/// A header of plain numbers opens two. The parser's time doubles with each level of nesting.
const MOST_BRACKETS: usize = 8;

const ENDS_IN_HEADER: &str = "it is cut short: it ends inside its header";
const STRUCTURED: &str =
    "it is a structured array; save one of its fields, as `array['name']`, in its place";

/// The layout of a file's data.
pub struct Header {
    pub shape: Vec<usize>,
    pub order: Order,
    pub number: Number,
}

/// The header of a file that is exactly as long as the header says, and the file at its first element.
pub fn open(path: &Path) -> Result<(Header, File)> {
    let found = fs::metadata(path)?;
    ensure!(!found.is_dir(), "it is a folder, not a .npy file");
    ensure!(found.is_file(), "it is a pipe or a device, and the data is read more than once");
    ensure!(found.len() > 0, "it is empty");

    let mut file = File::open(path)?;
    let bytes = header_bytes(&mut file)?;
    let header = parse(&bytes)?;
    check_length(&header, found.len().saturating_sub(bytes.len() as u64))?;
    Ok((header, file))
}

/// All that comes before the data. `npyz` would allocate whatever length a damaged file names.
fn header_bytes(file: &mut File) -> Result<Vec<u8>> {
    // The magic string, the version, and the length of the text: two bytes in version 1, then four.
    let mut bytes = Vec::new();
    file.take(12).read_to_end(&mut bytes)?;
    ensure!(
        !bytes.starts_with(b"PK"),
        "it is a .npz or another zip archive; save each array by itself, with `numpy.save`"
    );
    ensure!(
        bytes.starts_with(MAGIC) || MAGIC.starts_with(&bytes),
        "it is not a .npy file; write one with `numpy.save`"
    );
    let (text_start, text_len) = match *bytes.get(MAGIC.len()..).context(ENDS_IN_HEADER)? {
        [1, 0, a, b, _, _] => (10, u16::from_le_bytes([a, b]) as usize),
        [2 | 3, 0, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        [major, minor, _, _, _, _] => {
            bail!("its format has version {major}.{minor}, and only 1.0, 2.0 and 3.0 are known")
        }
        _ => bail!(ENDS_IN_HEADER),
    };

    let end = text_start + text_len.min(MOST_HEADER_BYTES);
    file.take(end.saturating_sub(bytes.len()) as u64).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes[text_start..]);
    ensure!(!text.contains("'descr': ["), STRUCTURED);
    ensure!(
        text_len <= MOST_HEADER_BYTES,
        "its header claims {text_len} bytes, and the limit is {MOST_HEADER_BYTES}"
    );
    ensure!(bytes.len() >= end, ENDS_IN_HEADER);
    ensure!(
        text.matches(['(', '[', '{']).count() <= MOST_BRACKETS,
        "its header is damaged: it has too many brackets"
    );
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Header> {
    let header = NpyHeader::from_reader(bytes).map_err(|error| {
        // A syntax error goes on to quote the header's raw bytes.
        let error = error.to_string();
        let cause = if error.contains('\n') { "it is not a Python dictionary" } else { &error };
        anyhow!("its header is damaged: {cause}")
    })?;
    let DType::Plain(type_str) = header.dtype() else { bail!(STRUCTURED) };
    let number = Number::new(&type_str)?;

    // An extent of 0 must not hide others whose product overflows.
    let span = header.shape().iter().try_fold(number.width as isize, |span, &extent| {
        span.checked_mul(isize::try_from(extent.max(1)).ok()?)
    });
    ensure!(span.is_some(), "its header names the impossibly large shape {:?}", header.shape());
    let shape = header.shape().iter().map(|&extent| extent as usize).collect();
    Ok(Header { shape, order: header.order(), number })
}

fn check_length(Header { shape, number, .. }: &Header, present: u64) -> Result<()> {
    let needed = (shape.iter().product::<usize>() * number.width) as u64;
    let counts = format!("its shape {shape:?} takes {needed} bytes of data, and it has {present}");
    match present.cmp(&needed) {
        Ordering::Equal => Ok(()),
        Ordering::Less => bail!("it is cut short: {counts}"),
        Ordering::Greater => {
            bail!("it goes on after its array: {counts}; save one array to a file")
        }
    }
}
