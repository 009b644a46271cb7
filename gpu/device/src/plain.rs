//! Structs, arrays and `bool`s in GPU memory, and the accesses that move them.

use core::mem::MaybeUninit;

use crate::backend::{Pointer, Writable};
use crate::{Element, Scalar};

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

    /// Visits the numbers and `bool`s of a value that starts at byte `start`.
    #[doc(hidden)]
    fn leaves(start: usize, visit: &mut impl FnMut(Leaf));

    /// `None` stands for an index that was reported as out of bounds, and gives zeros.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    fn load_from(start: Option<impl Pointer>) -> Self {
        let Some(start) = start else { return zeroed() };
        match align_of::<Self>() {
            1 => load_in_words::<Self, u8, 1>(start),
            2 => load_in_words::<Self, u16, 1>(start),
            4 => load_in_words::<Self, u32, 1>(start),
            8 => load_in_words::<Self, u32, 2>(start),
            _ => load_in_words::<Self, u32, 4>(start),
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    fn store_to(self, start: impl Writable) {
        match align_of::<Self>() {
            1 => store_in_words::<Self, u8, 1>(start, self),
            2 => store_in_words::<Self, u16, 1>(start, self),
            4 => store_in_words::<Self, u32, 1>(start, self),
            8 => store_in_words::<Self, u32, 2>(start, self),
            _ => store_in_words::<Self, u32, 4>(start, self),
        }
    }
}

/// A number, a `bool` or a `#[device]` struct: what is left of a `shared!` array's type once its
/// dimensions are taken off.
pub trait NotAnArray: Plain {}

/// A number or a `bool` within a value.
pub struct Leaf {
    offset: usize,
    bytes: usize,
    is_bool: bool,
}

// SAFETY: an `Element` has no padding, and a value for every bit pattern.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Plain for T {
    const HAS_BOOL: bool = false;

    #[inline(always)]
    fn leaves(start: usize, visit: &mut impl FnMut(Leaf)) {
        visit(Leaf { offset: start, bytes: size_of::<T>(), is_bool: false });
    }

    #[inline(always)]
    #[track_caller]
    fn load_from(start: Option<impl Pointer>) -> T {
        let [value] = match start {
            Some(start) => start.load(),
            None => [T::default()],
        };
        value
    }

    #[inline(always)]
    #[track_caller]
    fn store_to(self, start: impl Writable) {
        start.store([self]);
    }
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

impl<T: Element> NotAnArray for T {}
impl NotAnArray for bool {}

/// The value whose numbers are all 0, and whose `bool`s are `false`.
#[inline(always)]
pub(crate) fn zeroed<T: Plain>() -> T {
    // SAFETY: zeros are a value of every leaf.
    unsafe { core::mem::zeroed() }
}

/// Each access moves `N` words, which make at most the alignment of `T`.
#[inline(always)]
#[track_caller]
fn load_in_words<T: Plain, Word: Element, const N: usize>(start: impl Pointer) -> T {
    excuse_padding::<T>(start);
    let mut value = MaybeUninit::<T>::uninit();
    let pieces = value.as_mut_ptr().cast::<[Word; N]>();
    for piece in 0..size_of::<T>() / size_of::<[Word; N]>() {
        let words = start.advanced(piece * size_of::<[Word; N]>()).load();
        // SAFETY: the piece lies within `value`, which is aligned for it.
        unsafe { pieces.add(piece).write(words) };
    }
    // Memory that nothing wrote may hold any byte, and a Rust `bool` must be 0 or 1.
    let bytes = pieces.cast::<u8>();
    T::leaves(0, &mut |leaf| {
        if leaf.is_bool {
            // SAFETY: a leaf lies within `value`, all of which has been filled.
            unsafe { *bytes.add(leaf.offset) = u8::from(*bytes.add(leaf.offset) != 0) };
        }
    });
    // SAFETY: every leaf now has a value of its type.
    unsafe { value.assume_init() }
}

/// An element that was written field by field is complete, although its padding never was.
#[inline(always)]
#[track_caller]
fn excuse_padding<T: Plain>(start: impl Pointer) {
    let mut end = 0;
    let mut visit = |leaf: Leaf| {
        if leaf.offset > end {
            start.advanced(end).excuse(leaf.offset - end);
        }
        end = leaf.offset + leaf.bytes;
    };
    T::leaves(0, &mut visit);
    visit(Leaf { offset: size_of::<T>(), bytes: 0, is_bool: false });
}

/// The reverse of [`load_in_words`].
#[inline(always)]
#[track_caller]
fn store_in_words<T: Plain, Word: Element, const N: usize>(start: impl Writable, value: T) {
    // Rust may not read a value's padding, so the leaves are copied over zeros.
    let mut padded = MaybeUninit::<T>::zeroed();
    let (from, to) = ((&raw const value).cast::<u8>(), padded.as_mut_ptr().cast::<u8>());
    // SAFETY: a leaf lies within each of the two values.
    T::leaves(0, &mut |Leaf { offset, bytes, .. }| unsafe {
        to.add(offset).copy_from_nonoverlapping(from.add(offset), bytes);
    });
    for piece in 0..size_of::<T>() / size_of::<[Word; N]>() {
        // SAFETY: the piece lies within `padded`, which is aligned for it and has no undefined byte.
        let words = unsafe { to.cast::<[Word; N]>().add(piece).read() };
        start.advanced(piece * size_of::<[Word; N]>()).store(words);
    }
}
