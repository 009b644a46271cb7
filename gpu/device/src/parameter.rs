//! A kernel's buffers, from what its launch passes.

use crate::backend::InGlobal;
use crate::{Global, Plain};

/// The kernel's `index`th buffer parameter, of `len` elements.
#[cfg(not(warplab_gpu))]
pub fn parameter<T: Plain>(index: usize, len: usize) -> Global<T> {
    Global::new(InGlobal::parameter(index), [len])
}

/// A buffer parameter, from the two values that the launcher passes for it.
///
/// # Safety
///
/// `start` points to `len` elements of device memory.
#[cfg(warplab_gpu)]
#[inline(always)]
pub unsafe fn parameter<T: Plain>(start: *mut u8, len: usize) -> Global<T> {
    Global::new(InGlobal::at(start), [len])
}
