//! What must hold in the whole course: the book has every page, and the compiler sees all their Rust.

use anyhow::Result;

use crate::markdown::{self, Link};
use crate::repository::{Repository, SUMMARY, join, split};

/// A line for each fault.
pub fn faults(repository: &Repository) -> Result<Vec<String>> {
    let files = repository.files()?;
    let pages: Vec<_> =
        files.iter().filter(|file| file.ends_with(".md") && *file != SUMMARY).collect();
    let mut faults = Vec::new();

    let summary = repository.text(SUMMARY)?;
    let name_of = |link: &Link| &summary[link.opening.end..link.closing.start];
    let mut listed = Vec::new();
    for page in markdown::links(&summary).iter().map(name_of) {
        listed.push(page.to_owned());
        listed.extend(repository.statements(page)?);
    }
    for page in pages.iter().filter(|page| !listed.contains(page)) {
        faults.push(format!("{page}: this page is not in the book; add it to {SUMMARY}"));
    }
    for page in listed.iter().filter(|page| !repository.has(page)) {
        faults.push(format!("{SUMMARY}: there is no {page}"));
    }

    let compiled = (files.iter())
        .filter(|file| file.ends_with(".rs") && is_compiled(repository, file))
        .map(|file| Ok(whole_lines(&repository.text(file)?)))
        .collect::<Result<Vec<_>>>()?;
    for page in pages {
        let text = repository.text(page)?;
        // Wrapping a paragraph anew may join a fence to the line before it. All that follows is then shown as code.
        let is_joined = |line: &str| line.contains("```") && !line.trim_start().starts_with("```");
        for (number, _) in (1..).zip(text.lines()).filter(|(_, line)| is_joined(line)) {
            faults.push(format!("{page}:{number}: a fence must start its line"));
        }
        for block in markdown::rust_blocks(&text) {
            let quoted = whole_lines(&block.code);
            if !compiled.iter().any(|source| source.contains(&quoted)) {
                faults.push(format!(
                    "{page}:{}: no compiled file outside the solutions has these lines in a row",
                    block.line
                ));
            }
        }
    }
    Ok(faults)
}

/// Each line without its indentation, between line breaks, so that half a line matches nothing.
fn whole_lines(code: &str) -> String {
    code.lines().fold("\n".to_owned(), |lines, line| lines + line.trim() + "\n")
}

/// Whether cargo starts at this file, or reaches it through `mod` lines.
fn is_compiled(repository: &Repository, file: &str) -> bool {
    if is_crate_root(repository, file) || is_declared_by_a_lab(repository, file) {
        return true;
    }
    let module = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs")).unwrap_or(file);
    let (folder, name) = split(module);
    let declaration = format!("mod {name};");
    let declares = |line: &str| !line.trim().starts_with("//") && line.ends_with(&declaration);
    let [main, lib, index] = ["main.rs", "lib.rs", "mod.rs"].map(|name| join(folder, name));
    [main, lib, index, format!("{folder}.rs")].iter().any(|parent| {
        parent != file
            && repository.text(parent).is_ok_and(|text| text.lines().any(declares))
            && is_compiled(repository, parent)
    })
}

/// Whether it is a starter, a judge or a given file, whose `mod` lines a lab's build script writes.
fn is_declared_by_a_lab(repository: &Repository, file: &str) -> bool {
    let Some((lab, path)) = file.split_once("/src/") else { return false };
    let is_shared = path.starts_with("given/") || path.starts_with("judge/");
    (repository.exercises(lab))
        .is_ok_and(|entries| entries.iter().any(|entry| is_shared || entry.file == path))
}

fn is_crate_root(repository: &Repository, file: &str) -> bool {
    let is_package = |folder| repository.has(&join(folder, "Cargo.toml"));
    let (folder, name) = split(file);
    let (package, folder_name) = split(folder);
    match (folder_name, name) {
        ("src", "main.rs" | "lib.rs") | ("tests" | "benches" | "examples", _) => {
            is_package(package)
        }
        (_, "build.rs") => is_package(folder),
        _ => false,
    }
}
