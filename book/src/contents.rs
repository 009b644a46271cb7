//! Fills mdBook's outline, whose chapters are empty and named after files, with those files.
//!
//! An item is `{"Chapter": {..}}`, `{"PartTitle": ".."}` or `"Separator"`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::links::{Linker, listing_path, page_path};
use crate::markdown;
use crate::repository::{Repository, SUMMARY, is_private};

/// The whole book. Pages that this copy of the course lacks are left out.
pub fn fill(repository: &Repository, outline: &[Value]) -> Result<Vec<Value>> {
    let outline = &with_statements(repository, outline)?;
    let mut linker = Linker::new(repository, pages(outline));
    let mut items = fill_items(repository, &mut linker, outline)?;
    items.extend([json!("Separator"), source_files(&linker)?]);
    Ok(items)
}

/// The outline, with the statements that it does not list below their labs.
fn with_statements(repository: &Repository, outline: &[Value]) -> Result<Vec<Value>> {
    let (listed, mut outline) = (pages(outline), outline.to_vec());
    for item in &mut outline {
        let Some(page) = page_of(item) else { continue };
        let mut below = children(item).to_vec();
        for page in repository.statements(page)?.iter().filter(|page| !listed.contains(*page)) {
            below.push(json!({"Chapter": {"name": page, "number": [0, below.len()]}}));
        }
        item["Chapter"]["sub_items"] = below.into();
    }
    Ok(outline)
}

fn page_of(item: &Value) -> Option<&str> {
    item["Chapter"]["name"].as_str()
}

fn children(item: &Value) -> &[Value] {
    item["Chapter"]["sub_items"].as_array().map_or(&[], Vec::as_slice)
}

fn pages(outline: &[Value]) -> BTreeSet<String> {
    let with_children =
        |item| page_of(item).map(str::to_owned).into_iter().chain(pages(children(item)));
    outline.iter().flat_map(with_children).collect()
}

fn fill_items(
    repository: &Repository,
    linker: &mut Linker<'_>,
    outline: &[Value],
) -> Result<Vec<Value>> {
    let mut items = Vec::new();
    // A part's title waits for its first page, so that an empty part has none.
    let mut part_title = None;
    for item in outline {
        match page_of(item) {
            None => part_title = Some(item.clone()),
            Some(page) if repository.has(page) => {
                ensure!(!is_private(page), "{SUMMARY} lists {page}, which must stay private");
                let text = repository.text(page)?;
                let title =
                    markdown::title(&text).with_context(|| format!("{page} has no `#` heading"))?;
                let content = linker.rewrite(page, &text)?;
                let below = fill_items(repository, linker, children(item))?;
                items.extend(part_title.take());
                let number = &item["Chapter"]["number"];
                items.push(chapter(title, &page_path(page), &content, number, below));
            }
            Some(_) => {}
        }
    }
    Ok(items)
}

/// One chapter, with a listing below it for each file that a page links to.
fn source_files(linker: &Linker<'_>) -> Result<Value> {
    let mut index = "# Source files\n\nThe files that the pages link to.\n\n".to_owned();
    let mut listings = Vec::new();
    for (place, file) in linker.sources.iter().enumerate() {
        let path = listing_path(file);
        index += &format!("- [`{file}`](<../{path}>)\n");
        listings.push(chapter(file, &path, &linker.listing(file)?, &json!([0, place]), Vec::new()));
    }
    Ok(chapter("Source files", "source/index.md", &index, &json!([0]), listings))
}

/// mdBook indents a chapter in the sidebar by the length of its `number`, which it does not show.
fn chapter(name: &str, path: &str, content: &str, number: &Value, below: Vec<Value>) -> Value {
    json!({"Chapter": {
        "name": name.replace('`', ""),
        "content": content,
        "number": number,
        "sub_items": below,
        "path": path,
        "source_path": path,
        "parent_names": [],
    }})
}
