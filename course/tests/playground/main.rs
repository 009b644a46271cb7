//! The student's own programs. Those that the tests use are in `programs`.

mod debugger;
mod files;
#[path = "../support/mod.rs"]
mod support;
