//! The types of kernels' arguments.

/// A value that a launch can pass to a kernel: a number, a `bool`, or an array or `#[device]` type
/// made of them.
///
/// # Safety
///
/// The type has the same layout on the host and on the GPU, and holds no pointer.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a `{Self}`",
    note = "kernels take `Global<T>` buffers, numbers, `bool`s, and arrays or `#[device]` types of those"
)]
pub unsafe trait Scalar: Copy + Send + 'static {}

// SAFETY: it is one byte everywhere.
unsafe impl Scalar for bool {}
// SAFETY: an array's layout follows from its element's.
unsafe impl<T: Scalar, const N: usize> Scalar for [T; N] {}
