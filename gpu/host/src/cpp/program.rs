//! A compiled CUDA C++ file, and what can be wrong with one.

use std::fmt;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use warplab_compilers::{Cubin, Detail, Rejection, Unit};
use warplab_cpp::{MAX_BYTES, PROBE, Signature};
use warplab_emulator::{Finding, Kind, Site};

use crate::Result;

/// Later errors are nearly always echoes of the first ones.
const MAX_ERRORS: usize = 5;
/// Comes before a parameter's position in the message of a failed `static_assert`.
const PROBE_MARK: &str = "warplab_parameter_";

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

    fn site(&self, line: usize) -> Site {
        Site { file: self.path.clone(), line: line as u32, column: 0 }
    }

    /// The first line that has `name` in its code, before an opening bracket.
    fn mention_of(&self, name: &str) -> Option<Site> {
        let declares = |line: &str| {
            let code = line.split("//").next().unwrap_or_default();
            code.split(name).skip(1).any(|after| after.trim_start().starts_with(['(', '[']))
        };
        Some(self.site(self.text.lines().position(declares)? + 1))
    }

    fn refusal(&self, Rejection { errors, log }: Rejection) -> Refusal {
        let mut findings = Vec::new();
        for error in errors.into_iter().filter(|error| error.file == self.path) {
            let site = self.site(error.line as usize);
            if error.directive().is_some_and(|words| words.starts_with("TODO")) {
                return Refusal::Unfinished(site);
            }
            let site = Site { column: error.column, ..site };
            let finding = Finding::new(Kind::CompileError, error.text).label(site, "");
            findings.push(error.notes.into_iter().fold(finding, Finding::note));
        }
        findings.truncate(MAX_ERRORS);
        if findings.is_empty() {
            // The error lies in a header, or is the assembler's.
            let finding =
                Finding::new(Kind::CompileError, format!("{} does not compile", self.path));
            findings.push(finding.note(log.trim().lines().take(20).collect::<Vec<_>>().join("\n")));
        }
        Refusal::Faulty(findings)
    }
}

/// Why C++ code was not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// It still has a starter's [`TODO`](warplab_cpp::TODO).
    Unfinished(Site),
    /// It does not compile, or does not fit the host code.
    Faulty(Vec<Finding>),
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

/// A file that compiles.
pub struct Program {
    pub(super) source: Source,
    pub(super) cubin: Vec<u8>,
    arch: String,
    /// The kernels' names, as the driver knows them.
    entries: Vec<String>,
}

impl Program {
    /// Compiles for `arch`, such as `sm_80`. This needs NVRTC, but no GPU.
    pub fn compile(source: Source, arch: &str) -> Result<Self> {
        match warplab_compilers::cubin(&Unit::new(&source.path, &source.text, arch))? {
            Err(rejection) => Err(source.refusal(rejection).into()),
            Ok(Cubin { ptx, image: cubin }) => {
                let heads = ptx.lines().filter_map(|line| line.split_once(".entry "));
                let names = heads.filter_map(|(_, rest)| rest.split('(').next());
                let entries = names.map(str::to_owned).collect();
                Ok(Self { source, cubin, arch: arch.to_owned(), entries })
            }
        }
    }

    /// Fails unless the file has a kernel with this signature.
    pub fn check(&self, signature: &Signature) -> Result<()> {
        let Signature { name, .. } = signature;
        let mangled = format!("{}{name}", name.len());
        let message = if self.entries.contains(name) {
            let Some(position) = self.first_difference(signature)? else { return Ok(()) };
            match signature.slots().get(position) {
                Some(slot) => {
                    format!("parameter {} of `{name}` must be `{}`", position + 1, slot.declaration)
                }
                None => format!("`{name}` must have only {position} parameters"),
            }
        } else if self.entries.iter().any(|entry| entry.contains(&mangled)) {
            format!("`{name}` must be `extern \"C\"`, and no template")
        } else {
            format!("{} has no kernel `{name}`", self.source.path)
        };
        let finding = Finding::new(Kind::CompileError, message)
            .label(self.source.mention_of(name), "the Rust code cannot launch this")
            .help(format!("declare it as its Rust twin is:\n{}", signature.declaration("")));
        Err(Refusal::Faulty(vec![finding]).into())
    }

    /// PTX no longer tells a `float*` from an `int*` or a `size_t`, so the compiler itself is asked.
    fn first_difference(&self, signature: &Signature) -> Result<Option<usize>> {
        // The probe comes first, where the file's macros cannot touch it.
        let mut text = format!("{PROBE}{}\n\n", self.source.text);
        // A code of 0 after the last parameter says that there is no further one.
        let slots = signature.slots().into_iter().map(|slot| (slot.code, slot.may_be_const));
        for (position, (code, may_be_const)) in slots.chain([(0, false)]).enumerate() {
            let found =
                format!("warplab_probe::warplab_code_of<decltype({}), {position}>", signature.name);
            let fits = format!("{found} == {code} || ({may_be_const} && {found} == -{code})");
            text += &format!("static_assert({fits}, \"{PROBE_MARK}{position}\");\n");
        }
        let unit = Unit::new(&self.source.path, &text, &self.arch);
        let Err(Rejection { errors, .. }) = warplab_compilers::ptx(&unit, Detail::EveryAccess)?
        else {
            return Ok(None);
        };
        let failed = errors.first().map_or("", |error| &error.text);
        match failed.split_once(PROBE_MARK).map(|(_, rest)| rest.trim_end_matches('"').parse()) {
            Some(Ok(position)) => Ok(Some(position)),
            _ => {
                let message = format!("the parameters of `{}` cannot be checked", signature.name);
                let finding = Finding::new(Kind::CompileError, message)
                    .note(failed)
                    .help("declare it outside any namespace");
                Err(Refusal::Faulty(vec![finding]).into())
            }
        }
    }

    pub(super) fn lacks_constant(&self, name: &str, bytes: usize) -> Refusal {
        let message =
            format!("{} needs a `__constant__` array `{name}` of {bytes} bytes", self.source.path);
        let finding = Finding::new(Kind::CompileError, message)
            .label(self.source.mention_of(name), "this differs from the Rust `#[constant]`");
        Refusal::Faulty(vec![finding])
    }
}
