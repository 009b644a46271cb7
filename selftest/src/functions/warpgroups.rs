//! Hopper's warpgroup products.

use warplab::prelude::*;
use warplab::warpgroup::{Accumulator, Operand};

use super::tensor_cores::{dots, integers, store_sums};

super::checks!(warpgroup_products);

pub const MISUSES: &[super::Misuse] = &[
    ("operands_are_not_published", "may see an old", || product(128, NOT_PUBLISHED).map(drop)),
    ("sums_are_read_early", "may still write them", || product(128, SUMS_READ_EARLY).map(drop)),
    ("an_operand_is_replaced_early", "may still read it", || {
        product(128, REPLACED_EARLY).map(drop)
    }),
    ("a_warpgroup_is_short", "needs 128 threads", || product(96, NONE).map(drop)),
];

const NONE: u32 = 0;
const NOT_PUBLISHED: u32 = 1;
const SUMS_READ_EARLY: u32 = 2;
const REPLACED_EARLY: u32 = 3;

/// 64 rows of A, and then 128 columns of B.
const LINES: usize = 192;
const GAP: usize = 4 * LINES;

/// Three times the product, by way of sums that are dropped and sums that are kept.
#[kernel(arch = "sm_90a")]
fn multiply(lines: Global<f32>, mut c: Global<f32>, mistake: u32) {
    let mut tile = shared!([u32; 2 * GAP]);
    for word in (thread_idx().x..8 * LINES).step_by(block_dim().x) {
        let [first, second] = lines.load_wide(2 * word);
        let at = word % 8 / 4 * GAP + word / 8 * 4 + word % 4;
        tile[at] = tensor::pair(tensor::to_f16(first), tensor::to_f16(second));
    }
    if mistake != NOT_PUBLISHED {
        warpgroup::publish_operands();
    }
    sync_threads();

    let term = (Operand::new(tile, 0, GAP), Operand::new(tile, 4 * 64, GAP));
    let mut sums = Accumulator::zero();
    sums.add_products([term]);
    sums.set_to_products([term, term]);
    sums.add_products([term]);
    sync_threads();
    if mistake == REPLACED_EARLY && thread_idx().x == 0 {
        tile[0] = 0;
    }
    if mistake == SUMS_READ_EARLY {
        warpgroup::wait::<1>();
    } else {
        warpgroup::wait::<0>();
    }
    let sums = sums.sums();
    #[unroll]
    for j in 0..16 {
        store_sums(c, 128, 8 * j, sums[j]);
    }
}

fn product(threads: usize, mistake: u32) -> Result<Vec<f32>> {
    let lines = DeviceBuffer::from_slice(&integers(16 * LINES, 1))?;
    let mut c = DeviceBuffer::zeroed(64 * 128)?;
    multiply(Launch::new(1, threads), &lines, &mut c, mistake)?;
    Ok(c.as_host_vec()?)
}

fn warpgroup_products() -> Result<()> {
    let lines = integers(16 * LINES, 1);
    let once = dots(&lines[..16 * 64], &lines[16 * 64..], 16, 0.0);
    assert_eq!(product(128, NONE)?, once.iter().map(|sum| 3.0 * sum).collect::<Vec<_>>());
    Ok(())
}
