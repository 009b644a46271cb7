//! The advanced exercises. Neither needs the other.

pub mod grid;
pub mod points;
