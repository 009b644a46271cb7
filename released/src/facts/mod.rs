//! What a version of the course offers to programs, one fact a line. A later version may add facts,
//! and must keep each one that a release had.

mod commands;
mod fields;
mod items;
mod topic;

use std::collections::BTreeSet;

pub use topic::Topic;

pub type Facts = BTreeSet<String>;
