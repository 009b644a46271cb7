//! An exercise's host code in C++, which nvcc compiles into a library that this process loads.
//!
//! A judge calls it with [`call!`](crate::call). The types of the arguments say what the C++ function's
//! signature must be, and a function with another is never called.

mod arguments;
mod callback;
mod calls;
mod library;
mod state;
mod watched;

pub use arguments::{Argument, Arguments, Char, Outcome, Status, Struct, Value};
pub use callback::Callback;
pub use calls::{call, call_checked, constant, output};
pub use library::{IS_SUPPORTED, Library, end_run, installed_source};
pub use state::State;
pub use warplab_runtime::on_crash;
