//! What `x[i]` becomes in device code.
//!
//! The macros cannot tell GPU memory from a thread's own arrays, so they turn all indexing into
//! calls of these three methods, which both have.

use core::ops::{Deref, Index, IndexMut};

use crate::backend::{Pointer, Writable};
use crate::{Buffer, Element, Position};

/// An element copied out of GPU memory.
pub struct Loaded<T>(pub(crate) T);

impl<T> Deref for Loaded<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

#[doc(hidden)]
impl<T: Element, P: Pointer, const D: usize> Buffer<T, P, D> {
    #[inline(always)]
    #[track_caller]
    pub fn index_load(&self, index: impl Position<D>) -> Loaded<T> {
        Loaded(self.load(index))
    }
}

#[doc(hidden)]
impl<T: Element, P: Writable, const D: usize> Buffer<T, P, D> {
    #[inline(always)]
    #[track_caller]
    pub fn index_store(&mut self, index: impl Position<D>, value: T) {
        self.store(index, value);
    }

    #[inline(always)]
    #[track_caller]
    pub fn index_update(&mut self, index: impl Position<D>, update: impl FnOnce(&mut T)) {
        let mut value = self.load(index);
        update(&mut value);
        self.store(index, value);
    }
}

/// Ordinary indexing, for a thread's own arrays.
pub trait LocalIndexing<T> {
    /// `&self[index]`.
    fn index_load(&self, index: usize) -> &T;
    /// `self[index] = value`.
    fn index_store(&mut self, index: usize, value: T);
    /// `update(&mut self[index])`.
    fn index_update(&mut self, index: usize, update: impl FnOnce(&mut T));
}

impl<T> LocalIndexing<T> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_load(&self, index: usize) -> &T {
        &self[index]
    }

    #[inline(always)]
    #[track_caller]
    fn index_store(&mut self, index: usize, value: T) {
        self[index] = value;
    }

    #[inline(always)]
    #[track_caller]
    fn index_update(&mut self, index: usize, update: impl FnOnce(&mut T)) {
        update(&mut self[index]);
    }
}

/// Nothing implements this. It is here for its error message, which `Buffer` would otherwise lack.
#[diagnostic::on_unimplemented(
    message = "an element of GPU memory cannot be borrowed",
    label = "this needs a reference, and other threads could change what it points to",
    note = "read the element into a variable, or assign to it; a tile is indexed as `tile[(row, column)]`",
    note = "a function that indexes a buffer must be marked `#[kernel]` or `#[device]`"
)]
pub trait Borrowable {
    /// Cannot return.
    fn never(self) -> !;
}

impl<T, P, const D: usize, I: Borrowable> Index<I> for Buffer<T, P, D> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        index.never()
    }
}

impl<T, P, const D: usize, I: Borrowable> IndexMut<I> for Buffer<T, P, D> {
    fn index_mut(&mut self, index: I) -> &mut T {
        index.never()
    }
}
