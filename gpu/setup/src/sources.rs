//! Finds a package in the user's indexes and folders.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;

use crate::default_index;
use crate::http::{Client, Url, check_status, origin, resolve};
use crate::packages::Package;
use crate::settings::Settings;

/// Something on this machine, or on a server.
pub enum Place {
    Local(PathBuf),
    Remote(Url),
}

impl Place {
    fn parse(text: &str, client: &mut Client) -> Result<Self> {
        Ok(match text.strip_prefix("file://") {
            Some(path) => {
                let path = if cfg!(windows) { path.trim_start_matches('/') } else { path };
                Self::Local(percent_decode_str(path).decode_utf8()?.into_owned().into())
            }
            None if text.contains("://") => Self::Remote(client.adopt(text)?),
            None => Self::Local(text.into()),
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(f),
            Self::Remote(url) => origin(url).fmt(f),
        }
    }
}

enum Source {
    /// One folder or page with the wheels of all projects.
    Links(Place),
    /// A folder or page for each project.
    Index(Place),
}

/// In the order in which they are asked.
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn new(settings: &Settings, client: &mut Client) -> Result<Self> {
        let mut sources = Vec::new();
        for links in settings.find_links.iter().flatten() {
            sources.push(Source::Links(Place::parse(links, client)?));
        }
        if settings.no_index != Some(true) {
            let main = settings.index.clone().map_or_else(default_index::address, Ok)?;
            for index in settings.extra_indexes.iter().flatten().chain([&main]) {
                let folder = format!("{}/", index.trim_end_matches('/'));
                sources.push(Source::Index(Place::parse(&folder, client)?));
            }
        }
        Ok(Self(sources))
    }

    /// The package's file, in the first source that has it.
    pub fn find(&self, package: &Package, client: &Client) -> Result<Place> {
        let mut reasons = String::new();
        for source in &self.0 {
            let (Source::Links(place) | Source::Index(place)) = source;
            match source.find(package, client) {
                Ok(Some(file)) => return Ok(file),
                Ok(None) => reasons += &format!("\n  {place} does not have it"),
                Err(error) => reasons += &format!("\n  {error:#}"),
            }
        }
        bail!(
            "cannot find {package} ({}){reasons}\nPIP_INDEX_URL names another index, and \
             PIP_FIND_LINKS a folder that has the file",
            package.file
        )
    }
}

impl Source {
    fn find(&self, package: &Package, client: &Client) -> Result<Option<Place>> {
        let in_folder = |folder: &PathBuf| {
            Some(folder.join(&package.file)).filter(|file| file.is_file()).map(Place::Local)
        };
        match self {
            Self::Links(Place::Local(folder)) => Ok(in_folder(folder)),
            Self::Index(Place::Local(folder)) => Ok(in_folder(&folder.join(package.project()))),
            Self::Links(Place::Remote(page)) => link_on(page, &package.file, client),
            Self::Index(Place::Remote(index)) => {
                link_on(&resolve(index, &format!("{}/", package.project()))?, &package.file, client)
            }
        }
    }
}

/// Where a page's link to a file of this name leads.
fn link_on(page: &Url, file: &str, client: &Client) -> Result<Option<Place>> {
    let (page, mut response) = client.get(page, ("Accept", "text/html"))?;
    if response.status() == 404 {
        return Ok(None);
    }
    check_status(&page, &response)?;
    let html = String::from_utf8_lossy(&response.body_mut().read_to_vec()?).into_owned();
    let document = tl::parse(&html, tl::ParserOptions::default())?;
    let links = document.nodes().iter().filter_map(|node| {
        let href = node.as_tag()?.attributes().get("href")??.as_utf8_str().replace("&amp;", "&");
        resolve(&page, href.split('#').next()?).ok()
    });
    let mut links = links.filter(|link| link.path().rsplit('/').next() == Some(file));
    Ok(links.next().map(Place::Remote))
}
