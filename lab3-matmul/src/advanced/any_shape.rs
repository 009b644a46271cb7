//! C = A·B to the accuracy of `f32`, by the method that suits the shape and the card.
//!
//! `given/pieces.rs` keeps the books of split-K. The two kernels below are a start: add your own.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::edges::{load_or_zero, store_inside};
use crate::given::pieces::{Piece, Pieces, tiles};

/// For products that are small or thin. Each block does one piece, with no pre-pass.
#[kernel(arch = "sm_80")]
fn small_tiles(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    mut partials: Global<f32>,
    pieces: Pieces,
) {
    let [m, n, k] = pieces.size;
    let Piece { top, left, start, end } = pieces.piece(block_idx().x);
    let (target, target_top, target_left) = pieces.target(block_idx().x, c, partials);

    // Your task: sum the tile at `(top, left)` over `start..end` of K, and store it in `target`.
    todo!("multiply a piece");
}

/// Runs after a product in which `pieces.split` is not 0.
#[kernel(arch = "sm_80")]
fn join_parts(partials: Global<f32>, mut c: Global<f32>, pieces: Pieces) {
    let Pieces { size: [m, n, _], tile: [rows, columns], whole, split, parts, .. } = pieces;
    let partials = partials.matrix(parts, split * rows * columns);

    // Your task: add up the parts of each split tile, and store what falls inside C. Split tile `i`
    // lies at `pieces.corner(whole + i)`.
    todo!("add up the parts");
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size @ [m, n, k]: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    if size.contains(&0) {
        return Ok(c.set_8(0)?);
    }
    let sms = sm_count()?;

    // Your task:
    //   1. Choose between small tiles and the large ones of `tensor-cores`, from the size and `sms`.
    //   2. Choose how many tiles to split, and into how many parts, and make `Pieces` of that.
    //   3. Take the partials from `scratch`, and launch the product. If it split any tile, join them.
    todo!("choose a method")
}
