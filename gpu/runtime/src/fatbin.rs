//! Finds the PTX in a fat binary, the container in which nvcc embeds device code.
//!
//! A fat binary is a header and then entries, each with a header and a payload. All numbers are little-endian.

use std::fmt;

/// The bytes that [`length`] needs.
pub const HEADER_BYTES: usize = 16;

const MAGIC: u64 = 0xBA55_ED50;
const PTX: u64 = 1;
/// An entry's header is at least this long.
const ENTRY_HEADER_BYTES: usize = 48;
/// The flags of the methods of compression.
const COMPRESSED: u64 = 0xF000;

/// Why a fat binary gives no PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It does not start as one.
    NotAFatBinary,
    /// A length does not fit, or the PTX is no text.
    Damaged,
    /// It was made without `--no-compress`.
    Compressed,
    /// It has only machine code.
    NoPtx,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAFatBinary => "it is not a fat binary",
            Self::Damaged => "its fat binary is damaged",
            Self::Compressed => "its PTX is compressed",
            Self::NoPtx => "it has no PTX, only a GPU's machine code",
        })
    }
}

impl std::error::Error for Error {}

/// The length of the whole fat binary that starts with `header`.
pub fn length(header: &[u8]) -> Result<usize, Error> {
    if number(header, 0, 4) != Ok(MAGIC) {
        return Err(Error::NotAFatBinary);
    }
    end(number(header, 6, 2)?, number(header, 8, 8)?, HEADER_BYTES)
}

/// The text of the first entry that is PTX.
pub fn ptx(binary: &[u8]) -> Result<&str, Error> {
    let whole = binary.get(..length(binary)?).ok_or(Error::Damaged)?;
    let mut entries = &whole[number(whole, 6, 2)? as usize..];
    while !entries.is_empty() {
        let header_bytes = number(entries, 4, 4)?;
        let entry_bytes = end(header_bytes, number(entries, 8, 8)?, ENTRY_HEADER_BYTES)?;
        let (entry, rest) = entries.split_at_checked(entry_bytes).ok_or(Error::Damaged)?;
        if number(entry, 0, 2)? == PTX {
            if number(entry, 40, 8)? & COMPRESSED != 0 {
                return Err(Error::Compressed);
            }
            let text = str::from_utf8(&entry[header_bytes as usize..]).or(Err(Error::Damaged))?;
            return Ok(text.trim_end_matches('\0'));
        }
        entries = rest;
    }
    Err(Error::NoPtx)
}

/// The length of a header and its payload together.
fn end(header_bytes: u64, payload_bytes: u64, least_header: usize) -> Result<usize, Error> {
    let total = header_bytes.checked_add(payload_bytes).and_then(|sum| isize::try_from(sum).ok());
    let total = total.filter(|_| header_bytes >= least_header as u64);
    total.map(isize::cast_unsigned).ok_or(Error::Damaged)
}

fn number(bytes: &[u8], offset: usize, width: usize) -> Result<u64, Error> {
    let digits = bytes.get(offset..offset + width).ok_or(Error::Damaged)?;
    Ok(digits.iter().rfold(0, |value, &digit| value << 8 | u64::from(digit)))
}
