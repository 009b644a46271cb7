//! Sorts the samples into the bins of the mesh, by the first cell that each reaches.
//!
//! It is a counting sort, in three kernels. The bins need not follow each other in any order, so no
//! prefix sum is needed: a few at a time take their room from the end of what is used so far.

use warplab::prelude::*;

use super::mesh::{BIN, Mesh};
use super::placed::{Placement, WORDS};
use crate::given::problem::{Sample, Scan};

/// The bins in a stack: this many in a row along z, from a multiple of it on.
pub const STACK: usize = 64;
const THREADS: usize = 256;
/// The stacks of a block, along x and y. Those of a warp get neighbouring room, so they are spread at the
/// same time. In a compact patch they reach many of the same cells, which then stay in the L2 cache.
const PATCH: (usize, usize) = (8, 8);

/// The samples of a scan, bin by bin. The bins of a stack follow each other, by rising z. The order of
/// the stacks, and of the samples in a bin, changes from run to run.
pub struct Sorted {
    /// For `Placed::load`.
    pub list: DeviceBuffer<u32>,
    /// The samples in each bin.
    pub counts: DeviceBuffer<u32>,
    /// The first sample of each bin.
    pub starts: DeviceBuffer<u32>,
    /// Each sample's place within its bin, in the scan's order.
    ranks: DeviceBuffer<u32>,
    /// One number: the samples that have been given room.
    used: DeviceBuffer<u32>,
    placement: Placement,
}

/// Each sample draws a number in its bin.
#[kernel]
fn draw_ranks(
    k: Global<f32>,
    placement: Placement,
    mut counts: Global<u32>,
    mut ranks: Global<u32>,
) {
    let s = block_idx().x * THREADS + thread_idx().x;
    if s < ranks.len() {
        let bin = placement.mesh.bin(placement.place(k, s, [0.0; 2]).first);
        ranks[s] = counts.atomic_add(bin, 1);
    }
}

/// Each thread takes room for one stack, and shares it out among the stack's bins.
#[kernel]
fn reserve_room(counts: Global<u32>, mesh: Mesh, mut used: Global<u32>, mut starts: Global<u32>) {
    let x = (block_idx().x * PATCH.0 + thread_idx().x) * BIN;
    let y = (block_idx().y * PATCH.1 + thread_idx().y) * BIN;
    if x >= mesh.shape[0] || y >= mesh.shape[1] {
        return;
    }
    let (lowest, bins_in_plane) = (mesh.bin([x, y, block_idx().z * STACK]), mesh.bins_in_plane());
    let (counts, mut starts) = (counts.slice(lowest..), starts.slice(lowest..));
    let (mut below, mut total) = ([0; STACK], 0);
    #[unroll]
    for z in 0..STACK {
        below[z] = total;
        total += counts[z * bins_in_plane];
    }
    let start = used.atomic_add(0, total);
    #[unroll]
    for z in 0..STACK {
        starts[z * bins_in_plane] = start + below[z];
    }
}

/// Each sample goes to the place that it has drawn.
#[kernel]
fn move_samples(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    placement: Placement,
    starts: Global<u32>,
    ranks: Global<u32>,
    mut list: Global<u32>,
) {
    // Threads past the end still have a half to store for their neighbour.
    let s = block_idx().x * THREADS + thread_idx().x;
    let own = s.min(ranks.len() - 1);
    let sample = placement.place(k, own, Sample::load(k, phi, data, own).weight);
    let target = starts[placement.mesh.bin(sample.first)] + ranks[own];

    // A store of half a sector costs as much as one of a whole. So two neighbours trade halves, and then
    // store one sample together, and then the other.
    let ([first, second], is_odd) = (sample.halves(), s % 2 == 1);
    let (kept, mut traded) = if is_odd { (second, first) } else { (first, second) };
    #[unroll]
    for word in 0..4 {
        traded[word] = warp::shuffle_xor(FULL_MASK, traded[word], 1);
    }
    let other = warp::shuffle_xor(FULL_MASK, target, 1);
    #[unroll]
    for turn in 0..2 {
        let (target, half) = if turn == s % 2 { (target, kept) } else { (other, traded) };
        if s - s % 2 + turn < ranks.len() {
            list.store4(WORDS * target as usize + 4 * (s % 2), half);
        }
    }
}

impl Sorted {
    /// Room for this many samples.
    pub fn new(samples: usize, placement: Placement) -> Result<Self> {
        // Empty bins fill up the last stacks.
        let bins = placement.mesh.bins_in_plane() * placement.mesh.shape[2].next_multiple_of(STACK);
        Ok(Self {
            list: DeviceBuffer::zeroed(WORDS * samples)?,
            counts: DeviceBuffer::zeroed(bins)?,
            starts: DeviceBuffer::zeroed(bins)?,
            ranks: DeviceBuffer::zeroed(samples)?,
            used: DeviceBuffer::zeroed(1)?,
            placement,
        })
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.ranks.len()
    }

    /// Queues the sort of a scan, which has as many samples as there is room for, and at least one.
    pub fn sort(&mut self, scan: &Scan) -> Result<()> {
        let Self { list, counts, starts, ranks, used, placement } = self;
        let (mesh, Scan { k, phi, data }) = (placement.mesh, scan);
        let for_samples = Launch::new(ranks.len().div_ceil(THREADS), THREADS);
        let [x, y, z] = mesh.shape;
        let patches = (x.div_ceil(BIN * PATCH.0), y.div_ceil(BIN * PATCH.1), z.div_ceil(STACK));

        counts.set_8(0)?;
        used.set_8(0)?;
        draw_ranks(for_samples, k, *placement, counts, ranks)?;
        reserve_room(Launch::new(patches, PATCH), &*counts, mesh, used, starts)?;
        move_samples(for_samples, k, phi, data, *placement, &*starts, &*ranks, list)
    }
}
