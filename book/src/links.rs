//! Turns a page's links, which are written for a forge or an editor, into links within the site.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::markdown::{self, Link};
use crate::repository::{Repository, SUMMARY, is_private, join, resolve, split};

pub struct Linker<'a> {
    repository: &'a Repository,
    pages: BTreeSet<String>,
    /// The other files that pages link to. Each needs a listing in the site.
    pub sources: BTreeSet<String>,
}

/// The place of a page in the site. mdBook turns its `.md` into `.html`.
pub fn page_path(page: &str) -> String {
    match split(page) {
        (folder, "README.md") => join(folder, "index.md"),
        _ => page.to_owned(),
    }
}

/// The place of a source file's listing. Web servers hide names that start with a dot.
pub fn listing_path(file: &str) -> String {
    format!("source/{file}.md").replace("/.", "/dot-")
}

impl<'a> Linker<'a> {
    pub fn new(repository: &'a Repository, pages: BTreeSet<String>) -> Self {
        Self { repository, pages, sources: BTreeSet::new() }
    }

    /// `text` is that of `page`. A link to something that the site must lack is left as plain text.
    pub fn rewrite(&mut self, page: &str, text: &str) -> Result<String> {
        let mut edits = Vec::new();
        for link in markdown::links(text).into_iter().filter(is_to_a_file) {
            let url = (self.url(page, &link))
                .with_context(|| format!("{page} links to {}", link.destination))?;
            match url {
                Some(url) => edits.push((link.closing, format!("](<{url}>)"))),
                None if link.is_picture => edits.extend([
                    (link.opening, "*".to_owned()),
                    (link.closing, " (this copy of the course lacks the picture)*".to_owned()),
                ]),
                None => {
                    edits.extend([(link.opening, String::new()), (link.closing, String::new())])
                }
            }
        }
        // From the end, so that no edit moves the text of the next.
        edits.sort_by_key(|(range, _)| range.start);
        let mut text = text.to_owned();
        for (range, new) in edits.into_iter().rev() {
            text.replace_range(range, &new);
        }
        Ok(text)
    }

    fn url(&mut self, page: &str, link: &Link) -> Result<Option<String>> {
        let (path, anchor) =
            link.destination.split_at(link.destination.find('#').unwrap_or(link.destination.len()));
        let mut target = resolve(page, path).context("that is outside the course")?;
        // A forge shows a folder's README.
        if self.repository.has(&join(&target, "README.md")) {
            target = join(&target, "README.md");
        }
        if is_private(&target) || !self.repository.has(&target) {
            return Ok(None);
        }
        let to_root = "../".repeat(page.matches('/').count());
        Ok(Some(if link.is_picture {
            self.embedded(&target)?
        } else if target.ends_with(".md") {
            ensure!(self.pages.contains(&target), "{SUMMARY} does not list that page");
            format!("{to_root}{}{anchor}", page_path(&target))
        } else {
            let url = format!("{to_root}{}", listing_path(&target));
            self.sources.insert(target);
            url
        }))
    }

    /// A preprocessor cannot add files to the site, so a picture travels inside its page.
    fn embedded(&self, picture: &str) -> Result<String> {
        let format = media_type(picture).context("the book shows only PNG, JPEG and SVG")?;
        let bytes = BASE64_STANDARD.encode(self.repository.bytes(picture)?);
        Ok(format!("data:{format};base64,{bytes}"))
    }

    /// The content of the page that shows a linked file.
    pub fn listing(&self, file: &str) -> Result<String> {
        let body = if media_type(file).is_some() {
            format!("![{file}]({})\n", self.embedded(file)?)
        } else if let Ok(text) = self.repository.text(file) {
            markdown::fenced(language(file), &text)
        } else {
            bail!("a page links to {file}, which is neither text nor a picture")
        };
        Ok(format!("# `{file}`\n\n{body}"))
    }
}

/// Not to another site, nor to an anchor of the same page.
fn is_to_a_file(link: &Link) -> bool {
    let destination = &link.destination;
    !(destination.is_empty() || destination.starts_with('#') || destination.contains([':', '@']))
}

fn media_type(file: &str) -> Option<&'static str> {
    match file.rsplit_once('.')?.1 {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

fn language(file: &str) -> &'static str {
    match file.rsplit_once('.').map(|(_, extension)| extension) {
        Some("rs") => "rust",
        Some("cu" | "cuh") => "cpp",
        Some("toml") => "toml",
        Some("json") => "json",
        Some("py") => "python",
        _ => "text",
    }
}
