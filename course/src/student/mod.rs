//! The student's commands.

pub mod asm;
pub mod daily;
pub mod hand_in;
pub mod nsight;
pub mod progress;
pub mod update;

use anyhow::{Context, Result};
use clap::Args;

use crate::cargo::{self, Built};
use crate::course::{Course, Exercise};

/// What the student's commands keep: progress, backups and jobs.
pub const STATE: &str = ".warplab";

/// What to run, and how.
#[derive(Args)]
pub struct Choice {
    /// The exercise, level or lab
    pub name: String,
    /// Run the course's code in place of yours
    #[arg(long)]
    pub solution: bool,
    /// Options for the lab, such as `-- --size 256` or `-- bench`
    #[arg(last = true)]
    pub arguments: Vec<String>,
}

/// Builds the exercise's level. `None` if that does not compile.
pub fn try_build(course: &Course, exercise: &Exercise, solution: bool) -> Result<Option<Built>> {
    if solution {
        course.require_solutions(&exercise.lab)?;
    }
    let features = [exercise.level.as_str(), "solutions"];
    cargo::build(&course.root, &exercise.lab, &features[..1 + usize::from(solution)])
}

pub fn build(course: &Course, exercise: &Exercise, solution: bool) -> Result<Built> {
    try_build(course, exercise, solution)?.with_context(|| {
        format!("the {} level of {} does not compile", exercise.level, exercise.lab)
    })
}
