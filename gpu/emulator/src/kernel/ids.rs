//! Names for threads and moments, and the stamps that they put on accesses.

use bytemuck::Zeroable;

use crate::caller::Caller;
use crate::limits::{MAX_THREADS_PER_BLOCK, WARP_SIZE};

/// A moment of a launch. The clock moves only when threads synchronise.
pub(super) type Time = u32;

/// A thread of a launch: its block, warp and lane, from the high bits down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Zeroable)]
pub(super) struct ThreadId(u32);

/// Who made an access, where and when. All zeros stand for no access.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Stamp {
    pub site: Option<Caller>,
    pub thread: ThreadId,
    pub time: Time,
}

impl Stamp {
    pub fn is_some(&self) -> bool {
        self.site.is_some()
    }
}

/// How closely two threads are related, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kinship {
    SameThread,
    SameWarp,
    SameBlock,
    OtherBlock,
}

impl ThreadId {
    /// The most blocks that can be told apart.
    pub const MAX_BLOCKS: usize = (u32::MAX as usize + 1) / MAX_THREADS_PER_BLOCK;

    pub fn new(block: usize, in_block: usize) -> Self {
        Self((block * MAX_THREADS_PER_BLOCK + in_block) as u32)
    }

    pub fn block(self) -> usize {
        self.0 as usize / MAX_THREADS_PER_BLOCK
    }

    pub fn in_block(self) -> usize {
        self.0 as usize % MAX_THREADS_PER_BLOCK
    }

    pub fn warp(self) -> usize {
        self.in_block() / WARP_SIZE
    }

    pub fn lane(self) -> usize {
        self.0 as usize % WARP_SIZE
    }

    pub fn kinship(self, other: Self) -> Kinship {
        match (self.0 ^ other.0) as usize {
            0 => Kinship::SameThread,
            1..WARP_SIZE => Kinship::SameWarp,
            WARP_SIZE..MAX_THREADS_PER_BLOCK => Kinship::SameBlock,
            _ => Kinship::OtherBlock,
        }
    }
}

/// The lanes in `mask`, lowest first.
pub(super) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
