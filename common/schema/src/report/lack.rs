//! Why a machine gave no verdict.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a machine can lack to judge code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    /// A compiler for its C++.
    Compiler,
    /// A GPU, since the code uses something that the emulator does not support.
    Gpu,
    /// The memory or the time to start a run and finish it.
    Resources,
}

/// The error of a run that lacks something. It is no verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lack {
    /// What it lacks.
    pub needs: Need,
    /// The same in words.
    pub message: String,
}

impl Lack {
    /// That of a machine which is too full or too busy for now.
    pub fn of_resources(message: impl Into<String>) -> Self {
        Self { needs: Need::Resources, message: message.into() }
    }

    /// Whether another try on the same machine would lack it too.
    pub fn is_lasting(&self) -> bool {
        self.needs != Need::Resources
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Lack {}
