//! The driver's calls in terms of the emulator's.
//!
//! Each `unsafe fn` here has the contract of the entry point that calls it: its pointers are valid.

pub mod devices;
pub mod memory;
pub mod streams;

pub use devices::require_context;

type Outcome = Result<(), warplab_emulator::Error>;

/// Hands a result to the caller.
unsafe fn give<T>(place: *mut T, value: T) -> Outcome {
    // SAFETY: `place` is the caller's output argument.
    unsafe { place.write(value) };
    Ok(())
}
