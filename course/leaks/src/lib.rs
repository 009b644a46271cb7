//! Finds code that is much like other code, even under other names: files of a handout that hold a solution,
//! and [`similar`] answers in a class.
//!
//! It reads every byte of those, so it is a crate of its own: the rest of `cargo lab` is not
//! optimised.

pub mod pieces;
pub mod similar;
mod tokens;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::tokens::{runs, tokens};

/// The share of a solution's own runs that gives it away.
const SHARE: f64 = 0.5;

/// The runs of tokens in each file that could hold code.
pub struct Index<'a> {
    paths: Vec<&'a str>,
    /// Each run with the number of a file that has it, sorted.
    runs: Vec<(u64, usize)>,
}

impl<'a> Index<'a> {
    /// `files` has the bytes for each path.
    pub fn of(files: &'a BTreeMap<String, Vec<u8>>) -> Self {
        let is_text = |path: &str| {
            [".rs", ".cu", ".cuh", ".md", ".toml", ".txt", ".snap"]
                .iter()
                .any(|end| path.ends_with(end))
        };
        let (mut paths, mut runs) = (Vec::new(), Vec::new());
        for (path, bytes) in files.iter().filter(|(path, _)| is_text(path)) {
            runs.extend(runs_in(bytes).into_iter().map(|run| (run, paths.len())));
            paths.push(path.as_str());
        }
        runs.sort_unstable();
        Self { paths, runs }
    }

    /// The paths of the files that have most of what `solution` adds to `starter`.
    pub fn giving_away(&self, starter: &[u8], solution: &[u8]) -> Vec<&'a str> {
        let secret = &runs_in(solution) - &runs_in(starter);
        let mut counts = vec![0; self.paths.len()];
        for &run in &secret {
            let from_it = &self.runs[self.runs.partition_point(|&(known, _)| known < run)..];
            for &(_, file) in from_it.iter().take_while(|(known, _)| *known == run) {
                counts[file] += 1;
            }
        }
        let files = self.paths.iter().zip(counts);
        let revealing = files.filter(|&(_, count)| f64::from(count) > SHARE * secret.len() as f64);
        revealing.map(|(path, _)| *path).collect()
    }
}

fn runs_in(bytes: &[u8]) -> FxHashSet<u64> {
    runs(&tokens(bytes)).map(|(hash, _)| hash).collect()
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
