//! A lab's `exercises.toml`: what can be known of its exercises without compiling them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::words::Level;

/// Names the one exercise that a lab's build is to hold with those that it needs, in place of all those of its levels.
pub const ONLY_EXERCISE: &str = "WARPLAB_EXERCISE";

/// The folder of a lab that holds its starters in C++, each under its path from `src` on.
pub const STARTERS: &str = "starters";

/// A lab's exercises.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    /// In the order that a student should do them.
    #[serde(rename = "exercise")]
    pub exercises: Vec<Entry>,
    /// Its files that students must have, although they answer other exercises.
    #[serde(default, rename = "leak")]
    pub leaks: Vec<Leak>,
}

/// A starter or a given file that holds much of the answer to exercises of other labs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leak {
    /// From the lab's `src` on. Its twin in C++ is meant too.
    pub file: String,
    /// Each as `LAB/NAME`.
    pub answers: Vec<String>,
}

/// One exercise.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Unique in its lab.
    pub name: String,
    /// How much it asks for.
    pub level: Level,
    /// The file to edit, from the lab's `src` on. Its solution has the same path under `src/solutions`.
    pub file: String,
    /// The items of that file that the judge takes, in the order of its parameters. A path that starts
    /// with one of `needs` is in that exercise's file. A lab with a `table.rs` has none.
    #[serde(default)]
    pub calls: Vec<String>,
    /// Earlier exercises whose code this one uses. No others are compiled with it.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The page that states the task, from the lab's folder on.
    #[serde(default = "readme")]
    pub manual: String,
    /// The gentlest first.
    pub hints: Vec<String>,
    /// For a student who writes C++, if `hints` are about Rust.
    #[serde(default)]
    pub cuda_hints: Vec<String>,
    /// The functions that a `.cu` file with host code must have. The judge's `in_cpp` calls them.
    #[serde(default)]
    pub cuda_host: Vec<String>,
    /// The digest of each other starter that a release had. One that is handed in earns nothing either.
    #[serde(default)]
    pub earlier_starters: Vec<String>,
}

fn readme() -> String {
    "README.md".to_owned()
}

impl Entry {
    /// Its name as Rust spells a module's.
    pub fn module(&self) -> String {
        module_name(&self.name)
    }
}

/// The C++ file that goes with a Rust file.
pub fn as_cuda(rust_path: &str) -> String {
    format!("{}.cu", rust_path.strip_suffix(".rs").unwrap_or(rust_path))
}

/// An exercise's name as Rust spells a module's. Its judge is `src/judge/THIS.rs`.
pub fn module_name(exercise: &str) -> String {
    exercise.to_lowercase().replace('-', "_")
}

/// The macro that is defined while this exercise's C++ is compiled.
pub fn cpp_macro(exercise: &str) -> String {
    format!("EXERCISE_{}", module_name(exercise).to_uppercase())
}

impl Catalog {
    /// Its name in a lab's folder.
    pub const FILE: &str = "exercises.toml";

    /// Reads the catalog of the lab in this folder.
    pub fn read(lab: &Path) -> Result<Self> {
        let path = lab.join(Self::FILE);
        let parsed =
            fs::read_to_string(&path).map_err(Into::into).and_then(|text| Self::parse(&text));
        parsed.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Fails, with the cause, if `text` is no catalog.
    pub fn parse(text: &str) -> Result<Self> {
        let catalog: Self = toml::from_str(text)?;
        for (position, Entry { name, file, needs, .. }) in catalog.exercises.iter().enumerate() {
            let is_earlier =
                |name: &String| catalog.exercises[..position].iter().any(|one| one.name == *name);
            ensure!(!is_earlier(name), "two exercises are called `{name}`");
            for needed in needs {
                ensure!(
                    is_earlier(needed),
                    "`{name}` needs `{needed}`, which is not among the exercises before it"
                );
            }
            let is_plain = |part: &str| {
                !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            };
            let is_source =
                file.strip_suffix(".rs").is_some_and(|stem| stem.split('/').all(is_plain));
            ensure!(
                is_source,
                "the file of `{name}` must be a path under `src`, such as `basic.rs`"
            );
        }
        Ok(catalog)
    }

    /// Whether the lab declares its modules by hand, and lists its exercises in `src/table.rs`.
    pub fn has_table(&self) -> bool {
        self.exercises.iter().all(|entry| entry.calls.is_empty())
    }

    /// `entry`, and all the exercises that it needs, directly or not.
    pub fn with_needs<'a>(&'a self, entry: &'a Entry) -> Vec<&'a Entry> {
        let mut found = vec![entry];
        // An exercise needs only earlier ones, so one pass backwards finds them all.
        for earlier in self.exercises.iter().rev() {
            if found.iter().any(|later| later.needs.contains(&earlier.name)) {
                found.push(earlier);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(name: &str, level: &str, file: &str) -> String {
        format!("[[exercise]]\nname = {name:?}\nlevel = {level:?}\nfile = {file:?}\nhints = []\n")
    }

    fn needing(name: &str, needed: &str) -> String {
        entry(name, "basic", "a.rs") + &format!("needs = [{needed:?}]\n")
    }

    #[test]
    fn a_bad_entry_is_refused_with_its_cause() {
        let good = entry("sum", "basic", "basic/sum.rs");
        assert_eq!(Catalog::parse(&good).unwrap().exercises[0].file, "basic/sum.rs");
        for (text, cause) in [
            (entry("sum", "easy", "a.rs"), "expected one of `basic`"),
            (entry("sum", "basic", "../a.rs"), "under `src`"),
            (good.repeat(2), "two exercises"),
            (needing("scan", "sum") + &good, "not among the exercises before it"),
        ] {
            assert!(Catalog::parse(&text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn needs_are_followed_to_their_end() {
        let plain = |name| entry(name, "basic", "a.rs");
        let text = [plain("a"), plain("other"), needing("b", "a"), needing("c", "b")].concat();
        let catalog = Catalog::parse(&text).unwrap();
        let found = catalog.with_needs(&catalog.exercises[3]);
        assert!(found.iter().map(|entry| &entry.name).eq(["c", "b", "a"]));
    }
}
