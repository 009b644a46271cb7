//! The advanced level has two exercises.

pub mod one_launch;
pub mod streamed;
