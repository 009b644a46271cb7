//! Faults in GPU programs, and their places in the source.
//!
//! The emulator finds them. They have a crate of their own so that a program can read a report without
//! linking the emulator.

mod finding;
mod site;

pub use finding::{Finding, Kind, Label};
pub use site::Site;
