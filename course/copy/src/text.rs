//! Files that people write.

use anyhow::Result;
use lab_schema::stored::Versioned;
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

/// Whether two source files differ only in their spaces and comments.
pub fn is_same_code(one: &str, other: &str) -> bool {
    let squeezed = |text: &str| -> String {
        let code = text.lines().filter_map(|line| line.split("//").next());
        code.flat_map(str::split_whitespace).collect()
    };
    squeezed(one) == squeezed(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_does_not_make_a_starter_the_students_own() {
        let starter = "// TODO: make it fast.\nconst TILE: usize = 16;";
        assert!(is_same_code(starter, "const TILE: usize =\n    16; // Done, by Ann."));
        assert!(!is_same_code(starter, &starter.replace("16", "32")));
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
