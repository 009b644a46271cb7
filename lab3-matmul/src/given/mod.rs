//! The code that exercises and solutions both build on.

pub mod edges;
pub mod knobs;
pub mod order;
pub mod padding;
pub mod panels;
pub mod scales;
pub mod stages;
