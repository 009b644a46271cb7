//! `--checklist`: eleven best practices, each judged from what the code was seen to do.
//!
//! `docs/checklist.md` states every rule and its bound.

mod errors;
mod evidence;
mod execution;
mod memory;
mod notebook;
mod scoring;
mod streams;
mod words;

pub use execution::occupancy_of;
pub use lab_schema::State;
pub use lab_schema::records::Deed;
pub use notebook::Notebook;

pub use crate::score::{Checklist, Line, Mark};
