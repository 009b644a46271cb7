//! The settings of one place, such as a file, and what pip's and uv's places have in common.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result};

/// Each is `None` if it is not set.
#[derive(Debug, Default)]
pub struct Settings {
    pub index: Option<String>,
    /// They are asked before `index`.
    pub extra_indexes: Option<Vec<String>>,
    /// Whether no index at all may be asked.
    pub no_index: Option<bool>,
    /// Folders and pages that list wheels.
    pub find_links: Option<Vec<String>>,
    pub proxy: Option<String>,
    /// A file of certificate authorities, which are trusted beside the system's.
    pub authorities: Option<PathBuf>,
    /// A file with a certificate and its key, to show to servers.
    pub client_certificate: Option<PathBuf>,
    /// Hosts whose certificates are not checked, each with or without a port.
    pub trusted_hosts: Option<Vec<String>>,
}

impl Settings {
    /// These settings, with the gaps filled from `other`.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            index: self.index.or(other.index),
            extra_indexes: self.extra_indexes.or(other.extra_indexes),
            no_index: self.no_index.or(other.no_index),
            find_links: self.find_links.or(other.find_links),
            proxy: self.proxy.or(other.proxy),
            authorities: self.authorities.or(other.authorities),
            client_certificate: self.client_certificate.or(other.client_certificate),
            trusted_hosts: self.trusted_hosts.or(other.trusted_hosts),
        }
    }
}

/// A variable of the environment, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn words(list: String) -> Vec<String> {
    list.split_whitespace().map(str::to_owned).collect()
}

pub(super) fn is_yes(value: String) -> bool {
    ["1", "on", "t", "true", "y", "yes"].contains(&value.to_lowercase().as_str())
}

/// The folders in which programs keep their settings, the user's own first.
pub(super) fn configuration_folders() -> [Vec<PathBuf>; 2] {
    let named = |name| variable(name).map(PathBuf::from);
    if cfg!(windows) {
        return ["APPDATA", "PROGRAMDATA"].map(|name| named(name).into_iter().collect());
    }
    let own = named("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")));
    let shared = variable("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".to_owned());
    [own.into_iter().collect(), env::split_paths(&shared).collect()]
}

/// The settings in each of these files that exists.
pub(super) fn read_files(
    paths: impl IntoIterator<Item = PathBuf>,
    parse: fn(&str) -> Result<Settings>,
) -> Result<Vec<Settings>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    let read = |path: &Path| match fs::read(path) {
        Ok(bytes) => parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}')),
        // Such a file is not meant for this user.
        Err(error) if [NotFound, NotADirectory, PermissionDenied].contains(&error.kind()) => {
            Ok(Settings::default())
        }
        Err(error) => Err(error.into()),
    };
    let in_context =
        |path: PathBuf| read(&path).with_context(|| format!("cannot read {}", path.display()));
    paths.into_iter().map(in_context).collect()
}
