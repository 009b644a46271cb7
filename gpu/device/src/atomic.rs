//! Accesses that many threads may make to one element at once.

use crate::backend::{Class, Update, Writable};
use crate::{Buffer, Element, Position};

/// A number of 32 or 64 bits: what atomics and shuffles work on.
#[diagnostic::on_unimplemented(
    message = "atomics and shuffles cannot work on a `{Self}`",
    note = "they take integers and floats of 32 or 64 bits"
)]
pub trait Atomic: Element {
    #[doc(hidden)]
    const CLASS: Class;

    /// What `update` makes of `self` and `operand`.
    #[doc(hidden)]
    fn updated(self, update: Update, operand: Self) -> Self;
}

/// An integer of 32 or 64 bits.
pub trait AtomicInteger: Atomic {}

macro_rules! integers {
    ($class:ident: $($integer:ty)*) => {$(
        impl AtomicInteger for $integer {}

        impl Atomic for $integer {
            const CLASS: Class = Class::$class;

            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self.wrapping_add(operand),
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::And => self & operand,
                    Update::Or => self | operand,
                    Update::Xor => self ^ operand,
                    Update::Exchange => operand,
                }
            }
        }
    )*};
}
integers!(Unsigned: u32 u64 usize);
integers!(Signed: i32 i64 isize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Atomic for $float {
            const CLASS: Class = Class::Float;

            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self + operand,
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::Exchange => operand,
                    Update::And | Update::Or | Update::Xor => unreachable!("only for integers"),
                }
            }
        }
    )*};
}
floats!(f32 f64);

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
