//! Files that outlive a release. Each starts with the version of its format.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::output;

/// The version that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;

/// The field `format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format(u32);

impl Default for Format {
    fn default() -> Self {
        Self(FORMAT)
    }
}

/// A file's version alone. It is looked at first, since a newer file's other fields may mean nothing here.
#[derive(Deserialize)]
pub struct Versioned {
    format: Option<u32>,
}

impl Versioned {
    /// Fails unless this release reads the file.
    pub fn check(self) -> Result<()> {
        let Some(format) = self.format else { bail!("it must say `format = {FORMAT}`") };
        ensure!(
            (1..=FORMAT).contains(&format),
            "its format is {format}, and this copy of the course reads only {FORMAT}"
        );
        Ok(())
    }
}

/// A JSON file of a format that this release reads.
pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice::<Versioned>(bytes)?.check()?;
    Ok(serde_json::from_slice(bytes)?)
}

/// `None` if there is no such file.
pub fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    let parsed = match fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map_err(Into::into).and_then(|bytes| parse(&bytes).map(Some)),
    };
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

/// The bytes of a JSON file.
pub fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

/// Replaces a file in one step, making its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    output::write(path, bytes)
}

/// Names a file's contents. An editor that only changes the line ends, or adds a byte-order mark, does
/// not change it.
pub fn digest(bytes: &[u8]) -> String {
    let hash = match str::from_utf8(bytes) {
        Ok(text) => {
            Sha256::digest(text.strip_prefix('\u{FEFF}').unwrap_or(text).replace("\r\n", "\n"))
        }
        Err(_) => Sha256::digest(bytes),
    };
    hash[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The [`digest`] of an answer's file as a lab reads it. C++ may have a comment in another encoding.
pub fn digest_of_source(bytes: &[u8]) -> String {
    digest(String::from_utf8_lossy(bytes).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_before_its_fields_are_read() {
        let error = parse_json::<Vec<u8>>(br#"{"format": 2, "new": true}"#).unwrap_err();
        assert!(error.to_string().contains("its format is 2"));
        assert!(parse_json::<Vec<u8>>(b"{}").unwrap_err().to_string().contains("format = 1"));
    }

    #[test]
    fn a_digest_follows_the_text_and_not_the_editor() {
        assert_eq!(digest(b"abc"), "ba7816bf8f01cfea414140de5dae2223");
        assert_eq!(digest(b"\xEF\xBB\xBFa\r\nb\r\n"), digest(b"a\nb\n"));
    }
}
