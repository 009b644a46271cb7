//! The files of a copy of the course. A path starts at its root, and has `/` on every system.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use lab_schema::catalog::{Catalog, Entry};

pub const SUMMARY: &str = "book/site/SUMMARY.md";
/// Only a handout has this file.
pub const MANIFEST: &str = ".course/manifest.json";

#[derive(Clone)]
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    pub fn open(root: impl Into<PathBuf>) -> Result<Self> {
        let repository = Self { root: root.into() };
        ensure!(repository.has("book.toml"), "run this in the course's root, beside book.toml");
        Ok(repository)
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    pub fn is_handout(&self) -> bool {
        self.has(MANIFEST)
    }

    /// Whether this is a handout that has cause to lack `path`: it is private, or its lab is absent.
    pub fn withholds(&self, path: &str) -> bool {
        let left_out = if is_private(path) { path } else { top_of(path) };
        self.is_handout() && !self.root.join(left_out).exists()
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>> {
        fs::read(self.root.join(path)).with_context(|| format!("cannot read {path}"))
    }

    pub fn text(&self, path: &str) -> Result<String> {
        String::from_utf8(self.bytes(path)?).with_context(|| format!("{path} is not UTF-8 text"))
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        fs::write(self.root.join(path), text).with_context(|| format!("cannot write {path}"))
    }

    /// The exercises of the lab in `folder`; none if that is no lab.
    pub fn exercises(&self, folder: &str) -> Result<Vec<Entry>> {
        match self.has(&join(folder, Catalog::FILE)) {
            true => Ok(Catalog::read(&self.root.join(folder))?.exercises),
            false => Ok(Vec::new()),
        }
    }

    /// The pages that the book puts below `page` by itself: below a lab's README, its exercises' statements.
    pub fn statements(&self, page: &str) -> Result<Vec<String>> {
        let Some(lab) = page.strip_suffix("/README.md") else { return Ok(Vec::new()) };
        let mut pages = vec![page.to_owned()];
        for manual in self.exercises(lab)?.iter().map(|entry| join(lab, &entry.manual)) {
            pages.extend((!pages.contains(&manual)).then_some(manual));
        }
        Ok(pages.split_off(1))
    }

    /// Every file that is neither hidden nor private, in order.
    pub fn files(&self) -> Result<Vec<String>> {
        let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.root.join(&folder))? {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let path = join(&folder, &name);
                if name.starts_with('.') || is_private(&path) {
                    continue;
                }
                if entry.file_type()?.is_dir() { folders.push(path) } else { files.push(path) }
            }
        }
        files.sort();
        Ok(files)
    }
}

/// Whether a file must stay out of the site: a solution, a build's output, a fetched package, or a class's marks.
pub fn is_private(path: &str) -> bool {
    // As in a handout, a copy such as `src/solutions-old` counts too.
    matches!(top_of(path), "target" | "grades")
        || path.contains("/node_modules")
        || path.to_lowercase().contains("solution")
}

fn top_of(path: &str) -> &str {
    path.split('/').next().unwrap_or_default()
}

/// A path's folder, and its last part.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Where a relative link on `page` leads, unless that is outside the repository.
pub fn resolve(page: &str, link: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in split(page).0.split('/').chain(link.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}
