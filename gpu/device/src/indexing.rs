//! What `x[i]` becomes in device code.
//!
//! The macros cannot tell GPU memory from a thread's own arrays, so they turn all indexing into
//! calls of these methods, which both have.

use crate::backend::{Pointer, Writable};
use crate::part::{Loaded, Part};
use crate::{Buffer, Plain, Position};

// With `T: Plain` on each method and not on the `impl`, a wrong element gets that trait's own error.
#[doc(hidden)]
impl<T, P: Pointer, const D: usize> Buffer<T, P, D> {
    #[inline(always)]
    #[track_caller]
    pub fn index_load(&self, index: impl Position<D>) -> Loaded<T>
    where
        T: Plain,
    {
        Loaded(self.load(index))
    }

    #[inline(always)]
    #[track_caller]
    pub fn index_part(&self, index: impl Position<D>) -> Part<T, P>
    where
        T: Plain,
    {
        Part::new(self.locate(index.indices(), 1, false), false)
    }
}

#[doc(hidden)]
impl<T, P: Writable, const D: usize> Buffer<T, P, D> {
    #[inline(always)]
    #[track_caller]
    pub fn index_store(&mut self, index: impl Position<D>, value: T)
    where
        T: Plain,
    {
        self.store(index, value);
    }

    #[inline(always)]
    #[track_caller]
    pub fn index_update(&mut self, index: impl Position<D>, update: impl FnOnce(&mut T))
    where
        T: Plain,
    {
        let mut value = self.load(index);
        update(&mut value);
        self.store(index, value);
    }

    #[inline(always)]
    #[track_caller]
    pub fn index_part_mut(&mut self, index: impl Position<D>) -> Part<T, P>
    where
        T: Plain,
    {
        Part::new(self.locate(index.indices(), 1, true), true)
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
    /// `&self[index]`, on the way to a part of it.
    fn index_part(&self, index: usize) -> &T;
    /// `&mut self[index]`, on the way to a part of it.
    fn index_part_mut(&mut self, index: usize) -> &mut T;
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

    #[inline(always)]
    #[track_caller]
    fn index_part(&self, index: usize) -> &T {
        &self[index]
    }

    #[inline(always)]
    #[track_caller]
    fn index_part_mut(&mut self, index: usize) -> &mut T {
        &mut self[index]
    }
}
