//! Files that people write.

use anyhow::Result;
use course_leaks::pieces::{Piece, pieces};
use lab_schema::Language;
use lab_schema::stored::{Versioned, digest};
use serde::de::DeserializeOwned;

/// A TOML file of a format that this release reads.
pub fn parse_toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text_of(bytes);
    toml::from_str::<Versioned>(&text)?.check()?;
    Ok(toml::from_str(&text)?)
}

/// Text as editors and spreadsheets save it: UTF-8, UTF-16 with its mark, or else Windows-1252. Its
/// lines end in `\n`.
pub fn text_of(bytes: &[u8]) -> String {
    let fallback =
        if str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    fallback.decode(bytes).0.replace("\r\n", "\n")
}

/// Whether two source files differ only in their comments and their layout.
pub fn is_same_code(one: &str, other: &str, language: Language) -> bool {
    squeezed(one, language) == squeezed(other, language)
}

/// What a catalog's `earlier_starters` has for this code.
pub fn digest_of_code(text: &str, language: Language) -> String {
    digest(squeezed(text, language).as_bytes())[..16].to_owned()
}

/// The code without comments, spaces, and the commas that a formatter puts at the end of a list.
fn squeezed(text: &str, language: Language) -> String {
    // In C++ a backslash joins two lines.
    let text = if language == Language::Cuda { &text.replace("\\\n", "") } else { text };
    let mut code = String::new();
    for (kind, piece) in pieces(text, language) {
        match kind {
            Piece::Comment => {}
            Piece::Quoted => code += piece,
            Piece::Code => {
                for sign in piece.chars().filter(|sign| !sign.is_whitespace()) {
                    if ")]}>".contains(sign) && code.ends_with(',') {
                        code.pop();
                    }
                    code.push(sign);
                }
            }
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_does_not_make_a_starter_the_students_own() {
        let starter = "// TODO: make it fast.\nlaunch(16, '\"', \"a // b\");";
        let is_same =
            |old, new, language| is_same_code(starter, &starter.replace(old, new), language);
        for language in [Language::Rust, Language::Cuda] {
            for (old, new) in [
                ("16, ", "\n    16, // Done, by Ann.\n"),
                ("// TODO", "/* Zoë's \"work\" // */ //"),
                ("16", "/** A name\n */ 16 /**/"),
                (");", ",\n); /*! \" */"),
            ] {
                assert!(is_same(old, new, language), "{new}");
            }
            for (old, new) in [("16", "32"), ("// b", "// c"), ("16", "/* // */ 1 + 16")] {
                assert!(!is_same(old, new, language), "{new}");
            }
        }
        assert!(is_same("16", "/* a /* b */ c */ 16", Language::Rust));
        assert!(is_same("16", "/* a /* b */ 16 // c \\\n d\n", Language::Cuda));
    }

    #[test]
    fn a_newer_format_is_refused_before_its_fields_are_read() {
        let error = parse_toml::<Vec<u8>>(b"format = 2\nnew = true").unwrap_err();
        assert!(error.to_string().contains("its format is 2"));
        assert!(
            parse_toml::<Versioned>(b"")
                .is_err_and(|error| error.to_string().contains("format = 1"))
        );
    }

    #[test]
    fn text_is_read_in_each_usual_encoding() {
        for bytes in [
            &b"\xC3\xA9\n"[..],
            b"\xEF\xBB\xBF\xC3\xA9\r\n",
            b"\xFF\xFE\xE9\0\r\0\n\0",
            b"\xE9\r\n",
        ] {
            assert_eq!(text_of(bytes), "é\n");
        }
    }
}
