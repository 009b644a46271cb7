//! The cards that a time can be estimated for.
//!
//! The H100's constants are what `microbenchmarks.cu` measures. The others have their data sheets' sizes and rates, and
//! borrow its latencies and its share of the memory's peak.

use warplab_findings::limits;

use crate::counts::Pipe;

/// A GPU, as the model sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Card {
    /// What a report calls it.
    pub name: &'static str,
    /// What the command line calls it.
    pub key: &'static str,
    /// Whether its constants were measured, and not taken from its data sheet.
    pub is_calibrated: bool,
    /// Such as 90 for `sm_90`.
    pub sm_version: u32,
    /// Streaming multiprocessors.
    pub sms: usize,
    /// Cycles a second.
    pub clock: f64,
    /// The threads that an SM holds.
    pub threads_per_sm: usize,
    /// The blocks that it holds.
    pub blocks_per_sm: usize,
    /// Its shared memory.
    pub shared_bytes: usize,
    /// Its shared memory and L1 cache together.
    pub l1_bytes: usize,
    /// The cache that all SMs share.
    pub l2_bytes: usize,
    /// What an SM does of each [`Pipe`]'s work in a cycle.
    rates: [f64; Pipe::ALL.len()],
    /// The bytes that the L2 cache moves for each SM in a cycle, when all use it.
    pub l2_rate: f64,
    /// The bytes a second that kernels get from device memory.
    pub memory_rate: f64,
    /// The bytes a second of a copy from or to pinned memory.
    pub pinned_rate: f64,
    /// Likewise for pageable memory.
    pub pageable_rate: f64,
    /// How long things take.
    pub latencies: Latencies,
}

/// In cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Latencies {
    /// From one instruction of plain arithmetic to the next that needs its result.
    pub arithmetic: f64,
    /// The same for the special function units.
    pub special: f64,
    /// The same for a warp's matrix product.
    pub tensor: f64,
    /// A load from shared memory, or a shuffle.
    pub shared: f64,
    /// A load that hits the L1 cache.
    pub l1: f64,
    /// One that hits the L2 cache.
    pub l2: f64,
    /// One that goes to device memory.
    pub memory: f64,
    /// A barrier, from the last warp's arrival on.
    pub barrier: f64,
    /// A fence that all blocks are to see.
    pub fence: f64,
    /// A branch that is taken.
    pub branch: f64,
    /// From one atomic to the next on the same address of global memory.
    pub queued_atomic: f64,
    /// From the start of one block to that of the next on the same SM.
    pub block: f64,
    /// What a launch, a fill or a copy takes if it has nothing to do.
    pub launch: f64,
    /// The same for a copy that the host has to wait for.
    pub plain_copy: f64,
}

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// The share of its memory's peak that an H100's kernels reach.
const USABLE: f64 = 0.9;

impl Card {
    /// The card that goals are stated for.
    pub const H100: Self = Self {
        name: "H100",
        key: "h100",
        is_calibrated: true,
        sm_version: 90,
        sms: 132,
        clock: 1.98e9,
        threads_per_sm: 2048,
        blocks_per_sm: 32,
        shared_bytes: 228 * KIB,
        l1_bytes: 256 * KIB,
        l2_bytes: 50 * MIB,
        rates: rates(4.0, 2.0, 2.0, [1280.0, 2048.0], 1.0),
        l2_rate: 31.0,
        memory_rate: USABLE * 3352e9,
        pinned_rate: 53e9,
        pageable_rate: 7e9,
        latencies: Latencies {
            arithmetic: 4.0,
            special: 17.0,
            tensor: 25.0,
            shared: 29.0,
            l1: 38.0,
            l2: 286.0,
            memory: 685.0,
            barrier: 15.0,
            fence: 683.0,
            branch: 16.0,
            queued_atomic: 3.5,
            block: 157.0,
            launch: 6000.0,
            plain_copy: 16_900.0,
        },
    };

