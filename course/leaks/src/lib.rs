//! Finds files that hold much of a solution, even under other names.
//!
//! It reads every byte of a handout, so it is a crate of its own: the rest of `cargo lab` is not
//! optimised.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

/// Tokens in a row that must agree. Shorter runs are in any two kernels.
const RUN: usize = 16;
/// The share of a solution's own runs that gives it away.
const SHARE: f64 = 0.5;

/// The runs of tokens in each file that could hold code.
pub struct Index<'a>(Vec<(&'a str, FxHashSet<u64>)>);

impl<'a> Index<'a> {
    /// `files` has the bytes for each path.
    pub fn of(files: &'a BTreeMap<String, Vec<u8>>) -> Self {
        let is_text = |path: &str| {
            [".rs", ".cu", ".cuh", ".md", ".toml", ".txt", ".snap"]
                .iter()
                .any(|end| path.ends_with(end))
        };
        Self(
            files
                .iter()
                .filter(|(path, _)| is_text(path))
                .map(|(path, bytes)| (path.as_str(), runs(bytes)))
                .collect(),
        )
    }

    /// The paths of the files that have most of what `solution` adds to `starter`.
    pub fn giving_away(&self, starter: &[u8], solution: &[u8]) -> Vec<&'a str> {
        let secret = &runs(solution) - &runs(starter);
        let reveals = |file: &FxHashSet<u64>| {
            secret.intersection(file).count() as f64 > SHARE * secret.len() as f64
        };
        self.0.iter().filter(|(_, file)| reveals(file)).map(|(path, _)| *path).collect()
    }
}

/// A hash of each run. It rolls along the tokens.
fn runs(bytes: &[u8]) -> FxHashSet<u64> {
    // After `RUN` such shifts, nothing is left of a token.
    const SHIFT: usize = u64::BITS as usize / RUN;
    let tokens = tokens(bytes);
    let mut runs = FxHashSet::with_capacity_and_hasher(tokens.len(), FxBuildHasher);
    let mut hash = 0u64;
    for (position, token) in (1..).zip(tokens) {
        hash = (hash << SHIFT).wrapping_add(FxBuildHasher.hash_one(token));
        if position >= RUN {
            runs.insert(hash);
        }
    }
    runs
}

/// Keywords, calls and signs stand as they are. Every other name, and every number, reads the same.
fn tokens(bytes: &[u8]) -> Vec<&[u8]> {
    const KEYWORDS: [&[u8]; 8] = [b"else", b"fn", b"for", b"if", b"in", b"let", b"mut", b"while"];
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut tokens = Vec::new();
    for line in bytes
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.trim_ascii().starts_with(b"//") || line.contains(&b';'))
    {
        let mut pieces = line
            .chunk_by(|a, b| is_word(a) && is_word(b))
            .filter(|piece| !b" \t\r,/!".contains(&piece[0]))
            .peekable();
        while let Some(piece) = pieces.next() {
            let is_kept = !is_word(&piece[0])
                || KEYWORDS.contains(&piece)
                || pieces.peek() == Some(&&b"("[..]);
            tokens.push(if is_kept { piece } else { b"_" });
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_copy_is_found_and_other_code_is_not() {
        let solution = "fn dot() { let mut sum = 0.0; for i in 0..k { sum += a[row * k + i] * b[i * n + col]; } c[row * n + col] = sum; }";
        let renamed = solution
            .replace("sum", "total")
            .replace("col", "column")
            .replace("; ", ";\n    // Why.\n");
        let other = "fn scale() { let i = thread_idx().x; if i < x.len() { y[i] = 2.0 * x[i]; } }";
        let files = BTreeMap::from([
            ("later.rs".to_owned(), renamed.into()),
            ("other.rs".to_owned(), other.into()),
        ]);
        assert_eq!(
            Index::of(&files).giving_away(b"fn dot() { todo!() }", solution.as_bytes()),
            ["later.rs"]
        );
    }
}
