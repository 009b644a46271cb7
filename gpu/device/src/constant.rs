//! Constant memory.

use core::marker::PhantomData;

use crate::backend::InConstant;
use crate::part::{Loaded, Part};
use crate::{Buffer, Plain, Position};

/// The GPU code of one source file.
#[cfg(not(warplab_gpu))]
pub struct Module {
    /// The file, from the root of its package on.
    pub file: &'static str,
    /// The oldest architecture that runs it, such as `sm_70`.
    pub arch: &'static str,
    /// The PTX that checks every index and the PTX that does not, or why there is none.
    pub ptx: Result<[&'static str; 2], &'static str>,
}

/// `N` elements that the host fills and kernels read, declared with `#[constant]`.
///
/// A read is as fast as a register's when all lanes of a warp want the same element. It is repeated
/// for each different one.
pub struct Constant<T, const N: usize> {
    #[cfg(not(warplab_gpu))]
    #[doc(hidden)]
    pub name: &'static str,
    #[cfg(not(warplab_gpu))]
    #[doc(hidden)]
    pub module: &'static Module,
    #[cfg(warplab_gpu)]
    pub address: fn() -> *mut u8,
    #[doc(hidden)]
    pub element: PhantomData<T>,
}

impl<T: Plain, const N: usize> Constant<T, N> {
    /// The elements as a buffer, for wide loads and slices.
    #[inline(always)]
    #[track_caller]
    pub fn buffer(&'static self) -> Buffer<T, InConstant> {
        #[cfg(not(warplab_gpu))]
        let start = InConstant::of::<T>(core::ptr::from_ref(self).addr(), self.name, N);
        #[cfg(warplab_gpu)]
        let start = InConstant::at((self.address)());
        Buffer::new(start, [N])
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "a constant cannot be empty")]
    pub const fn len(&self) -> usize {
        N
    }

    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn index_load(&'static self, index: impl Position<1>) -> Loaded<T> {
        self.buffer().index_load(index)
    }

    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn index_part(&'static self, index: impl Position<1>) -> Part<T, InConstant> {
        self.buffer().index_part(index)
    }
}
