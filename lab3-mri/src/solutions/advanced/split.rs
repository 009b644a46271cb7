//! Shares the samples out among the blocks that own the same voxels.

use warplab::prelude::*;

/// A share is whole passes of a kernel's unrolled loop, so that only the last one is padded.
const GROUP: usize = 32;
/// The rounding error of a running sum grows with its length, so a long one is split even on a full card.
const MOST: usize = 8192;

/// The samples for each block, so that an image of `tiles` tiles gives each SM about `blocks_per_sm`.
pub fn samples_per_block(samples: usize, tiles: usize, blocks_per_sm: usize) -> Result<usize> {
    let shares = (blocks_per_sm * sm_count()? / tiles).max(samples.div_ceil(MOST)).max(1);
    Ok(samples.div_ceil(shares).next_multiple_of(GROUP))
}
