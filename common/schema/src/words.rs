//! The words that catalogs, reports and progress have in common.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// How much an exercise asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Most of the code is given.
    Basic,
    /// The student writes the kernel and its host code.
    Intermediate,
    /// The student also meets a demanding goal.
    Advanced,
}

impl Level {
    /// The easiest first.
    pub const ALL: [Self; 3] = [Self::Basic, Self::Intermediate, Self::Advanced];

    /// Its name, which is also that of its cargo feature.
    pub const fn name(self) -> &'static str {
        ["basic", "intermediate", "advanced"][self as usize]
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Whose code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    /// The student's.
    Exercise,
    /// The course's.
    Solution,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["exercise", "solution"][*self as usize])
    }
}

/// What a student writes the exercises in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Rust
    #[default]
    Rust,
    /// CUDA C++
    #[value(aliases = ["cpp", "c++"])]
    Cuda,
}

impl Language {
    /// The name under which progress and marks keep the exercise `id` in this language.
    pub fn key(self, id: String) -> String {
        match self {
            Self::Rust => id,
            Self::Cuda => id + ".cu",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["Rust", "CUDA C++"][*self as usize])
    }
}

/// Where the user wants code to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Backend {
    /// The emulator, and then a GPU if there is one
    Auto,
    /// A GPU, and without one an error; an exercise still runs in the emulator first
    Gpu,
    /// The emulator alone
    Emulator,
}

/// The verdict on an exercise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Right, and as good as its goal.
    Passed,
    /// Wrong or faulty on some case.
    Failed,
    /// It reached a `todo!()`.
    Todo,
    /// Right, but short of its goal.
    Slow,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["passed", "failed", "todo", "slow"][*self as usize])
    }
}

/// How a line of the checklist stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The code follows the practice.
    Met,
    /// It does not.
    Missed,
    /// It does nothing that the practice is about.
    NotApplicable,
    /// This back end cannot tell.
    Unknown,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["met", "missed", "not applicable", "unknown"][*self as usize])
    }
}
