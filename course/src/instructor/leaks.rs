//! Finds files that hold much of a solution, even under other names.

use std::collections::HashSet;

use crate::archive::Files;

/// Tokens in a row that must agree. Shorter runs are in any two kernels.
const RUN: usize = 16;
/// The share of a solution's own runs that gives it away.
const SHARE: f64 = 0.5;

/// The paths of the files that have most of what `solution` adds to `starter`.
pub fn giving_away<'a>(starter: &[u8], solution: &[u8], files: &'a Files) -> Vec<&'a str> {
    let (starter, solution) = (tokens(starter), tokens(solution));
    let given: HashSet<_> = starter.windows(RUN).collect();
    let secret: HashSet<_> = solution.windows(RUN).filter(|run| !given.contains(run)).collect();
    let reveals = |bytes: &[u8]| {
        let file = tokens(bytes);
        let found: HashSet<_> = file.windows(RUN).filter(|run| secret.contains(run)).collect();
        found.len() as f64 > SHARE * secret.len() as f64
    };
    let readable = files.iter().filter(|(path, _)| {
        [".rs", ".md", ".toml", ".txt", ".snap"].iter().any(|end| path.ends_with(end))
    });
    readable.filter(|(_, bytes)| reveals(bytes)).map(|(path, _)| path.as_str()).collect()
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
        let files = Files::from([
            ("later.rs".to_owned(), renamed.into()),
            ("other.rs".to_owned(), other.into()),
        ]);
        assert_eq!(giving_away(b"fn dot() { todo!() }", solution.as_bytes(), &files), ["later.rs"]);
    }
}
