//! What labs and `cargo lab` must agree on: a lab's catalog, its report, and the files in which a student's
//! progress is kept. It knows nothing of how code is run.

pub mod catalog;
pub mod output;
pub mod playground;
pub mod progress;
pub mod records;
pub mod report;
mod root;
pub mod saves;
pub mod stored;
pub mod terminal;
mod words;

pub use root::{STATE, course_root};
pub use words::{Backend, Code, Language, Level, State, Status};

/// The colours of every page, and of the verdicts on it, as a style sheet.
pub const PALETTE: &str = include_str!("palette.css");
