//! uv's variables and files.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::layer::{Settings, configuration_folders, is_yes, read_files, variable, words};

pub(super) fn variables() -> Settings {
    // An index may be given as `NAME=ADDRESS`.
    let index = |text: String| match text.split_once('=').filter(|(name, _)| !name.contains(':')) {
        Some((name, address)) => with_credentials(name, address),
        None => text,
    };
    let extra = ["UV_INDEX", "UV_EXTRA_INDEX_URL"].into_iter().filter_map(variable);
    Settings {
        index: variable("UV_DEFAULT_INDEX").or_else(|| variable("UV_INDEX_URL")).map(index),
        extra_indexes: unless_empty(extra.flat_map(words).map(index).collect()),
        find_links: variable("UV_FIND_LINKS").map(|list| list.split(',').map(Into::into).collect()),
        client_certificate: variable("SSL_CLIENT_CERT").map(PathBuf::from),
        trusted_hosts: variable("UV_INSECURE_HOST").map(words),
        ..Settings::default()
    }
}

fn unless_empty(list: Vec<String>) -> Option<Vec<String>> {
    (!list.is_empty()).then_some(list)
}

/// The address of the index of this name, with the user and password that variables give it.
fn with_credentials(name: &str, address: &str) -> String {
    let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let parts = ["USERNAME", "PASSWORD"].map(|part| variable(&format!("UV_INDEX_{name}_{part}")));
    if parts == [None, None] {
        return address.to_owned();
    }
    let [user, password] = parts
        .map(|part| utf8_percent_encode(&part.unwrap_or_default(), NON_ALPHANUMERIC).to_string());
    address.replacen("://", &format!("://{user}:{password}@"), 1)
}

/// In the order in which they override each other.
pub(super) fn files() -> Result<Vec<Settings>> {
    if let Some(named) = variable("UV_CONFIG_FILE") {
        return read_files([named.into()], parse);
    }
    if variable("UV_NO_CONFIG").is_some_and(is_yes) {
        return Ok(Vec::new());
    }
    let folders = configuration_folders().into_iter().flatten();
    let folders = folders.chain(cfg!(unix).then(|| "/etc".into()));
    read_files(folders.map(|folder| folder.join("uv/uv.toml")), parse)
}

/// A `uv.toml`, or its table `pip`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Table {
    index: Vec<Index>,
    index_url: Option<String>,
    extra_index_url: Vec<String>,
    no_index: Option<bool>,
    find_links: Option<Vec<String>>,
    allow_insecure_host: Option<Vec<String>>,
    pip: Option<Box<Table>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Index {
    name: String,
    url: String,
    /// It takes the place of the public index.
    default: bool,
    /// It is only for packages that name it.
    explicit: bool,
}

fn parse(text: &str) -> Result<Settings> {
    // The whole error would quote the line, which may hold a password.
    let table = toml::from_str(text).map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    Ok(settings(table))
}

fn settings(table: Table) -> Settings {
    let indexes = |default| {
        let chosen =
            table.index.iter().filter(move |index| !index.explicit && index.default == default);
        chosen.map(|index| with_credentials(&index.name, &index.url))
    };
    let general = Settings {
        index: indexes(true).next().or(table.index_url),
        extra_indexes: unless_empty(indexes(false).chain(table.extra_index_url).collect()),
        no_index: table.no_index,
        find_links: table.find_links,
        trusted_hosts: table.allow_insecure_host,
        ..Settings::default()
    };
    table.pip.map(|pip| settings(*pip)).unwrap_or_default().or(general)
}
