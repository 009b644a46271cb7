//! Barriers and fences.

use crate::backend;

/// Waits until every thread of the block is here. What any of them wrote before is then visible to
/// all. Every thread of the block must reach the same call, equally often.
#[doc(alias = "__syncthreads")]
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    backend::sync_threads();
}

/// Like [`sync_threads`], for the lanes in `mask`.
#[doc(alias = "__syncwarp")]
#[inline(always)]
#[track_caller]
pub fn sync_warp(mask: u32) {
    backend::sync_warp(mask);
}

/// Makes what this thread wrote so far visible to any thread that sees its next atomic. A thread
/// that has seen such an atomic calls it too, before it reads what was written. It waits for nobody.
#[doc(alias = "__threadfence")]
#[inline(always)]
#[track_caller]
pub fn thread_fence() {
    backend::fence_device();
}

/// Like [`thread_fence`], for the threads of this block only.
#[doc(alias = "__threadfence_block")]
#[inline(always)]
#[track_caller]
pub fn thread_fence_block() {
    backend::fence_block();
}
