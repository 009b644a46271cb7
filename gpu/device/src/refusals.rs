//! Indexing that would need a reference into GPU memory.
//!
//! None of it compiles. These traits are here for their error messages, which `Buffer` would otherwise lack.

use core::ops::{
    Index, IndexMut, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use crate::{Buffer, Constant};

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "an element of GPU memory cannot be borrowed",
    label = "this needs a reference, and other threads could change what it points to",
    note = "read the element into a variable, or assign to it; a tile is indexed as `tile[(row, column)]`",
    note = "a function that indexes a buffer must be marked `#[kernel]` or `#[device]`"
)]
pub trait Borrowable {
    /// Cannot return.
    fn never() -> !;
}

/// Nor this.
#[diagnostic::on_unimplemented(
    message = "a range cannot index GPU memory; call `slice`",
    label = "this would be a Rust slice, and other threads could change what it points to",
    note = "write `x.slice(1..3)` for `x[1..3]`; a tile needs `flat()` before that, and a constant `buffer()`"
)]
pub trait Sliceable {
    /// Cannot return.
    fn never() -> !;
}

/// An index into elements of `T`. Its kind chooses the error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot index GPU memory",
    note = "each index is a `usize`; for a range of elements, write `x.slice(1..3)`"
)]
pub trait Refused<T> {
    /// What the index would give, so that the code around it raises no further errors.
    type Output: ?Sized;

    /// Cannot return.
    fn never() -> !;
}

macro_rules! refused {
    ($why:ident, $output:ty: $($index:ty),*) => {$(
        impl<T: $why> Refused<T> for $index {
            type Output = $output;

            fn never() -> ! {
                T::never()
            }
        }
    )*};
}
refused!(Borrowable, T: usize, (usize, usize), (usize, usize, usize));
refused!(Sliceable, [T]: Range<usize>, RangeFrom<usize>, RangeTo<usize>, RangeFull);
refused!(Sliceable, [T]: RangeInclusive<usize>, RangeToInclusive<usize>);

impl<T, P, const D: usize, I: Refused<T>> Index<I> for Buffer<T, P, D> {
    type Output = I::Output;

    fn index(&self, _: I) -> &I::Output {
        I::never()
    }
}

impl<T, P, const D: usize, I: Refused<T>> IndexMut<I> for Buffer<T, P, D> {
    fn index_mut(&mut self, _: I) -> &mut I::Output {
        I::never()
    }
}

impl<T, const N: usize, I: Refused<T>> Index<I> for Constant<T, N> {
    type Output = I::Output;

    fn index(&self, _: I) -> &I::Output {
        I::never()
    }
}
