//! Files that outlive a release. Each starts with the version of its format.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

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

/// The version is looked at first, since a newer file's other fields may mean nothing here.
#[derive(Deserialize)]
struct Versioned {
    format: Option<u32>,
}

impl Versioned {
    fn check(self) -> Result<()> {
        let Some(format) = self.format else { bail!("it must say `format = {FORMAT}`") };
        ensure!(
            (1..=FORMAT).contains(&format),
            "its format is {format}, and this copy of the course reads only {FORMAT}"
        );
        Ok(())
    }
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice::<Versioned>(bytes)?.check()?;
    Ok(serde_json::from_slice(bytes)?)
}

pub fn parse_toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text_of(bytes);
    toml::from_str::<Versioned>(&text)?.check()?;
    Ok(toml::from_str(&text)?)
}

/// `None` if there is no such file.
pub fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    let parsed = match fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map_err(Into::into).and_then(|bytes| parse(&bytes).map(Some)),
    };
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

pub fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

/// Replaces a file in one step, making its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    common::output::write(path, bytes)
}

/// Text as editors and spreadsheets save it: UTF-8, UTF-16 with its mark, or else Windows-1252. Its
/// lines end in `\n`.
pub fn text_of(bytes: &[u8]) -> String {
    let fallback =
        if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    fallback.decode(bytes).0.replace("\r\n", "\n")
}

/// Names a file's contents. An editor that only changes the line ends does not change it.
pub fn digest(bytes: &[u8]) -> String {
    let hash = match str::from_utf8(bytes) {
        Ok(_) => Sha256::digest(text_of(bytes)),
        Err(_) => Sha256::digest(bytes),
    };
    hash[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Seconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_before_its_fields_are_read() {
        let error = parse_json::<Vec<u8>>(br#"{"format": 2, "new": true}"#).unwrap_err();
        assert!(error.to_string().contains("its format is 2"));
        assert!(
            parse_toml::<Versioned>(b"")
                .is_err_and(|error| error.to_string().contains("format = 1"))
        );
    }

    #[test]
    fn text_is_read_in_each_usual_encoding() {
        for bytes in [
            &b"\xC3\xA9\n"[..],
            b"\xEF\xBB\xBF\xC3\xA9\r\n",
            b"\xFF\xFE\xE9\0\r\0\n\0",
            b"\xE9\r\n",
        ] {
            assert_eq!(text_of(bytes), "é\n");
        }
    }
}
