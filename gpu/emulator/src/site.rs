//! Finds the place in the student's source that asked for an operation.

use std::backtrace::Backtrace;
use std::sync::Arc;

use warplab_findings::{Language, Site};

use crate::caller::Caller;

/// Where the host asked for an operation.
#[derive(Clone)]
pub(crate) enum Origin {
    Known(Caller),
    /// `cust` does not pass its caller on, so the stack has to say. Reading it is slow, and is put
    /// off until a report needs it.
    Stack(Arc<Backtrace>),
}

impl Origin {
    pub fn from_stack() -> Self {
        Self::Stack(Arc::new(Backtrace::force_capture()))
    }

    /// The language of the host code.
    pub fn language(&self) -> Language {
        match self {
            Self::Known(caller) if caller.spot().is_some() => Language::Cpp,
            _ => Language::Rust,
        }
    }

    /// `None` in a binary without line tables.
    pub fn site(&self) -> Option<Site> {
        self.sites().into_iter().next()
    }

    /// The callers outside `gpu/` and other libraries, the innermost first.
    pub fn sites(&self) -> Vec<Site> {
        match self {
            Self::Known(caller) => vec![Site::from(*caller)],
            // The standard library gives its frames only as text. A crate that gives them as values would
            // add a tenth to the first build.
            Self::Stack(stack) => format!("{stack:#}")
                .lines()
                .filter_map(place_in)
                .filter(|site| is_users(&site.file))
                .collect(),
        }
    }
}

/// The place on a backtrace's line `at FILE:LINE:COLUMN`. Some systems have no columns.
fn place_in(text: &str) -> Option<Site> {
    fn without_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = without_number(text.trim_start().strip_prefix("at ")?)?;
    Some(match without_number(rest) {
        Some((file, line)) => Site::new(file, line, last),
        None => Site::new(rest, last, 0),
    })
}

/// A program's own files may lie anywhere, so this goes by what is not one.
fn is_users(file: &str) -> bool {
    const LIBRARIES: [&str; 5] =
        ["/rustc/", "/library/core/", "/library/alloc/", "/library/std/", "/registry/src/"];
    file.ends_with(".rs")
        && !file.starts_with("gpu/")
        && !LIBRARIES.iter().any(|library| file.contains(library))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_read_with_its_column_or_without() {
        assert_eq!(place_in("      at /my lab/a.rs:12:5"), Some(Site::new("/my lab/a.rs", 12, 5)));
        assert_eq!(place_in(r"   at C:\lab\a.rs:12"), Some(Site::new("C:/lab/a.rs", 12, 0)));
        assert_eq!(place_in("   3: 0x55d0 - at::main"), None);
    }
}
