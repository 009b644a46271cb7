//! Sentences from findings and goals.

use maud::{Markup, html};

/// Text in which backticks mark code.
pub fn prose(text: &str) -> Markup {
    html! { @for (position, part) in text.split('`').enumerate() { @if position % 2 == 1 { code { (part) } } @else { (part) } } }
}
