//! A folder's contents, held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Paths start at the folder, and have `/` between their parts.
#[derive(Clone, Default)]
pub struct Tree {
    pub files: BTreeMap<String, Vec<u8>>,
    /// They matter: cargo refuses one that a pattern among the workspace's members matches.
    empty_folders: BTreeSet<String>,
}

impl Tree {
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut tree, mut prefixes) = (Self::default(), vec![String::new()]);
        while let Some(prefix) = prefixes.pop() {
            let here = folder.join(&prefix);
            let entries = fs::read_dir(&here).with_context(|| here.display().to_string())?;
            let entries = entries.collect::<Result<Vec<_>, _>>()?;
            if entries.is_empty() && !prefix.is_empty() {
                tree.empty_folders.insert(prefix.clone());
            }
            for entry in entries {
                let path = format!("{prefix}{}", entry.file_name().display());
                if entry.file_type()?.is_dir() {
                    prefixes.push(path + "/");
                } else {
                    tree.files.insert(path, fs::read(entry.path())?);
                }
            }
        }
        Ok(tree)
    }

    /// Makes `folder` hold this and nothing else. A file that is right already keeps its time, so cargo
    /// builds only what has changed.
    pub fn write(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let present = Self::read(folder)?;
        let stale = present.files.keys().filter(|path| !self.files.contains_key(*path));
        for path in stale.chain(&present.empty_folders).map(|path| folder.join(path)) {
            if path.is_dir() {
                fs::remove_dir(&path)?
            } else {
                fs::remove_file(&path)?
            }
            for parent in path.ancestors().skip(1).take_while(|parent| *parent != folder) {
                if fs::read_dir(parent)?.next().is_some() {
                    break;
                }
                fs::remove_dir(parent)?;
            }
        }
        for (path, bytes) in &self.files {
            if present.files.get(path) != Some(bytes) {
                let path = folder.join(path);
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                fs::write(path, bytes)?;
            }
        }
        Ok(self.empty_folders.iter().try_for_each(|path| fs::create_dir_all(folder.join(path)))?)
    }

    pub fn text(&self, path: &str) -> Result<&str> {
        Ok(str::from_utf8(self.files.get(path).with_context(|| format!("there is no {path}"))?)?)
    }

    pub fn put(&mut self, path: &str, contents: impl Into<Vec<u8>>) {
        self.files.insert(path.to_owned(), contents.into());
    }

    /// What lies in one of its folders.
    pub fn within(&self, folder: &str) -> Self {
        let prefix = format!("{folder}/");
        let files = self.files.iter().filter_map(|(path, bytes)| {
            Some((path.strip_prefix(&prefix)?.to_owned(), bytes.clone()))
        });
        Self { files: files.collect(), ..Self::default() }
    }

    /// Makes `folder` hold the files of `contents`, and nothing else.
    pub fn replace(&mut self, folder: &str, contents: &Self) {
        let prefix = format!("{folder}/");
        self.files.retain(|path, _| !path.starts_with(&prefix));
        for (path, bytes) in &contents.files {
            self.put(&format!("{prefix}{path}"), bytes.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_removes_what_is_stale_and_leaves_alone_what_is_right() {
        let folder = tempfile::tempdir().unwrap();
        let mut tree = Tree::default();
        for path in ["kept", "changed", "old/lab/gone"] {
            tree.put(path, "before");
        }
        tree.write(folder.path()).unwrap();
        let kept = fs::File::options().append(true).open(folder.path().join("kept")).unwrap();
        kept.set_modified(std::time::UNIX_EPOCH).unwrap();

        tree.replace("old", &Tree::default());
        tree.put("changed", "after");
        tree.write(folder.path()).unwrap();
        assert_eq!(Tree::read(folder.path()).unwrap().files, tree.files);
        assert!(!folder.path().join("old").exists());
        assert_eq!(kept.metadata().unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
    }
}
