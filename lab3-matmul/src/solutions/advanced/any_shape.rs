//! C = A·B to the accuracy of `f32`, by the method that suits the shape and the card.
//!
//! | File | Its idea |
//! |---|---|
//! | `rule.rs` | Which method, and how to split K |
//! | `small.rs` | Small tiles, straight from global memory to the tensor cores |
//! | `fused.rs` | Large tiles on Hopper, which split their inputs as they multiply |
//! | `staging.rs`, `scaling.rs`, `sums.rs` | Their copies, their scales and their stores |
//! | `join.rs` | The sum of a split tile's parts |

mod fused;
mod join;
pub mod rule;
mod scaling;
mod small;
mod staging;
mod sums;

use common::matmul::Scratch;
use warplab::prelude::*;

use self::rule::{Card, Method};
use super::{mma, wgmma};
use crate::given::pieces::Pieces;

/// Each block does one piece, whose tile is 8·`DOWN` × 8·`ACROSS`.
#[kernel(
    arch = "sm_80",
    max_threads = small::MOST_WARPS * WARP_SIZE,
    min_blocks = small::resident_warps([8 * DOWN, 8 * ACROSS]) / small::MOST_WARPS,
    instances(<2, 2>, <2, 4>, <4, 2>, <4, 4>)
)]
fn small_tiles<const DOWN: usize, const ACROSS: usize>(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    mut partials: Global<f32>,
    pieces: Pieces,
) {
    let sums = dynamic_shared!(f32);
    small::product::<DOWN, ACROSS>(a, b, c, partials, pieces, sums);
}

#[kernel(arch = "sm_80", max_threads = join::THREADS)]
fn join_parts(partials: Global<f32>, mut c: Global<f32>, pieces: Pieces) {
    let sums = shared!([f32; 4 * join::THREADS]);
    join::add_up(partials, c, pieces, sums);
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    if size.contains(&0) {
        return Ok(c.set_8(0)?);
    }
    by_method(rule::choose(size, Card::current()?), a, b, c, size, scratch)
}

/// The product by a method that was chosen for this `size`.
pub fn by_method(
    method: Method,
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    let (partials, pieces) = match method {
        Method::Packed { on_hopper: true } => return wgmma::matmul(a, b, c, size, scratch),
        Method::Packed { on_hopper: false } => return mma::matmul(a, b, c, size, scratch),
        Method::Fused { pieces, blocks } => {
            let mut partials = scratch.take(pieces.partials_len())?;
            fused::launch(blocks, [a, b], c, &mut partials, pieces, scratch)?;
            (partials, pieces)
        }
        Method::Small { pieces, warps } => {
            let mut partials = scratch.take(pieces.partials_len())?;
            let [rows, columns] = pieces.tile;
            let launch = Launch::new(pieces.count(), warps * WARP_SIZE)
                .shared_bytes(warps * rows * columns * size_of::<f32>());
            match pieces.tile {
                [16, 16] => small_tiles::<2, 2>(launch, a, b, c, &mut partials, pieces),
                [16, _] => small_tiles::<2, 4>(launch, a, b, c, &mut partials, pieces),
                [_, 16] => small_tiles::<4, 2>(launch, a, b, c, &mut partials, pieces),
                _ => small_tiles::<4, 4>(launch, a, b, c, &mut partials, pieces),
            }?;
            (partials, pieces)
        }
    };
    if pieces.split > 0 {
        join_parts(join::launch(pieces), &partials, c, pieces)?;
    }
    Ok(())
}
