//! Copies from global to shared memory that run while their thread goes on. They need `sm_80`.
//!
//! A thread starts copies, closes them into a group with [`commit`], and later calls [`wait`] for its
//! older groups. That covers its own copies only: a barrier after the wait covers the other threads'.

use crate::{Element, Global, Position, Shared, backend};

/// Starts to copy the `N` elements at `source[from]` to `tile[to]`, without a register in between.
/// They make 4, 8 or 16 bytes, and both ends are aligned as for a wide access.
///
/// Nobody may touch the destination until this thread has waited for the copy.
#[doc(alias = "cp.async", alias = "__pipeline_memcpy_async")]
#[inline(always)]
#[track_caller]
pub fn copy<T: Element, const N: usize, const D: usize, const E: usize>(
    tile: &mut Shared<T, D>,
    to: impl Position<D>,
    source: Global<T, E>,
    from: impl Position<E>,
) {
    const { assert!(matches!(size_of::<[T; N]>(), 4 | 8 | 16), "one copy moves 4, 8 or 16 bytes") };
    let (to, from) = (tile.locate(to.indices(), N, true), source.locate(from.indices(), N, false));
    if let (Some(to), Some(from)) = (to, from) {
        backend::copy_async(to, from, size_of::<[T; N]>());
    }
}

/// [`copy`] for four elements.
#[inline(always)]
#[track_caller]
pub fn copy4<T: Element, const D: usize, const E: usize>(
    tile: &mut Shared<T, D>,
    to: impl Position<D>,
    source: Global<T, E>,
    from: impl Position<E>,
) {
    copy::<T, 4, D, E>(tile, to, source, from);
}

/// Makes a group of the copies that this thread has started since its last call. It may be empty.
#[doc(alias = "cp.async.commit_group", alias = "__pipeline_commit")]
#[inline(always)]
#[track_caller]
pub fn commit() {
    backend::commit_copies();
}

/// Waits for all of this thread's groups but the newest `PENDING`.
#[doc(alias = "cp.async.wait_group", alias = "__pipeline_wait_prior")]
#[inline(always)]
#[track_caller]
pub fn wait<const PENDING: usize>() {
    backend::wait_for_copies::<PENDING>();
}
