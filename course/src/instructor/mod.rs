//! The instructor's commands, but for `grade`.

pub mod add;
pub mod gradescope;
pub mod handout;
pub mod verify;
