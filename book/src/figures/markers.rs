//! Finds the places of figures in a page: `<!--topic.name-->`, the figure, and `<!--/-->`.

use std::ops::Range;

use pulldown_cmark::Event;

use crate::markdown::{events, line_of};

const END: &str = "/";

pub struct Slot {
    pub name: String,
    /// All that stands between the two markers.
    pub content: Range<usize>,
    /// Whether the markers have lines of their own, as round a table.
    pub is_block: bool,
}

/// A comment of one word.
struct Marker<'a> {
    word: &'a str,
    place: Range<usize>,
    is_block: bool,
}

/// The page's slots, and the line and the fault of each broken marker.
pub fn slots(page: &str) -> (Vec<Slot>, Vec<(usize, &'static str)>) {
    const UNCLOSED: &str = "no `<!--/-->` closes this marker";
    let (mut slots, mut faults, mut open) = (Vec::new(), Vec::new(), None::<Marker<'_>>);
    let mut fault =
        |marker: &Marker<'_>, text| faults.push((line_of(page, marker.place.start), text));
    for marker in markers(page) {
        let line = page.lines().nth(line_of(page, marker.place.start) - 1).unwrap_or_default();
        if marker.is_block && line.trim_end() != &page[marker.place.clone()] {
            // Markdown would end the paragraph there, and show the rest of the line unformatted.
            fault(&marker, "a marker that starts a line must be alone on it; put a word before it");
        } else if marker.word != END {
            if let Some(earlier) = open.replace(marker) {
                fault(&earlier, UNCLOSED);
            }
        } else {
            match open.take() {
                None => fault(&marker, "this `<!--/-->` closes no marker"),
                Some(start) if !is_pair(page, &start, &marker) => fault(&start, UNCLOSED),
                Some(start) => slots.push(Slot {
                    name: start.word.to_owned(),
                    content: start.place.end..marker.place.start,
                    is_block: start.is_block,
                }),
            }
        }
    }
    if let Some(last) = open {
        fault(&last, UNCLOSED);
    }
    (slots, faults)
}

/// A figure in a sentence ends on its line, so that a lost marker cannot make a rewrite swallow the text.
fn is_pair(page: &str, start: &Marker<'_>, end: &Marker<'_>) -> bool {
    match start.is_block {
        true => end.is_block,
        false => !page[start.place.end..end.place.start].contains('\n'),
    }
}

/// The parser tells HTML from code, in which a page may show a marker.
fn markers(page: &str) -> impl Iterator<Item = Marker<'_>> {
    events(page).filter_map(|(event, range)| {
        let is_block = match event {
            Event::Html(_) => true,
            Event::InlineHtml(_) => false,
            _ => return None,
        };
        let (inside, _) = page[range.clone()].strip_prefix("<!--")?.split_once("-->")?;
        let place = range.start..range.start + "<!---->".len() + inside.len();
        let word = inside.trim();
        (!word.contains(char::is_whitespace)).then_some(Marker { word, place, is_block })
    })
}
