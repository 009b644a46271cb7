//! The toolkit's libraries that the course can use. Each is loaded when it is first asked for.

use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::toolkit;

/// NVIDIA's run-time compiler. It needs no GPU.
pub static NVRTC: Optional = Optional::named(cfg_select! {
    windows => &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"],
    _ => &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"],
});

/// NVIDIA's matrix products.
pub static CUBLAS: Optional = Optional::named(cfg_select! {
    windows => &["cublas64_13.dll", "cublas64_12.dll", "cublas64_11.dll"],
    _ => &["libcublas.so.13", "libcublas.so.12", "libcublas.so.11"],
});

/// A library that a machine may lack.
pub struct Optional {
    /// Its file names, the newest version first.
    names: &'static [&'static str],
    found: OnceLock<Option<(PathBuf, Library)>>,
}

impl Optional {
    const fn named(names: &'static [&'static str]) -> Self {
        Self { names, found: OnceLock::new() }
    }

    fn found(&self) -> Option<&(PathBuf, Library)> {
        self.found.get_or_init(|| toolkit::library(self.names)).as_ref()
    }

    /// Where it was found, if it was.
    pub fn location(&self) -> Option<PathBuf> {
        self.found().map(|(path, _)| path.clone())
    }

    /// The library, if the machine has it. It is never unloaded.
    pub fn load(&'static self) -> Option<&'static Library> {
        self.found().map(|(_, library)| library)
    }
}
