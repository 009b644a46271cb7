//! Other ways to lay threads over data.

pub mod clamp;
pub mod elementwise_product;
pub mod grey;
pub mod grid_stride;
