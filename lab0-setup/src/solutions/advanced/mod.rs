//! The host's side: errors, and time.

pub mod bad_pointer;
pub mod crossover;
pub mod stopwatch;
pub mod too_many_threads;
pub mod wrong_size_copy;
