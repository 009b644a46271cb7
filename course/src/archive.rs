//! Reads folders and archives into memory, and writes archives.
//!
//! Nothing is ever unpacked under a name that an archive chose, and links are skipped.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

/// Contents by path, with `/` between the parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The most that one folder or archive may put into memory.
const MAX_KEPT_BYTES: u64 = 1 << 30;
/// The most that a tar file may unpack to. Even the files that nobody wants must be read past.
const MAX_TAR_BYTES: u64 = 4 << 30;
const MAX_ENTRIES: usize = 200_000;

/// Which files to read: the most bytes that a path may have, or `None` to pass it by.
pub type Filter<'a> = &'a dyn Fn(&str) -> Option<u64>;

/// What a folder or an archive held.
#[derive(Default)]
pub struct Contents {
    pub files: Files,
    /// The files that were wanted, and larger than the filter allows.
    pub oversized: Vec<String>,
    kept_bytes: u64,
    entries: usize,
}

impl Contents {
    /// A folder, or an archive of any kind that [`Self::unpack`] knows.
    pub fn read(path: &Path, filter: Filter<'_>) -> Result<Self> {
        let mut contents = Self::default();
        let read = if path.is_dir() {
            contents.add_folder(path, "", filter)
        } else {
            File::open(path)
                .map_err(Into::into)
                .and_then(|file| contents.add_archive(BufReader::new(file), filter))
        };
        read.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(contents)
    }

    /// A zip, a tar or a gzipped tar, whatever its name says.
    pub fn unpack(bytes: &[u8], filter: Filter<'_>) -> Result<Self> {
        let mut contents = Self::default();
        contents.add_archive(Cursor::new(bytes), filter)?;
        Ok(contents)
    }

    fn add_folder(&mut self, folder: &Path, prefix: &str, filter: Filter<'_>) -> Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) =
                (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
            let path = format!("{prefix}{name}");
            if kind.is_dir() && !matches!(name.as_str(), "target" | ".git") {
                self.add_folder(&entry.path(), &format!("{path}/"), filter)?;
            } else if kind.is_file() && filter(&path).is_some() {
                self.add(&path, File::open(entry.path())?, filter)?;
            }
        }
        Ok(())
    }

    fn add_archive(&mut self, mut reader: impl Read + Seek, filter: Filter<'_>) -> Result<()> {
        let mut head = Vec::new();
        reader.by_ref().take(262).read_to_end(&mut head)?;
        reader.rewind()?;
        match head[..] {
            [b'P', b'K', ..] => {
                let mut zip = zip::ZipArchive::new(reader)?;
                for index in 0..zip.len() {
                    let entry = zip.by_index(index)?;
                    // Many archivers write UTF-8 names without saying so.
                    let name = crate::stored::text_of(entry.name_raw());
                    if entry.is_file() {
                        self.add(&name, entry, filter)?;
                    }
                }
                Ok(())
            }
            [0x1F, 0x8B, ..] => self.add_tar(MultiGzDecoder::new(reader), filter),
            _ if head.ends_with(b"ustar") => self.add_tar(reader, filter),
            _ => bail!("it is not a .zip, .tar or .tar.gz archive"),
        }
    }

