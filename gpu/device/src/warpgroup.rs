//! Hopper's tensor cores, which four warps drive together. They need `sm_90a`.
//!
//! A warpgroup is 128 threads, from a multiple of 128 on, and all of them must make the same calls.
//! Its products read both operands straight from shared memory, and run while the threads go on.
//! Their sums are cut off as those of [`tensor`](crate::tensor) are.

use crate::backend::{self, InShared};
use crate::{Pointer, Shared};

/// The threads in a warpgroup.
pub const THREADS: usize = 128;

/// The `u32`s that hold eight `f16`s.
const RUN: usize = 4;

/// `LINES` rows of A or columns of B in shared memory, each of 16 `f16`s.
#[derive(Clone, Copy)]
pub struct Operand<const LINES: usize>(Option<[InShared; 2]>);

impl<const LINES: usize> Operand<LINES> {
    /// The first eight values of line `i` are the 16 bytes at `tile[start + 4 * i]`. Its other eight
    /// lie `gap` elements further on. Both `start` and `gap` are multiples of 4.
    #[doc(alias = "matrix descriptor")]
    #[inline(always)]
    #[track_caller]
    pub fn new(tile: Shared<u32>, start: usize, gap: usize) -> Self {
        let first = tile.locate([start], gap + RUN * LINES, false);
        Self(first.map(|first| [first, first.advanced(gap * size_of::<u32>())]))
    }
}

/// The 64×128 sums of a warpgroup, in its threads' registers.
pub struct Accumulator {
    sums: [f32; 64],
    /// The latest group that writes them. Only the emulator looks at it.
    group: backend::ProductGroup,
}

impl Accumulator {
    /// Sums of zero.
    #[inline(always)]
    pub fn zero() -> Self {
        Self { sums: [0.0; 64], group: backend::ProductGroup::default() }
    }

    /// Starts to add `N` products of a 64×16 A and a 16×128 B to the sums, as one group.
    ///
    /// Nobody may write to the operands until the warpgroup has waited for the group.
    #[doc(alias = "wgmma.mma_async", alias = "wgmma.fence", alias = "wgmma.commit_group")]
    #[inline(always)]
    #[track_caller]
    pub fn add_products<const N: usize>(&mut self, products: [(Operand<64>, Operand<128>); N]) {
        self.start(products, true);
    }

    /// Like [`Self::add_products`], but the old sums are dropped.
    #[inline(always)]
    #[track_caller]
    pub fn set_to_products<const N: usize>(&mut self, products: [(Operand<64>, Operand<128>); N]) {
        self.start(products, false);
    }

    #[inline(always)]
    #[track_caller]
    fn start<const N: usize>(&mut self, products: [(Operand<64>, Operand<128>); N], keeps: bool) {
        const { assert!(N > 0, "a group has at least one product") };
        backend::begin_products(&mut self.sums);
        for i in 0..N {
            if let (Operand(Some(a)), Operand(Some(b))) = products[i] {
                backend::start_product(&mut self.sums, a, b, keeps || i > 0);
            }
        }
        self.group = backend::commit_products();
    }

    /// This thread's sums. It must have waited for every group that writes them.
    ///
    /// Warp `w` of the warpgroup has the 16 rows from `16 * w` on. Element `j` covers the 8 columns
    /// from `8 * j` on, as the result of [`mma_f16`](crate::tensor::mma_f16) does.
    #[inline(always)]
    #[track_caller]
    pub fn sums(&mut self) -> [[f32; 4]; 16] {
        backend::take_sums(&mut self.sums, self.group);
        // SAFETY: both are 64 floats in a row.
        unsafe { core::mem::transmute(self.sums) }
    }
}

/// Waits for all of the warpgroup's groups of products but the newest `PENDING`.
#[doc(alias = "wgmma.wait_group")]
#[inline(always)]
#[track_caller]
pub fn wait<const PENDING: usize>() {
    backend::wait_for_products::<PENDING>();
}

/// Lets products see what this thread has put in shared memory: they reach it by a path of their own.
/// It goes after the stores, or the wait for the copies, and before the barrier.
#[doc(alias = "fence.proxy.async")]
#[inline(always)]
#[track_caller]
pub fn publish_operands() {
    backend::publish_operands();
}
