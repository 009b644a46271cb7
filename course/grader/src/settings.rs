//! Where, and within which limits, a student's code is built and run.

use std::path::PathBuf;

use clap::Args;
use course_copy::Course;
use serde::{Deserialize, Serialize};

/// What a student's code may use.
#[derive(Args, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most memory for a student's code, in GiB
    #[arg(long, value_name = "GIB", default_value_t = Self::DEFAULT.memory)]
    pub memory: f64,
    /// The most time for one build, exercise or program
    #[arg(long, value_name = "SECONDS", default_value_t = Self::DEFAULT.time)]
    pub time: u32,
    /// The most time for all of one submission
    #[arg(long, value_name = "SECONDS", default_value_t = Self::DEFAULT.total_time)]
    pub total_time: u32,
}

impl Limits {
    pub const DEFAULT: Self = Self { memory: 2.0, time: 120, total_time: 900 };

    /// Whether any of these is higher than in `other`.
    pub fn allow_more_than(&self, other: &Self) -> bool {
        self.memory > other.memory || self.time > other.time || self.total_time > other.total_time
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub limits: Limits,
    /// Whether to do without a sandbox, because this is a container that will be thrown away.
    pub in_container: bool,
    /// Whether code also runs on a GPU, which speed points need.
    pub uses_gpu: bool,
    /// What a student's code must not see, beside the course: the marks and the others' work.
    pub secrets: Vec<PathBuf>,
    /// The folder under which the builds are kept between runs. Markers that share one take turns.
    pub target: PathBuf,
}

impl Settings {
    /// For the emulator, in a sandbox and with the usual limits.
    pub fn new(course: &Course) -> Self {
        Self {
            limits: Limits::DEFAULT,
            in_container: false,
            uses_gpu: false,
            secrets: Vec::new(),
            target: course.target_folder(),
        }
    }
}
