//! pip's variables and files.

use std::env;
use std::path::PathBuf;

use anyhow::{Error, Result};
use configparser::ini::{Ini, IniDefault};

use super::layer::{Settings, configuration_folders, is_yes, read_files, variable, words};

/// An option has the same name in a file and, after `PIP_`, in a variable.
fn settings(option: impl Fn(&str) -> Option<String>) -> Settings {
    Settings {
        index: option("index-url"),
        extra_indexes: option("extra-index-url").map(words),
        no_index: option("no-index").map(is_yes),
        find_links: option("find-links").map(words),
        proxy: option("proxy"),
        authorities: option("cert").map(path),
        client_certificate: option("client-cert").map(path),
        trusted_hosts: option("trusted-host").map(words),
    }
}

fn path(text: String) -> PathBuf {
    let in_home = || Some(env::home_dir()?.join(text.strip_prefix("~/")?));
    in_home().unwrap_or_else(|| text.into())
}

pub(super) fn variables() -> Settings {
    let mut found =
        settings(|name| variable(&format!("PIP_{}", name.to_uppercase().replace('-', "_"))));
    let bundle = || variable("REQUESTS_CA_BUNDLE").or_else(|| variable("CURL_CA_BUNDLE"));
    found.authorities = found.authorities.or_else(|| bundle().map(path));
    found
}

/// In the order in which they override each other.
pub(super) fn files() -> Result<Vec<Settings>> {
    let (name, old_folder, nothing) =
        if cfg!(windows) { ("pip.ini", "pip", "nul") } else { ("pip.conf", ".pip", "/dev/null") };
    let named = variable("PIP_CONFIG_FILE");
    if named.as_deref() == Some(nothing) {
        return Ok(Vec::new());
    }
    let [own, shared] =
        configuration_folders().map(|all| all.into_iter().map(|folder| folder.join("pip")));
    let folders = (variable("VIRTUAL_ENV").map(PathBuf::from).into_iter())
        .chain(own)
        .chain(env::home_dir().map(|home| home.join(old_folder)))
        .chain(cfg!(unix).then(|| "/etc".into()))
        .chain(shared);
    read_files(named.map(path).into_iter().chain(folders.map(|folder| folder.join(name))), parse)
}

fn parse(text: &str) -> Result<Settings> {
    // As in Python, a value goes on in indented lines, and a `#` within it is no comment.
    let mut dialect = IniDefault::default();
    (dialect.multiline, dialect.enable_inline_comments) = (true, false);
    let mut file = Ini::new_from_defaults(dialect);
    file.read(text.to_owned()).map_err(Error::msg)?;
    Ok(settings(|name| {
        let within =
            |section| file.get(section, name).or(file.get(section, &name.replace('-', "_")));
        let value = ["download", "install", "global"].into_iter().find_map(within)?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }))
}
