//! The instructor's commands, but for `grade`.

pub mod gradescope;
pub mod handout;
mod leaks;
pub mod verify;
