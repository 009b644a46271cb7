//! The language that advice is given in.

use serde::{Deserialize, Serialize};

/// The language of the code that a report is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// Rust, with this project's device API.
    #[default]
    Rust,
    /// CUDA C++.
    Cpp,
}

impl Language {
    /// The one of two wordings that fits.
    pub fn pick<T>(self, rust: T, cpp: T) -> T {
        match self {
            Self::Rust => rust,
            Self::Cpp => cpp,
        }
    }

    /// The barrier of a block, as advice quotes it.
    pub fn barrier(self) -> &'static str {
        self.pick("`sync_threads()`", "`__syncthreads()`")
    }
}
