//! Accesses that many threads may make to one element at once.

use crate::backend::Writable;
use crate::update::Update;
use crate::{Atomic, AtomicInteger, Buffer, Position};

/// Each update is indivisible, and returns the element's old value. It orders no other access: pair
/// it with [`thread_fence`](crate::thread_fence), or use `store_release` and `load_acquire`.
impl<T: Atomic, P: Writable, const D: usize> Buffer<T, P, D> {
    #[inline(always)]
    #[track_caller]
    fn update(&mut self, index: impl Position<D>, update: Update, operand: T) -> T {
        match self.locate(index.indices(), 1, true) {
            Some(pointer) => pointer.update(update, operand),
            None => T::default(),
        }
    }

    /// Adds `value`. Integers wrap around. Floats arrive in any order, so their sum's last bits vary.
    #[doc(alias = "atomicAdd")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_add(&mut self, index: impl Position<D>, value: T) -> T {
        self.update(index, Update::Add, value)
    }

    /// Lowers the element to `value`. Hardware has no such instruction for floats, so they loop.
    #[doc(alias = "atomicMin")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_min(&mut self, index: impl Position<D>, value: T) -> T {
        self.update(index, Update::Min, value)
    }

    /// Raises the element to `value`. Hardware has no such instruction for floats, so they loop.
    #[doc(alias = "atomicMax")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_max(&mut self, index: impl Position<D>, value: T) -> T {
        self.update(index, Update::Max, value)
    }

    /// Replaces the element by `value`.
    #[doc(alias = "atomicExch")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_exchange(&mut self, index: impl Position<D>, value: T) -> T {
        self.update(index, Update::Exchange, value)
    }

    /// Replaces the element by `new` if it has the bits of `expected`.
    #[doc(alias = "atomicCAS")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_compare_exchange(&mut self, index: impl Position<D>, expected: T, new: T) -> T {
        match self.locate(index.indices(), 1, true) {
            Some(pointer) => pointer.compare_exchange(expected, new),
            None => T::default(),
        }
    }

    /// Reads the element afresh, as a loop that waits for a flag must. If it sees a
    /// [`Self::store_release`], all that came before that store is visible too.
    #[doc(alias = "memory_order_acquire", alias = "volatile")]
    #[inline(always)]
    #[track_caller]
    pub fn load_acquire(&self, index: impl Position<D>) -> T {
        match self.locate(index.indices(), 1, false) {
            Some(pointer) => pointer.load_acquire(),
            None => T::default(),
        }
    }

    /// Sets the element, after all earlier accesses of this thread.
    #[doc(alias = "memory_order_release")]
    #[inline(always)]
    #[track_caller]
    pub fn store_release(&mut self, index: impl Position<D>, value: T) {
        if let Some(pointer) = self.locate(index.indices(), 1, true) {
            pointer.store_release(value);
        }
    }
}

impl<T: AtomicInteger, P: Writable, const D: usize> Buffer<T, P, D> {
    /// Keeps only the bits in `bits`.
    #[doc(alias = "atomicAnd")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_and(&mut self, index: impl Position<D>, bits: T) -> T {
        self.update(index, Update::And, bits)
    }

    /// Sets the bits in `bits`.
    #[doc(alias = "atomicOr")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_or(&mut self, index: impl Position<D>, bits: T) -> T {
        self.update(index, Update::Or, bits)
    }

    /// Flips the bits in `bits`.
    #[doc(alias = "atomicXor")]
    #[inline(always)]
    #[track_caller]
    pub fn atomic_xor(&mut self, index: impl Position<D>, bits: T) -> T {
        self.update(index, Update::Xor, bits)
    }
}
