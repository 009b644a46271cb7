//! Declarations of shared memory.

use crate::backend::InShared;
use crate::{Element, Shared};

/// Declares an array that all threads of a block share. Its contents start out undefined.
///
/// ```text
/// let mut sums = shared!([f32; 256]);           // sums[i]
/// let mut tile = shared!([[f32; 33]; 32]);      // tile[(row, column)], 32 rows of 33
/// ```
///
/// It has up to three dimensions, and stands in a `let` at the top level of a `#[kernel]`.
#[doc(alias = "__shared__")]
#[macro_export]
macro_rules! shared {
    ($array:ty) => {
        compile_error!("`shared!` belongs in a `let` at the top level of a `#[kernel]`")
    };
}

/// Declares the shared memory whose size the launch gives, with `Launch::shared_bytes`.
///
/// ```text
/// let mut sums = dynamic_shared!(f32);
/// ```
///
/// A kernel has one such array. Divide it with `slice`, `cast` and `matrix`.
#[doc(alias = "extern __shared__")]
#[macro_export]
macro_rules! dynamic_shared {
    ($element:ty) => {
        compile_error!("`dynamic_shared!` belongs in a `let` at the top level of a `#[kernel]`")
    };
}

/// An array type of `D` dimensions.
#[diagnostic::on_unimplemented(
    message = "shared memory cannot be a `{Self}`",
    note = "write an array of numbers, such as `[f32; 256]` or `[[f32; 16]; 16]`"
)]
pub trait ArrayOf<const D: usize> {
    /// What it holds.
    type Element: Element;
    /// Its extents, the outermost first.
    const SHAPE: [usize; D];
}

impl<T: Element, const A: usize> ArrayOf<1> for [T; A] {
    type Element = T;
    const SHAPE: [usize; 1] = [A];
}

impl<T: Element, const A: usize, const B: usize> ArrayOf<2> for [[T; B]; A] {
    type Element = T;
    const SHAPE: [usize; 2] = [A, B];
}

impl<T: Element, const A: usize, const B: usize, const C: usize> ArrayOf<3> for [[[T; C]; B]; A] {
    type Element = T;
    const SHAPE: [usize; 3] = [A, B, C];
}

/// The array of the kernel's `ordinal`th `shared!`.
#[inline(always)]
#[track_caller]
pub fn declared_shared<A: ArrayOf<D>, const D: usize>(
    ordinal: usize,
    name: &'static str,
) -> Shared<A::Element, D> {
    Shared::new(InShared::declare::<A, D>(ordinal, name), A::SHAPE)
}

/// The array of the kernel's `dynamic_shared!`.
#[inline(always)]
#[track_caller]
pub fn launch_shared<T: Element>(name: &'static str) -> Shared<T> {
    let (start, bytes) = InShared::of_launch(name, size_of::<T>());
    Shared::new(start, [bytes / size_of::<T>()])
}
