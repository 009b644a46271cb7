//! Where a course's jobs run, and how Slurm runs them. `cargo lab dispatch` and `grade --slurm` share it.

pub mod choice;
pub mod config;
pub mod slurm;
