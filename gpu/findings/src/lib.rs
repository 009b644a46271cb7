//! Faults in GPU programs, their places in the source, and the limits of the device that finds them.
//!
//! The emulator finds them. They have a crate of their own so that a program can read and draw a report
//! without linking the emulator.

pub mod diagnostic;
mod finding;
mod language;
pub mod limits;
mod site;
pub mod words;

pub use finding::{Finding, Kind, Label, Unsupported};
pub use language::Language;
pub use site::{Site, from_here, read_source};
