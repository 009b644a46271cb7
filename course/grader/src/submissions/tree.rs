//! Reads what was handed in, archives within archives included. What cannot be read spoils nothing else.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use course_copy::archive::{self, Allowance};
use course_copy::text::text_of;

const MAX_SOURCE_BYTES: u64 = 256 << 10;
const MAX_INNER_ARCHIVE_BYTES: u64 = 256 << 20;
/// What a whole class's download may unpack to. Only one student's archive is in memory at a time.
const MAX_DOWNLOAD_GIB: u64 = 64;
/// A bulk download holds archives, and a student may have zipped the one from `pack` again.
const MAX_NESTING: usize = 3;
/// Folders that hold nothing that a student wrote for marking.
const IGNORED: [&str; 5] = ["__MACOSX", "target", ".git", ".course", ".warplab"];

/// Each file, or why it could not be read. An archive stands as a folder of its own name.
///
/// A file that is not wanted is empty, but is there: a student who sent only a PDF is not absent.
pub type Tree = BTreeMap<String, Result<Vec<u8>, String>>;

/// Whether a file could be an exercise's.
pub type Wanted<'a> = &'a dyn Fn(&str) -> bool;

/// The paths of the tree start with `name`.
pub fn read(path: &Path, name: &str, wanted: Wanted<'_>) -> Tree {
    let reader = Reader { wanted };
    let tree = if path.is_dir() {
        reader.folder(path, name)
    } else if archive::stem_of(name).is_some() {
        File::open(path).map_err(Into::into).and_then(|file| {
            reader.archive(BufReader::new(file), name, 0, &Allowance::of_gib(MAX_DOWNLOAD_GIB))
        })
    } else {
        reader.file_on_disk(path, name)
    };
    or_reason(tree, name)
}

/// Something must stand under `path` in any case, or its student would seem to have sent nothing.
fn or_reason(tree: Result<Tree>, path: &str) -> Tree {
    let reason = match tree {
        Ok(tree) if !tree.is_empty() => return tree,
        Ok(_) => "it is empty".to_owned(),
        Err(error) => format!("{error:#}"),
    };
    Tree::from([(path.to_owned(), Err(reason))])
}

/// The first part is the instructor's to name.
fn is_ignored(path: &str) -> bool {
    let is_litter = |part: &str| IGNORED.contains(&part) || part.starts_with("._");
    path.split('/').skip(1).any(is_litter) || path.contains("/src/solutions/")
}

fn read_at_most(content: &mut dyn Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it has more than {} KiB", limit >> 10);
    Ok(bytes)
}

struct Reader<'a> {
    wanted: Wanted<'a>,
}

impl Reader<'_> {
    fn folder(&self, folder: &Path, prefix: &str) -> Result<Tree> {
        let mut tree = Tree::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            // Unpacking an archive from Windows leaves names that are not UTF-8.
            let path = format!("{prefix}/{}", text_of(entry.file_name().as_encoded_bytes()));
            let read = match entry.file_type()? {
                _ if is_ignored(&path) => continue,
                kind if kind.is_dir() => self.folder(&entry.path(), &path),
                kind if kind.is_file() => self.file_on_disk(&entry.path(), &path),
                // A student's link could lead to a solution.
                _ if (self.wanted)(&path) || archive::stem_of(&path).is_some() => {
                    Err(anyhow!("it is a link"))
                }
                _ => continue,
            };
            tree.extend(read.unwrap_or_else(|error| or_reason(Err(error), &path)));
        }
        Ok(tree)
    }

    fn file_on_disk(&self, file: &Path, path: &str) -> Result<Tree> {
        self.file(&mut File::open(file)?, path, 0, &Allowance::default())
    }

    /// `depth` counts the archives around it, but for the one that the instructor named.
    fn file(
        &self,
        content: &mut dyn Read,
        path: &str,
        depth: usize,
        allowance: &Allowance,
    ) -> Result<Tree> {
        if archive::stem_of(path).is_none() {
            let is_wanted = (self.wanted)(path);
            let bytes = if is_wanted { read_at_most(content, MAX_SOURCE_BYTES)? } else { vec![] };
            allowance.keep(&bytes)?;
            return Ok(Tree::from([(path.to_owned(), Ok(bytes))]));
        }
        ensure!(depth < MAX_NESTING, "it lies inside too many archives");
        let bytes = read_at_most(content, MAX_INNER_ARCHIVE_BYTES)?;
        // Each student's archive has an allowance of its own, and shares it with those inside it.
        let own = Allowance::default();
        let allowance = if depth == 0 { &own } else { allowance };
        Ok(or_reason(self.archive(Cursor::new(bytes), path, depth + 1, allowance), path))
    }

    fn archive(
        &self,
        content: impl Read + Seek,
        prefix: &str,
        depth: usize,
        allowance: &Allowance,
    ) -> Result<Tree> {
        let mut tree = Tree::new();
        archive::walk(content, allowance, &mut |inner, content| {
            let path = format!("{prefix}/{inner}");
            if !is_ignored(&path) {
                tree.extend(or_reason(self.file(content, &path, depth, allowance), &path));
            }
            Ok(())
        })?;
        Ok(tree)
    }
}
