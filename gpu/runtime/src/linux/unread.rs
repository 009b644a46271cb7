//! Errors that the program never looked at.

use std::ffi::c_ulong;

use warplab_emulator::{Finding, Kind, Site};
use warplab_findings::read_source;

use super::failure;

/// The failures whose status the program threw away, and has not asked for since.
#[derive(Default)]
pub struct Unread(Vec<(c_ulong, Finding)>);

impl Unread {
    pub fn add(&mut self, call: &str, site: Site, code: u32, reason: &str) {
        let thread = this_thread();
        let is_same =
            |(of, known): &&mut (_, Finding)| *of == thread && known.site() == Some(&site);
        if let Some((_, known)) = self.0.iter_mut().find(is_same) {
            known.count += 1;
            return;
        }
        // `<<<…>>>` has no status to throw away.
        let is_launch = call.starts_with("__");
        let source = || read_source(&site.file).unwrap_or_default();
        if !is_launch && !discards(&source(), site.line, call) {
            return;
        }
        let (what, help) = match is_launch {
            true => ("a launch".to_owned(), "check `cudaGetLastError()` after each launch"),
            false => (format!("`{call}`"), "compare what each call returns with `cudaSuccess`"),
        };
        let message = format!("{what} failed with `{}`, and nobody read that", failure::name(code));
        let warning = Finding::new(Kind::UnreadError, message).label(site, reason).help(help);
        self.0.push((thread, warning));
    }

    /// This thread has asked for its last error.
    pub fn forget(&mut self) {
        self.0.retain(|(thread, _)| *thread != this_thread());
    }

    pub fn take(&mut self) -> impl Iterator<Item = Finding> {
        self.0.drain(..).map(|(_, warning)| warning)
    }
}

fn this_thread() -> c_ulong {
    // SAFETY: it has no argument, and cannot fail.
    unsafe { libc::pthread_self() }
}

/// Whether the call on this line is a statement of its own. One that a macro or a library makes counts as read.
fn discards(source: &str, line: u32, call: &str) -> bool {
    let lines = source.lines().take(line as usize);
    let mut code: Vec<_> = lines.filter_map(|line| line.split("//").next()).collect();
    let Some((start, _)) = code.pop().and_then(|last| last.split_once(call)) else { return false };
    code.retain(|line| !line.trim_start().starts_with('#'));
    code.push(start);
    let before = code.join("\n");
    let before = before.trim_end_matches("::").trim_end();
    // A colon ends a label, such as `case 1:`, unless it belongs to a `?`.
    let statement = before.rsplit([';', '{', '}']).next().unwrap_or(before);
    let is_labelled = statement.ends_with(':') && !statement.contains('?');
    is_labelled || [";", "{", "}", ")", "else", "do", "*/"].iter().any(|end| before.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_statement_of_its_own_discards_a_status() {
        for (source, is_discarded) in [
            ("f();\r\n  cudaFree(p);", true),
            ("{ // (\n#if A\ncudaFree(p);", true),
            ("if (p) cudaFree(p);", true),
            ("switch (n) {\ncase 1:\n  cudaFree(p);", true),
            ("break; default: ::cudaFree(p);", true),
            ("f(); do cudaFree(p);", true),
            ("f(); status = p ? f() : cudaFree(p);", false),
            ("f(); status = ::cudaFree(p);", false),
            ("f(); CHECK(cudaFree(p));", false),
            ("f(); CHECK(\n  cudaFree(p));", false),
            ("status =\n  cudaFree(p);", false),
            ("{ return cudaFree(p); }", false),
            ("f(); RELEASE(p);", false),
        ] {
            let last = source.lines().count() as u32;
            assert_eq!(discards(source, last, "cudaFree"), is_discarded, "{source}");
        }
    }
}
