//! The measured figures in the pages, which templates work out from data files. See `README.md`.

mod data;
mod filters;
mod markers;
#[cfg(test)]
mod tests;
mod topics;

use anyhow::{Context, Result, ensure};

use self::markers::Slot;
use self::topics::Topics;
use crate::markdown::line_of;
use crate::repository::{Repository, split};

/// A line for each fault. A figure that differs from what its data give is one.
pub fn faults(repository: &Repository) -> Result<Vec<String>> {
    let Survey { outdated, mut faults } = Survey::of(repository)?;
    for page in &outdated {
        faults.extend(page.changes.iter().map(|change| page.describe(change)));
    }
    Ok(faults)
}

/// Brings every figure up to date, and returns the faults that this does not mend.
pub fn rewrite(repository: &Repository) -> Result<Vec<String>> {
    let Survey { outdated, faults } = Survey::of(repository)?;
    for page in &outdated {
        repository.write(&page.path, &page.updated())?;
        println!("Rewrote {}", page.path);
    }
    Ok(faults)
}

/// What a comparison of all pages with the data has found.
struct Survey {
    outdated: Vec<Page>,
    faults: Vec<String>,
}

impl Survey {
    fn of(repository: &Repository) -> Result<Self> {
        let files = repository.files()?;
        let mut topics = Topics::new(repository)?;
        let (mut outdated, mut faults) = (Vec::new(), Vec::new());
        for path in files.iter().filter(|file| file.ends_with(".md")) {
            let text = repository.text(path)?;
            let (slots, broken) = markers::slots(&text);
            faults.extend(broken.iter().map(|(line, fault)| format!("{path}:{line}: {fault}")));
            let mut changes = Vec::new();
            for slot in slots {
                let line = line_of(&text, slot.content.start);
                match change(&mut topics, &text, slot) {
                    Ok(change) => changes.extend(change),
                    Err(error) => faults.push(format!("{path}:{line}: {error:#}")),
                }
            }
            if !changes.is_empty() {
                outdated.push(Page { path: path.clone(), text, changes });
            }
        }
        // A handout may lack the page that uses a file, and a fault may have hidden a use.
        if faults.is_empty() && !repository.is_handout() {
            let unused = files
                .iter()
                .filter(|file| is_for_pages(repository, &files, file) && !topics.has_read(file));
            faults.extend(unused.map(|file| format!("{file}: no page uses this file")));
        }
        Ok(Self { outdated, faults })
    }
}

/// Whether it is a template, or a data file of `docs` or of a crate that the crate's code does not name.
fn is_for_pages(repository: &Repository, files: &[String], file: &str) -> bool {
    let (folder, name) = split(file);
    let Some(owner) = folder.strip_suffix("data") else { return folder == topics::FOLDER };
    let mut code = files.iter().filter(|file| file.starts_with(owner) && file.ends_with(".rs"));
    let mention = format!("data/{name}");
    data::has_known_format(file)
        && (owner == "docs/" || repository.has(&format!("{owner}Cargo.toml")))
        && !code.any(|file| repository.text(file).is_ok_and(|text| text.contains(&mention)))
}

/// A slot, and the text that it should hold but does not.
struct Change {
    slot: Slot,
    wanted: String,
}

fn change(topics: &mut Topics, page: &str, slot: Slot) -> Result<Option<Change>> {
    let name = &slot.name;
    let Some(figure) = topics.figure(name).with_context(|| format!("`{name}`"))? else {
        return Ok(None);
    };
    let wanted = if slot.is_block {
        let line_end = if page.contains("\r\n") { "\r\n" } else { "\n" };
        format!("\n{figure}\n").replace('\n', line_end)
    } else {
        ensure!(!figure.contains('\n'), "`{name}` has several lines, so each marker needs its own");
        figure
    };
    let is_same = page[slot.content.clone()].lines().eq(wanted.lines());
    Ok((!is_same).then_some(Change { slot, wanted }))
}

struct Page {
    path: String,
    text: String,
    changes: Vec<Change>,
}

impl Page {
    fn updated(&self) -> String {
        let mut text = self.text.clone();
        // From the end, so that the earlier ranges stay true.
        for Change { slot, wanted } in self.changes.iter().rev() {
            text.replace_range(slot.content.clone(), wanted);
        }
        text
    }

    /// Names the first line that differs.
    fn describe(&self, Change { slot, wanted }: &Change) -> String {
        let found = &self.text[slot.content.clone()];
        let alike = found.lines().zip(wanted.lines()).take_while(|(a, b)| a == b).count();
        let [found, wanted] = [found, wanted].map(|text| text.lines().nth(alike).unwrap_or(""));
        let line = line_of(&self.text, slot.content.start) + alike;
        format!(
            "{}:{line}: the page has {found:?}, but `{}` gives {wanted:?}; run `cargo run -p book -- figures`",
            self.path, slot.name
        )
    }
}
