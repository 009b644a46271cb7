//! Prints rewritten code with each token on its original line, so that the GPU's line numbers, in
//! PTX and in failed bounds checks, are those of the student's file.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// A line, from 1, and a column, from 0.
pub type Position = (usize, usize);

pub struct Layout {
    pub text: String,
    at: Position,
    /// Where each printed token came from.
    origins: BTreeMap<Position, Position>,
}

impl Layout {
    pub fn of(tokens: TokenStream) -> Self {
        let mut layout = Self { text: String::new(), at: (1, 0), origins: BTreeMap::new() };
        layout.print(tokens);
        layout
    }

    /// The source position of the first of the student's tokens at or after `printed`.
    pub fn origin(&self, printed: Position) -> Option<Position> {
        let after = self.origins.range(printed..).next().filter(|(found, _)| found.0 == printed.0);
        after.or_else(|| self.origins.range(..printed).next_back()).map(|(_, origin)| *origin)
    }

    fn print(&mut self, tokens: TokenStream) {
        for token in tokens {
            match &token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Brace => ("{ ", "} "),
                        Delimiter::Bracket => ("[ ", "] "),
                        Delimiter::Parenthesis | Delimiter::None => ("( ", ") "),
                    };
                    self.put(open, group.span_open());
                    self.print(group.stream());
                    self.put(close, Span::call_site());
                }
                TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => {
                    self.put(&punct.to_string(), token.span())
                }
                _ => self.put(&format!("{token} "), token.span()),
            }
        }
    }

    fn put(&mut self, text: &str, span: Span) {
        // Generated tokens have an empty span.
        if !span.byte_range().is_empty() {
            let start = span.start();
            let follows_joint = !self.text.is_empty() && !self.text.ends_with([' ', '\n']);
            if start.line > self.at.0 && !follows_joint {
                self.text += &"\n".repeat(start.line - self.at.0);
                self.at = (start.line, 0);
            }
            self.origins.insert(self.at, (start.line, start.column));
        }
        self.text += text;
        for character in text.chars() {
            self.at =
                if character == '\n' { (self.at.0 + 1, 0) } else { (self.at.0, self.at.1 + 1) };
        }
    }
}
