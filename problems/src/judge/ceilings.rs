//! The card's integer limits, measured by kernels that do one kind of arithmetic and nothing else.

use common::{Timer, Timing};
use warplab::prelude::*;

const THREADS: usize = 256;
/// Several times what an SM holds at once, so that the end of the launch counts for little.
const BLOCKS_PER_SM: usize = 32;
/// Independent values in a thread, so that no instruction waits for the one before it.
const CHAINS: usize = 8;
/// Operations on each value in one pass of the loop, so that the loop itself counts for little.
const UNROLLED: usize = 16;
const PASSES: usize = 32;

/// What a problem's work is counted in.
#[derive(Clone, Copy)]
pub enum Operation {
    /// The three multiplications of 32-bit numbers in a modular product: one for both words of the
    /// result, one for the low word and one for the high word.
    ModularProduct,
    /// Four multiply-adds of bytes.
    Dp4a,
}

impl Operation {
    /// Makes the peer the time in which the card could do `count` of these, if the timer wants one.
    pub fn add_peer(self, count: f64, timing: Timing, timer: &Timer) -> Result<Timing> {
        if !timer.wants_peer() {
            return Ok(timing);
        }
        let blocks = BLOCKS_PER_SM * sm_count()?;
        let mut results = DeviceBuffer::zeroed(blocks * THREADS)?;
        let milliseconds = timer.milliseconds(|| {
            let (launch, factor) = (Launch::new(blocks, THREADS), 0xFFFF_F0A7);
            match self {
                Self::ModularProduct => saturate::<false>(launch, &mut results, factor, PASSES),
                Self::Dp4a => saturate::<true>(launch, &mut results, factor, PASSES),
            }
        })?;
        let done = (results.len() * PASSES * UNROLLED * CHAINS) as f64;
        let name = match self {
            Self::ModularProduct => "multiplier limit",
            Self::Dp4a => "dp4a limit",
        };
        Ok(timing.with_peer(name, Some(milliseconds * count / done)))
    }
}

/// The results mean nothing. They are stored, and `factor` is a parameter, so that the compiler can
/// leave nothing out.
#[kernel(instances(<false>, <true>))]
fn saturate<const DP4A: bool>(mut results: Global<u32>, factor: u32, passes: usize) {
    let thread = block_idx().x * THREADS + thread_idx().x;
    let mut values = [0; CHAINS];
    #[unroll]
    for chain in 0..CHAINS {
        values[chain] = !((thread * CHAINS + chain) as u32);
    }
    for _ in 0..passes {
        #[unroll]
        for turn in 0..UNROLLED * CHAINS {
            let value = values[turn % CHAINS];
            values[turn % CHAINS] = if DP4A {
                integer::dp4a(value, factor, value as i32) as u32
            } else {
                let both = integer::mul_wide(value, factor);
                integer::mul_high((both as u32).wrapping_mul((both >> 32) as u32), factor)
            };
        }
    }
    let mut result = 0;
    #[unroll]
    for chain in 0..CHAINS {
        result ^= values[chain];
    }
    results[thread] = result;
}
