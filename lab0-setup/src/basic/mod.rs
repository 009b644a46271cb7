//! The first kernels, and the device that runs them.

pub mod device_query;
pub mod global_index;
pub mod hello;
pub mod saxpy;
pub mod vector_add;
