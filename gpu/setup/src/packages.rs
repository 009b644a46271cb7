//! Which files make a toolkit. They are listed with their checksums, so no index has to be trusted.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::Deserialize;

const LIST: &str = include_str!("../packages.toml");

/// A wheel, which is a zip archive.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    /// `NAME-VERSION-TAGS.whl`.
    pub file: String,
    pub sha256: String,
    pub bytes: u64,
    /// The size of all that it holds.
    pub unpacked: u64,
    /// Whether kernels compile without it.
    #[serde(default)]
    pub is_extra: bool,
}

impl Package {
    /// Its name in an index.
    pub fn project(&self) -> String {
        self.file.split('-').next().unwrap_or_default().replace('_', "-")
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.project(), self.file.split('-').nth(1).unwrap_or_default())
    }
}

/// Such as `linux-x86_64`.
pub fn system() -> String {
    format!("{OS}-{ARCH}")
}

/// The packages of the built-in list, or of another. Some systems have none.
pub fn for_this_system(other_list: Option<&Path>) -> Result<Vec<Package>> {
    let Some(path) = other_list else { return listed(LIST, &system()) };
    let read = || listed(&fs::read_to_string(path)?, &system());
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn listed(list: &str, system: &str) -> Result<Vec<Package>> {
    let mut systems: BTreeMap<String, Vec<Package>> = toml::from_str(list)?;
    Ok(systems.remove(system).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_gets_its_own_build_of_one_release() {
        let names = |system, tag: &str, is_extra| -> Vec<String> {
            let packages = listed(LIST, system).unwrap();
            assert!(packages.iter().all(|package| package.file.ends_with(tag)), "{system}");
            let part = packages.iter().filter(|package| package.is_extra == is_extra);
            part.map(Package::to_string).collect()
        };
        let [kernels, programs] =
            [false, true].map(|part| names("linux-x86_64", "x86_64.whl", part));
        assert!(kernels.iter().any(|name| name.starts_with("nvidia-cuda-nvrtc 13.")));
        assert!(programs.iter().any(|name| name.starts_with("nvidia-cuda-nvcc 13.")));
        assert_eq!(names("linux-aarch64", "aarch64.whl", false), kernels);
        assert_eq!(names("linux-aarch64", "aarch64.whl", true), programs);
        assert_eq!(names("windows-x86_64", "win_amd64.whl", false), kernels);
        assert!(names("windows-x86_64", "win_amd64.whl", true).is_empty());
        assert!(listed(LIST, "macos-aarch64").unwrap().is_empty());
    }
}
