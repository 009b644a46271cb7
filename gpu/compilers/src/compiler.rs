//! The choice between the two compilers.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use warplab_system::libraries::NVRTC;

use crate::unit::{Detail, Outcome, Unit};
use crate::{clang, nvrtc};

/// The variable that chooses a compiler: `nvrtc`, `clang`, or the path of a clang.
pub const CHOICE: &str = "WARPLAB_CPP_COMPILER";

/// What to tell a user whose machine has neither compiler.
pub const NO_COMPILER: &str = "CUDA C++ needs NVRTC or clang, and neither was found; \
    run `cargo lab setup --cuda` or `warplab setup`";

/// A compiler of kernels that this machine has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// NVIDIA's run-time compiler, and where it was found.
    Nvrtc(PathBuf),
    /// A clang with the NVPTX target.
    Clang(PathBuf),
}

impl Compiler {
    /// The one that [`CHOICE`] names, or else NVRTC, or else clang.
    pub fn find() -> Result<Self> {
        let choice = env::var_os(CHOICE).unwrap_or_default();
        let missing = |what| anyhow!("{CHOICE} is `{}`, but {what}", choice.display());
        match choice.to_str() {
            Some("") => Self::nvrtc().or_else(Self::clang).ok_or_else(|| anyhow!(NO_COMPILER)),
            Some("nvrtc") => Self::nvrtc().ok_or_else(|| missing("NVRTC was not found")),
            Some("clang") => Self::clang().ok_or_else(|| missing("no clang here emits PTX")),
            _ => {
                ensure!(
                    warplab_system::clang::emits_ptx(Path::new(&choice)),
                    missing("that is not `nvrtc`, `clang` or the path of a clang that emits PTX")
                );
                Ok(Self::Clang(choice.into()))
            }
        }
    }

    /// NVRTC, if the machine has it.
    pub fn nvrtc() -> Option<Self> {
        NVRTC.location().map(Self::Nvrtc)
    }

    /// A clang that emits PTX, if the machine has one.
    pub fn clang() -> Option<Self> {
        static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(warplab_system::clang::find);
        FOUND.clone().map(Self::Clang)
    }

    /// The library or the program.
    pub fn location(&self) -> &Path {
        let (Self::Nvrtc(path) | Self::Clang(path)) = self;
        path
    }

    /// PTX with line directives. Its `.file` directives name files as `unit` does.
    pub fn ptx(&self, unit: &Unit, detail: Detail) -> Outcome<String> {
        match self {
            Self::Nvrtc(_) => nvrtc::ptx(unit, detail),
            Self::Clang(clang) => clang::ptx(clang, unit, detail),
        }
    }
}

/// PTX for the emulator, by the compiler that [`Compiler::find`] finds.
pub fn ptx(unit: &Unit, detail: Detail) -> Outcome<String> {
    Compiler::find()?.ptx(unit, detail)
}
