//! What an experiment is made of.

pub use crate::bench::Experiment;
pub use crate::counter::Counter;
