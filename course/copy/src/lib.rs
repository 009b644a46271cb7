//! A copy of the course: its labs and exercises, the files that are handed out and in, and how a lab is
//! built. `cargo lab` and the grader both stand on it. It knows no command line, and no lab's code.

pub mod archive;
pub mod cargo;
mod course;
pub mod cover;
mod messages;
pub mod program;
pub mod release;
pub mod text;
pub mod tools;

pub use course::{Course, Exercise, Leak};
