//! What a Markdown page holds.

use std::ops::Range;

use pulldown_cmark::{
    CodeBlockKind, Event, HeadingLevel, OffsetIter, Options, Parser, Tag, TagEnd,
};

/// A link or a picture, and where its parts stand in the page.
pub struct Link {
    pub is_picture: bool,
    pub destination: String,
    /// The `[` or `![` before its text.
    pub opening: Range<usize>,
    /// All that follows its text, such as `](faq.md)`.
    pub closing: Range<usize>,
}

pub struct RustBlock {
    pub line: usize,
    pub code: String,
}

pub fn events(page: &str) -> OffsetIter<'_> {
    Parser::new_ext(page, Options::ENABLE_TABLES).into_offset_iter()
}

/// The number of the line that holds this byte, from 1.
pub fn line_of(page: &str, offset: usize) -> usize {
    page[..offset].matches('\n').count() + 1
}

/// The text of the first top-level heading.
pub fn title(page: &str) -> Option<&str> {
    events(page).find_map(|(event, range)| {
        matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }))
            .then(|| page[range].lines().next().unwrap_or_default().trim_start_matches('#').trim())
    })
}

pub fn links(page: &str) -> Vec<Link> {
    let (mut links, mut open, mut text_end) = (Vec::new(), Vec::new(), 0);
    for (event, range) in events(page) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let is_picture = page[range.clone()].starts_with('!');
                text_end = range.start + 1 + usize::from(is_picture);
                open.push((is_picture, dest_url.into_string(), range.start..text_end));
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                links.extend(open.pop().map(|(is_picture, destination, opening)| Link {
                    is_picture,
                    destination,
                    opening,
                    closing: text_end..range.end,
                }));
            }
            _ => {}
        }
        text_end = range.end;
    }
    links
}

/// The blocks that are tagged as Rust, whatever follows that word.
pub fn rust_blocks(page: &str) -> Vec<RustBlock> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, range) in events(page) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))), _) => {
                let language = tag.split([',', ' ']).next().unwrap_or_default().to_lowercase();
                open = matches!(&*language, "rust" | "rs")
                    .then(|| RustBlock { line: line_of(page, range.start), code: String::new() });
            }
            (Event::Text(text), Some(block)) => block.code += &text,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// A code block that `text` cannot end early.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
