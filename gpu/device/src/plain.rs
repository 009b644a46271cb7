//! Structs, arrays and `bool`s in GPU memory.

use crate::Scalar;

/// What GPU memory can hold: a number, a `bool`, or an array or `#[device]` struct made of those.
///
/// As in CUDA C++, a value moves in accesses that are as wide as its alignment, up to 16 bytes. Three
/// `f32`s take three accesses, and one in a struct with `#[repr(align(16))]`.
///
/// # Safety
///
/// `leaves` lists all of the type but its padding, in the order of their offsets, and `HAS_BOOL` says
/// whether one of them is a `bool`. Any values of those leaves make a value of the type.
#[diagnostic::on_unimplemented(
    message = "GPU memory cannot hold a `{Self}`",
    label = "this is not plain data",
    note = "it holds integers of 8 to 64 bits, `f32`, `f64`, `bool`, and arrays and structs of those, but no enum, tuple, reference or `Vec`",
    note = "a struct needs `#[device]`, and `#[derive(Clone, Copy)]` below it"
)]
pub unsafe trait Plain: Scalar {
    #[doc(hidden)]
    const HAS_BOOL: bool;

    /// Whether it is an [`Element`](crate::Element).
    #[doc(hidden)]
    const IS_NUMBER: bool = false;

    /// Visits the numbers and `bool`s of a value that starts at byte `start`.
    #[doc(hidden)]
    fn leaves(start: usize, visit: &mut impl FnMut(Leaf));
}

/// A number, a `bool` or a `#[device]` struct: what is left of a `shared!` array's type once its
/// dimensions are taken off.
pub trait NotAnArray: Plain {}

/// A number or a `bool` within a value.
pub struct Leaf {
    pub(crate) offset: usize,
    pub(crate) bytes: usize,
    pub(crate) is_bool: bool,
}

// SAFETY: it is its own leaf.
unsafe impl Plain for bool {
    const HAS_BOOL: bool = true;

    #[inline(always)]
    fn leaves(start: usize, visit: &mut impl FnMut(Leaf)) {
        visit(Leaf { offset: start, bytes: 1, is_bool: true });
    }
}

// SAFETY: an array is its elements, back to back.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const HAS_BOOL: bool = T::HAS_BOOL;

    #[inline(always)]
    fn leaves(start: usize, visit: &mut impl FnMut(Leaf)) {
        for index in 0..N {
            T::leaves(start + index * size_of::<T>(), visit);
        }
    }
}

impl NotAnArray for bool {}

/// The value whose numbers are all 0, and whose `bool`s are `false`.
#[inline(always)]
pub(crate) fn zeroed<T: Plain>() -> T {
    // SAFETY: zeros are a value of every leaf.
    unsafe { core::mem::zeroed() }
}
