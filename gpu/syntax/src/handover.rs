//! The files in which the build script tells the macros how the GPU build of a source file went.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Why a source file does not compile for the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuError {
    /// The line and column in that file, if they lie in a `#[kernel]` or `#[device]` item.
    pub position: Option<(usize, usize)>,
    /// One line of text.
    pub message: String,
}

/// The folder for one source file.
pub struct Handover(PathBuf);

impl Handover {
    /// `file` is the path from the root of the package.
    pub fn new(out_dir: &Path, file: &Path) -> Self {
        Self(out_dir.join("kernels").join(file))
    }

    /// The folder itself, which also holds the PTX.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// A Rust expression for the file's `Module`.
    pub fn module(&self) -> PathBuf {
        self.0.join("module.rs")
    }

    /// Stores the errors, or that there are none.
    pub fn write_errors(&self, errors: &[GpuError]) -> io::Result<()> {
        let lines = errors.iter().map(|GpuError { position, message }| {
            let (line, column) = position.unwrap_or((0, 0));
            format!("{line} {column} {}\n", message.replace('\n', " "))
        });
        fs::write(self.0.join("errors.txt"), lines.collect::<String>())
    }

    /// The stored errors.
    pub fn errors(&self) -> Vec<GpuError> {
        let text = fs::read_to_string(self.0.join("errors.txt")).unwrap_or_default();
        let errors = text.lines().filter_map(|entry| {
            let mut fields = entry.splitn(3, ' ');
            let (line, column) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            let position = (line > 0).then_some((line, column));
            Some(GpuError { position, message: fields.next()?.to_owned() })
        });
        errors.collect()
    }

    /// Stores the names of the kernels that the build found.
    pub fn write_kernels(&self, names: &[String]) -> io::Result<()> {
        fs::write(self.0.join("kernels.txt"), names.join("\n"))
    }

    /// The stored names, in the file's order.
    pub fn kernels(&self) -> Vec<String> {
        let names = fs::read_to_string(self.0.join("kernels.txt")).unwrap_or_default();
        names.lines().map(str::to_owned).collect()
    }
}
