//! Declarations of shared memory.

use crate::backend::InShared;
use crate::part::Part;
use crate::refusals::Borrowable;
use crate::{NotAnArray, Plain, Position, Shared};

/// Declares an array that all threads of a block share. Its contents start out undefined.
///
/// ```text
/// let mut sums = shared!([f32; 256]);           // sums[i]
/// let mut tile = shared!([[f32; 33]; 32]);      // tile[(row, column)], 32 rows of 33
/// let mut points = shared!([[f32; 3]; 64]);     // points[i] = [x, y, z], points[i][2]
/// let mut bodies = shared!([Body; 64]);         // bodies[i], bodies[i].mass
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
    note = "write an array of up to three dimensions, such as `[f32; 256]` or `[[f32; 16]; 16]`",
    note = "it holds integers of 8 to 64 bits, `f32`, `f64`, `bool` and structs of those, but no enum, tuple, reference or `Vec`",
    note = "a struct needs `#[device]`, and `#[derive(Clone, Copy)]` below it"
)]
pub trait ArrayOf<const D: usize> {
    /// What it holds.
    type Element: Plain;
    /// Its extents, the outermost first.
    const SHAPE: [usize; D];
}

#[diagnostic::do_not_recommend]
impl<T: NotAnArray, const A: usize> ArrayOf<1> for [T; A] {
    type Element = T;
    const SHAPE: [usize; 1] = [A];
}

#[diagnostic::do_not_recommend]
impl<T: NotAnArray, const A: usize, const B: usize> ArrayOf<2> for [[T; B]; A] {
    type Element = T;
    const SHAPE: [usize; 2] = [A, B];
}

#[diagnostic::do_not_recommend]
impl<T: NotAnArray, const A: usize, const B: usize, const C: usize> ArrayOf<3>
    for [[[T; C]; B]; A]
{
    type Element = T;
    const SHAPE: [usize; 3] = [A, B, C];
}

/// No type has this `impl`. Without a second one that might fit, rustc would take a refused array for
/// what it seems to be, and complain again at each use of it.
#[diagnostic::do_not_recommend]
impl<A: Borrowable> ArrayOf<0> for A {
    type Element = u8;
    const SHAPE: [usize; 0] = [];
}

/// The element of a declared array `A` that `I` can index: a tuple for one element, or a `usize` for a
/// whole row.
#[diagnostic::on_unimplemented(
    message = "`{I}` cannot index a `{A}` in shared memory",
    note = "write `x[i]` for one dimension and `tile[(row, column)]` for two; each index is a `usize`",
    note = "for a range of elements, write `x.slice(1..3)`"
)]
pub trait IndexedBy<I, A, const D: usize>: Plain {
    /// What the index names.
    type Item: Plain;

    /// Its address, or `None` after reporting that it is out of bounds.
    #[track_caller]
    fn locate(array: &Shared<Self, D>, index: I, writes: bool) -> Option<InShared>;
}

impl<T: Plain, Row: Plain, const N: usize, const D: usize> IndexedBy<usize, [Row; N], D> for T {
    type Item = Row;

    #[inline(always)]
    fn locate(array: &Shared<T, D>, row: usize, writes: bool) -> Option<InShared> {
        array.flat().regrouped::<Row>().locate([row], 1, writes)
    }
}

macro_rules! tuples {
    ($($tuple:ty, $dimensions:literal;)*) => {$(
        impl<T: Plain, A> IndexedBy<$tuple, A, $dimensions> for T {
            type Item = T;

            #[inline(always)]
            fn locate(array: &Shared<T, $dimensions>, index: $tuple, writes: bool) -> Option<InShared> {
                array.locate(index.indices(), 1, writes)
            }
        }
    )*};
}
tuples! {
    (usize, usize), 2;
    (usize, usize, usize), 3;
}

/// A buffer does not know the length of its rows while compiling. The kernel that declares it does,
/// and passes that on as `A`.
#[doc(hidden)]
impl<T, const D: usize> Shared<T, D> {
    #[inline(always)]
    #[track_caller]
    pub fn declared_part<A, I>(&self, index: I) -> Part<T::Item, InShared>
    where
        T: IndexedBy<I, A, D>,
    {
        Part::new(T::locate(self, index, false), false)
    }

    #[inline(always)]
    #[track_caller]
    pub fn declared_part_mut<A, I>(&mut self, index: I) -> Part<T::Item, InShared>
    where
        T: IndexedBy<I, A, D>,
    {
        Part::new(T::locate(self, index, true), true)
    }
}

/// The array of the kernel's `ordinal`th `shared!`.
#[inline(always)]
#[track_caller]
pub fn declared_shared<A: ArrayOf<D, Element = T>, T: Plain, const D: usize>(
    ordinal: usize,
    name: &'static str,
) -> Shared<T, D> {
    Shared::new(InShared::declare::<A, T>(ordinal, name, &A::SHAPE), A::SHAPE)
}

/// The array of the kernel's `dynamic_shared!`.
#[inline(always)]
#[track_caller]
pub fn launch_shared<T: Plain>(name: &'static str) -> Shared<T> {
    let (start, bytes) = InShared::of_launch(name, size_of::<T>());
    Shared::new(start, [bytes / size_of::<T>()])
}
