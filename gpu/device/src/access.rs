//! The accesses that move a [`Plain`] value.

use core::mem::MaybeUninit;

use crate::backend::{Pointer, Writable};
use crate::plain::{Leaf, zeroed};
use crate::{Element, Plain};

/// `None` stands for an index that was reported as out of bounds, and gives zeros.
#[inline(always)]
#[track_caller]
pub fn load<T: Plain>(start: Option<impl Pointer>) -> T {
    let Some(start) = start else { return zeroed() };
    match align_of::<T>() {
        1 => load_in_words::<T, u8, 1>(start),
        2 => load_in_words::<T, u16, 1>(start),
        4 => load_in_words::<T, u32, 1>(start),
        8 => load_in_words::<T, u32, 2>(start),
        _ => load_in_words::<T, u32, 4>(start),
    }
}

/// With `None`, nothing is stored.
#[inline(always)]
#[track_caller]
pub fn store<T: Plain>(start: Option<impl Writable>, value: T) {
    let Some(start) = start else { return };
    match align_of::<T>() {
        1 => store_in_words::<T, u8, 1>(start, value),
        2 => store_in_words::<T, u16, 1>(start, value),
        4 => store_in_words::<T, u32, 1>(start, value),
        8 => store_in_words::<T, u32, 2>(start, value),
        _ => store_in_words::<T, u32, 4>(start, value),
    }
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
