//! A CUDA C++ file, and what can be wrong with one.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use warplab_compilers::Rejection;
use warplab_cpp::{MAX_BYTES, line_of_host_code, probe};
use warplab_emulator::{Finding, Kind, Site};
use warplab_findings::from_here;

/// Later errors are nearly always echoes of the first ones.
const MAX_ERRORS: usize = 5;
const MAX_LOG_LINES: usize = 20;

/// A CUDA C++ file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// What reports call it.
    pub path: String,
    /// Its code.
    pub text: String,
}

impl Source {
    /// Reads a text file of at most 256 KiB.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MAX_BYTES, "it has more than {} KiB", MAX_BYTES >> 10);
            ensure!(!bytes.contains(&0), "it is not text; save it as UTF-8");
            // A comment in another encoding does no harm.
            Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').replace("\r\n", "\n"))
        };
        let text = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.to_string_lossy().into_owned(), text })
    }

    /// Its path as a [`Site`] spells it.
    pub fn file(&self) -> String {
        Self::file_at(&self.path)
    }

    /// The same for the file at `path`.
    pub fn file_at(path: &str) -> String {
        Site::new(shortened(path), 0, 0).file
    }

    /// What a compiler is to call it.
    pub(super) fn name(&self) -> &str {
        shortened(&self.path)
    }

    /// The line at which its host code starts, if it has any.
    pub fn host_code(&self) -> Option<Site> {
        Some(self.site(line_of_host_code(&self.text)?))
    }

    /// The value of a line such as `constexpr int TILE = 16;`. Whatever the compiler might read in another way is refused.
    pub fn constant(&self, name: &str) -> Result<usize, Refusal> {
        let (mut conditions, mut definitions) = (0_usize, Vec::new());
        for (number, line) in without_comments(&self.text).lines().enumerate() {
            let spaced = line.replace('=', " = ").replace(';', " ; ").replace('#', " # ");
            let words: Vec<_> = spaced.split_whitespace().collect();
            match words[..] {
                ["#", directive, ..] if directive.starts_with("if") => conditions += 1,
                ["#", "endif", ..] => conditions = conditions.saturating_sub(1),
                ["#", "define", defined, ..] if defined == name => definitions.push((number, None)),
                [.., defined, "=", value, ";"] if defined == name => {
                    // A leading 0 makes a number octal.
                    let is_plain = conditions == 0 && (value == "0" || !value.starts_with('0'));
                    definitions.push((number, value.parse().ok().filter(|_| is_plain)));
                }
                _ if words.windows(3).any(|w| w[..2] == [name, "="] && w[2] != "=") => {
                    definitions.push((number, None))
                }
                _ => {}
            }
        }
        if let [(_, Some(value))] = definitions[..] {
            return Ok(value);
        }
        let site = definitions.last().map(|(number, _)| self.site(number + 1));
        let finding = Finding::new(Kind::CompileError, format!("the lab cannot read `{name}` in {}", self.path))
            .label(site, "the goal needs this value")
            .help(format!("define it once and outside any `#if`, on a line of its own with a plain number:\nconstexpr int {name} = …;"));
        Err(finding.into())
    }

    fn site(&self, line: usize) -> Site {
        Site::new(self.name(), line as u32, 0)
    }

    /// The first line that has the word `name` in its code, before an opening bracket.
    pub(super) fn mention_of(&self, name: &str) -> Option<Site> {
        let declares = |code: &str| {
            code.match_indices(name).any(|(at, _)| {
                !code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
                    && code[at + name.len()..].trim_start().starts_with(['(', '['])
            })
        };
        Some(self.site(without_comments(&self.text).lines().position(declares)? + 1))
    }

    pub(super) fn refusal(&self, Rejection { errors, log }: Rejection) -> Refusal {
        let mut findings = Vec::new();
        for error in errors.into_iter().filter(|error| error.file != probe::FILE) {
            let site = Site::new(&error.file, error.line, 0);
            if error.is_todo() {
                return Refusal::Unfinished(site);
            }
            let site = Site { column: error.column, ..site };
            let finding = Finding::new(Kind::CompileError, error.text).label(site, "");
            findings.push(error.notes.into_iter().fold(finding, Finding::note));
        }
        findings.truncate(MAX_ERRORS);
        if findings.is_empty() {
            // The error is the assembler's or the linker's.
            let start: Vec<_> = log.trim().lines().take(MAX_LOG_LINES).collect();
            let message = format!("{} does not compile", self.path);
            findings.push(Finding::new(Kind::CompileError, message).note(start.join("\n")));
        }
        Refusal::Faulty(findings)
    }
}

