//! What the judges of all problems share.

/// A function that every case can have a copy of.
pub trait Solver: Copy + Send + Sync + 'static {}

impl<F: Copy + Send + Sync + 'static> Solver for F {}

/// The index of the first element of an answer that is wrong.
pub fn first_wrong<T: PartialEq>(got: &[T], expected: &[T]) -> Option<usize> {
    got.iter().zip(expected).position(|(got, expected)| got != expected)
}
