//! The advanced solutions, and the two helpers that they share.

pub mod grid;
pub mod points;
mod split;
pub mod trig;