/// `text` with the same lines, but without its comments and its quoted texts.
fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    let openings = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
    while let Some(next) = text.chars().next() {
        let Some((start, end)) = openings.iter().find(|(start, _)| text.starts_with(start)) else {
            code.push(next);
            text = &text[next.len_utf8()..];
            continue;
        };
        let rest = &text[start.len()..];
        // Only a block comment goes on after its line.
        let limit = rest.find('\n').filter(|_| *start != "/*").unwrap_or(rest.len());
        let len = rest[..limit].find(end).map_or(limit, |at| at + end.len());
        code.push(' ');
        code.extend(rest[..len].matches('\n'));
        text = &rest[len..];
    }
    code
}

/// The runtime names each file under the current folder from there, so all else must too.
fn shortened(path: &str) -> &str {
    from_here(Path::new(path)).to_str().unwrap_or(path)
}

/// What a file is compiled with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// Where headers are looked for, after the file's own folder.
    pub include_folders: Vec<PathBuf>,
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
}

/// What is to run a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Target {
    /// The emulator, which has all that Hopper has.
    Emulator,
    /// The emulator too, with the optimised code that a GPU would get: for an estimate of its time.
    Estimate,
    /// A GPU.
    Gpu {
        /// The 90 of `sm_90`.
        sm_version: u32,
    },
    /// A GPU in another process, a witness, which gets the PTX.
    Witness {
        /// The 90 of `sm_90`.
        sm_version: u32,
    },
}

impl Target {
    /// The `90a` of `sm_90a`. Hopper's own instructions, such as `wgmma`, need the `a`.
    pub(super) fn architecture(self) -> String {
        match self {
            Self::Gpu { sm_version } | Self::Witness { sm_version } if sm_version != 90 => {
                sm_version.to_string()
            }
            _ => "90a".to_owned(),
        }
    }
}

/// Why C++ code was not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// It still has a starter's [`TODO`](warplab_cpp::TODO).
    Unfinished(Site),
    /// It does not compile, or does not fit the code that calls it.
    Faulty(Vec<Finding>),
}

impl From<Finding> for Refusal {
    fn from(finding: Finding) -> Self {
        Self::Faulty(vec![finding])
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished(site) => write!(f, "{site} is not finished"),
            Self::Faulty(findings) => {
                findings.iter().take(1).try_for_each(|finding| f.write_str(&finding.message))
            }
        }
    }
}

impl std::error::Error for Refusal {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_longer_names_are_passed_over() {
        let text = "// TILE = 8; sum(\nconstexpr int BIG_TILE = 64; int block_sum();\n\
                    constexpr size_t TILE=16; // Mine.\n  #ifdef  WARPLAB_HOST // From here on.\nint sum ();";
        let source = Source { path: "a.cu".to_owned(), text: text.to_owned() };
        assert_eq!(["TILE", "DEPTH"].map(|name| source.constant(name).ok()), [Some(16), None]);
        let lines = [source.host_code(), source.mention_of("sum")].map(|site| site.unwrap().line);
        assert_eq!(lines, [4, 5]);
    }

    #[test]
    fn a_constant_is_read_as_the_compiler_reads_it_or_is_refused() {
        for (text, value) in [
            ("constexpr int N = 8; /* note */", Some(8)),
            ("/* old:\nconstexpr int N = 4;\n*/ constexpr int N = /* new */ 8;", Some(8)),
            (
                "auto s = \"/*\";\n#if X\n#endif\nconstexpr int N = 8;\nstatic_assert( N == 8);",
                Some(8),
            ),
            ("#if 0\nconstexpr int N = 4;\n#endif\nconstexpr int N = 8;", None),
            ("#if 0\nconstexpr int N = 4;\n#endif\nconstexpr int N{8};", None),
            ("constexpr int N = 4;\n#define N 8", None),
            ("constexpr int N = 2 * 4;", None),
            ("constexpr int N = 010;", None),
        ] {
            let source = Source { path: "a.cu".to_owned(), text: text.to_owned() };
            assert_eq!(source.constant("N").ok(), value, "{text}");
        }
    }
}
