//! The modules that a source file may use, going by its words alone.

use std::collections::BTreeSet;

use proc_macro2::{Spacing, TokenStream, TokenTree};

/// What a file says of modules.
#[derive(Default)]
pub struct Mentions {
    /// Each name in a `use`, and each before a `::`. Few of them are modules, but every module that the
    /// file uses is among them.
    pub used: BTreeSet<String>,
    /// Each name after `mod`.
    pub declared: BTreeSet<String>,
}

impl Mentions {
    /// Takes in one file. One whose brackets do not match mentions nothing; rustc will say where.
    pub fn read(&mut self, text: &str) {
        self.take(text.parse().unwrap_or_default(), false);
    }

    fn take(&mut self, tokens: TokenStream, is_within_use: bool) {
        let (mut is_in_use, mut previous) = (is_within_use, None);
        for token in tokens {
            let before = previous.take();
            match token {
                TokenTree::Group(group) => self.take(group.stream(), is_in_use),
                TokenTree::Ident(word) => {
                    let word = word.to_string().trim_start_matches("r#").to_owned();
                    self.used.extend(is_in_use.then(|| word.clone()));
                    self.declared.extend((before.as_deref() == Some("mod")).then(|| word.clone()));
                    is_in_use |= word == "use";
                    previous = Some(word);
                }
                TokenTree::Punct(sign) if sign.as_char() == ';' => is_in_use = is_within_use,
                TokenTree::Punct(sign)
                    if sign.as_char() == ':' && sign.spacing() == Spacing::Joint =>
                {
                    self.used.extend(before);
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_count_and_comments_and_variables_do_not() {
        let mut found = Mentions::default();
        found.read(
            "mod own; use super::{a, b as c};
             /// Like `d::f`.
             fn f(e: u32) { let g = e; m!(h::i(g)); } // j::k",
        );
        assert!(found.used.iter().eq(["a", "as", "b", "c", "h", "super"]), "{:?}", found.used);
        assert!(found.declared.iter().eq(["own"]));
    }
}
