//! Indices and extents.

use warplab::prelude::*;

super::checks!(indices_in_three_dimensions);

#[kernel]
fn record(mut out: Global<usize>) {
    let (thread, block, threads, blocks) = (thread_idx(), block_idx(), block_dim(), grid_dim());
    let in_block = (thread.z * threads.y + thread.y) * threads.x + thread.x;
    let in_grid = (block.z * blocks.y + block.y) * blocks.x + block.x;
    let first = (in_grid * threads.x * threads.y * threads.z + in_block) * 8;
    let values = [thread.x, thread.y, thread.z, block.x, block.y, block.z, blocks.z, lane_id()];
    for i in 0..8 {
        out[first + i] = values[i];
    }
}

fn indices_in_three_dimensions() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(24 * 105 * 8)?;
    record(Launch::new((2, 3, 4), (5, 7, 3)), &mut out)?;
    for (position, got) in out.as_host_vec()?.chunks(8).enumerate() {
        let (block, thread) = (position / 105, position % 105);
        assert_eq!(
            got,
            [
                thread % 5,
                thread / 5 % 7,
                thread / 35,
                block % 2,
                block / 2 % 3,
                block / 6,
                4,
                thread % 32
            ]
        );
    }
    Ok(())
}
