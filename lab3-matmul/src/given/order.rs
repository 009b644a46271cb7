//! Which block works on which tile of C.

use warplab::prelude::*;

/// The rows of tiles in a band.
const BAND: usize = 8;

/// The row and the column of this block's tile, among `down`×`across`, in a grid of one dimension.
///
/// Blocks go down a band before they go across it. Those that run together then cover a patch, not
/// a long row, and find more of each other's A and B in the L2 cache.
#[device]
pub fn tile_of_block(down: usize, across: usize) -> (usize, usize) {
    let (band, in_band) = (block_idx().x / (BAND * across), block_idx().x % (BAND * across));
    let height = BAND.min(down - band * BAND);
    (band * BAND + in_band % height, in_band / height)
}