    /// The card of many free notebooks.
    pub const T4: Self = Self {
        name: "T4",
        key: "t4",
        is_calibrated: false,
        sm_version: 75,
        sms: 40,
        clock: 1.59e9,
        threads_per_sm: 1024,
        blocks_per_sm: 16,
        shared_bytes: 64 * KIB,
        l1_bytes: 96 * KIB,
        l2_bytes: 4 * MIB,
        rates: rates(2.0, 1.0 / 16.0, 2.0, [512.0; 2], 0.5),
        memory_rate: USABLE * 320e9,
        pinned_rate: Self::H100.pinned_rate / 4.0,
        ..Self::H100
    };

    /// A common card in laptops and desktops.
    pub const RTX_4060: Self = Self {
        name: "RTX 4060",
        key: "rtx4060",
        sm_version: 89,
        sms: 24,
        clock: 2.46e9,
        threads_per_sm: 1536,
        blocks_per_sm: 24,
        shared_bytes: 100 * KIB,
        l1_bytes: 128 * KIB,
        l2_bytes: 24 * MIB,
        rates: rates(4.0, 1.0 / 16.0, 2.0, [256.0; 2], 1.0),
        memory_rate: USABLE * 272e9,
        ..Self::T4
    };

    /// A card of the generation after it.
    pub const RTX_5070: Self = Self {
        name: "RTX 5070",
        key: "rtx5070",
        sm_version: 120,
        sms: 48,
        clock: 2.51e9,
        l2_bytes: 48 * MIB,
        memory_rate: USABLE * 672e9,
        pinned_rate: Self::H100.pinned_rate,
        ..Self::RTX_4060
    };

    /// The first is the default.
    pub const ALL: [&'static Self; 4] = [&Self::H100, &Self::T4, &Self::RTX_4060, &Self::RTX_5070];

    /// The registers of an SM, on each of these cards.
    pub const REGISTERS: usize = 65_536;

    /// The card whose [`Self::key`] this is, in any case and with or without spaces and hyphens.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let key = name.to_lowercase().replace([' ', '-', '_'], "");
        Self::ALL.into_iter().find(|card| card.key == key).ok_or_else(|| {
            format!("times can be estimated for {}", Self::ALL.map(|card| card.key).join(", "))
        })
    }

    /// Whether it runs PTX for `arch`, such as `sm_80`.
    pub fn runs(&self, arch: &str) -> bool {
        limits::runs(self.sm_version, arch)
    }

    /// The cycles for which `amount` of its work keeps an SM's `pipe` busy.
    #[inline]
    pub fn cycles(&self, pipe: Pipe, amount: f64) -> f64 {
        amount / self.rates[pipe as usize]
    }

    /// The `f32` operations that its SMs can do in a second, a fused multiply-add counting as two.
    pub fn peak_flops(&self) -> f64 {
        2.0 * limits::WARP_SIZE as f64 / self.cycles(Pipe::F32, 1.0) * self.sms as f64 * self.clock
    }

    /// The bytes that its memory bus can move in a second.
    pub fn peak_bandwidth(&self) -> f64 {
        self.memory_rate / USABLE
    }

    /// How many blocks an SM holds at a time.
    pub fn resident_blocks(&self, threads: usize, registers: usize, shared_bytes: usize) -> usize {
        // Threads and registers are handed out by the warp, and the system keeps 1 KiB of each block's.
        let threads = threads.next_multiple_of(32);
        let limits = [
            self.threads_per_sm / threads,
            Self::REGISTERS / (threads * registers.max(1).next_multiple_of(8)),
            self.shared_bytes / (shared_bytes + KIB),
        ];
        limits.into_iter().fold(self.blocks_per_sm, usize::min).max(1)
    }
}

/// In the order of [`Pipe::ALL`]. All these cards have four schedulers and 16 special function units in an SM.
const fn rates(
    f32: f64,
    f64: f64,
    integer: f64,
    [tensor, warpgroup]: [f64; 2],
    wavefronts: f64,
) -> [f64; Pipe::ALL.len()] {
    [4.0, f32, f64, integer, 0.5, tensor, warpgroup, wavefronts, wavefronts, wavefronts, 0.5]
}