    fn add_tar(&mut self, reader: impl Read, filter: Filter<'_>) -> Result<()> {
        let mut tar = tar::Archive::new(reader);
        // Raw entries, because the library would read a long name of any length into memory.
        let mut long_name = None;
        for entry in tar.entries()?.raw(true) {
            let mut entry = entry?;
            ensure!(
                entry.raw_file_position().saturating_add(entry.size()) <= MAX_TAR_BYTES,
                "it unpacks to more than 4 GiB"
            );
            self.count_entry()?;
            let kind = entry.header().entry_type();
            if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
                let mut text = Vec::new();
                entry.by_ref().take(1 << 16).read_to_end(&mut text)?;
                let in_pax = tar::PaxExtensions::new(&text)
                    .flatten()
                    .find(|field| field.key_bytes() == b"path");
                let name = if kind.is_gnu_longname() {
                    Some(&text[..])
                } else {
                    in_pax.map(|field| field.value_bytes())
                };
                long_name = name
                    .map(|name| String::from_utf8_lossy(name).trim_end_matches('\0').to_owned());
                continue;
            }
            let name = long_name
                .take()
                .unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
            if kind.is_file() {
                self.add(&name, entry, filter)?;
            }
        }
        // Gzip's checksum is at the very end.
        io::copy(&mut tar.into_inner().take(1 << 20), &mut io::sink())?;
        Ok(())
    }

    fn count_entry(&mut self) -> Result<()> {
        self.entries += 1;
        ensure!(self.entries <= MAX_ENTRIES, "it has more than {MAX_ENTRIES} entries");
        Ok(())
    }

    fn add(&mut self, name: &str, reader: impl Read, filter: Filter<'_>) -> Result<()> {
        self.count_entry()?;
        let parts: Vec<_> =
            name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        let path = parts.join("/");
        let Some(limit) = filter(&path).filter(|_| !parts.contains(&"..")) else { return Ok(()) };
        let mut bytes = Vec::new();
        self.kept_bytes += reader.take(limit + 1).read_to_end(&mut bytes)? as u64;
        ensure!(self.kept_bytes <= MAX_KEPT_BYTES, "it unpacks to more than 1 GiB");
        if bytes.len() as u64 > limit {
            self.oversized.push(path);
        } else {
            self.files.insert(path, bytes);
        }
        Ok(())
    }
}

/// Scripts are the only files that must be executable.
fn mode_of(bytes: &[u8]) -> u32 {
    if bytes.starts_with(b"#!/") { 0o755 } else { 0o644 }
}

/// `modified` gives each path's time, in seconds since 1970.
pub fn to_tar_gz(files: &Files, modified: impl Fn(&str) -> u64) -> Result<Vec<u8>> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(mode_of(bytes));
        header.set_mtime(modified(path));
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, path, &bytes[..])?;
    }
    Ok(tar.into_inner()?.finish()?)
}

pub fn to_zip(files: &Files) -> Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(
            path,
            zip::write::SimpleFileOptions::default().unix_permissions(mode_of(bytes)),
        )?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// The kind of archive that a file's name asks for, if it asks for one.
pub fn encode_for(path: &Path, files: &Files) -> Option<Result<Vec<u8>>> {
    let name = path.to_string_lossy().to_lowercase();
    if name.ends_with(".zip") {
        return Some(to_zip(files));
    }
    (name.ends_with(".tar.gz") || name.ends_with(".tgz"))
        .then(|| to_tar_gz(files, |_| crate::stored::now()))
}

/// The same files, one folder down.
pub fn within(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Filter<'_> = &|_| Some(100);

    fn example() -> Files {
        [
            (format!("{}/é.rs", "long".repeat(40)), b"one".to_vec()),
            ("b/large.rs".to_owned(), vec![0; 101]),
        ]
        .into()
    }

    fn both_kinds() -> [Vec<u8>; 2] {
        [to_zip(&example()).unwrap(), to_tar_gz(&example(), |_| 0).unwrap()]
    }

    #[test]
    fn small_files_come_back_and_large_ones_are_named() {
        for bytes in both_kinds() {
            let (contents, mut expected) = (Contents::unpack(&bytes, SMALL).unwrap(), example());
            expected.remove("b/large.rs");
            assert_eq!(
                (contents.files, contents.oversized),
                (expected, vec!["b/large.rs".to_owned()])
            );
        }
    }

    #[test]
    fn no_path_leads_outside() {
        let names = ["../up.rs", "a/../../up.rs", "a\\..\\up.rs", "/etc/./absolute.rs"];
        let zip = to_zip(&names.map(|name| (name.to_owned(), Vec::new())).into()).unwrap();
        assert_eq!(
            Contents::unpack(&zip, SMALL).unwrap().files.into_keys().collect::<Vec<_>>(),
            ["etc/absolute.rs"]
        );
    }

    #[test]
    fn an_archive_that_is_cut_short_anywhere_is_an_error() {
        for bytes in both_kinds() {
            assert!((0..bytes.len()).all(|len| Contents::unpack(&bytes[..len], SMALL).is_err()));
        }
    }

    #[test]
    fn a_tar_that_claims_too_much_is_refused_before_it_is_read() {
        let mut header = tar::Header::new_ustar();
        header.set_path("target/huge").unwrap();
        header.set_size(5 << 30);
        header.set_cksum();
        assert!(
            Contents::unpack(header.as_bytes(), &|_| None)
                .is_err_and(|error| error.to_string().contains("4 GiB"))
        );
    }
}
