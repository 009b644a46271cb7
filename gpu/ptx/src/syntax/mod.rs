//! Reads PTX text.

mod body;
mod declarations;
mod operands;
mod tokens;
mod top_level;
mod tree;

pub use tokens::{MAX_NESTING, ParseError};
pub use top_level::MAX_BYTES;
pub use tree::*;
