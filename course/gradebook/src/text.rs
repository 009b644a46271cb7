//! Numbers and names, as files and terminals get them.

use lab_schema::stored;

/// Points are kept to a hundredth.
pub(crate) fn rounded(value: f64) -> f64 {
    // The sum turns -0 into 0.
    (value * 100.0).round() / 100.0 + 0.0
}

pub fn points(value: f64) -> String {
    rounded(value).to_string()
}

/// As in "1 day" and "2 days".
pub(crate) fn days(count: u32, sort: &str) -> String {
    format!("{count} {sort}{}", if count == 1 { "" } else { "s" })
}

/// A name that is safe on any file system, and differs for different ids even where case does not count.
pub fn file_name(id: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-.@".contains(c);
    let safe: String = id
        .chars()
        .take(60)
        .map(|c| if is_plain(c) { c.to_ascii_lowercase() } else { '_' })
        .collect();
    let safe = safe.trim_matches('.');
    if safe == id && !id.is_empty() {
        safe.to_owned()
    } else {
        format!("{safe}-{}", &stored::digest(id.as_bytes())[..8])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_and_stays_in_its_folder() {
        assert_eq!(file_name("a.lee@uni"), "a.lee@uni");
        assert!(!file_name("..").contains('.'));
        assert!(file_name("../x").starts_with("_x-") && file_name("S1").starts_with("s1-"));
    }
}
