//! Each thread puts a number of its own into a tile, and takes its mirror image's out.

use warplab::prelude::*;

#[kernel]
fn mirror(mut y: Global<u32>, base: u32) {
    let (column, row) = (thread_idx().x, thread_idx().y);
    let mine = base + (100 * block_idx().x + 10 * row + column) as u32;
    let mut tile = shared!([[u32; 4]; 4]);
    tile[(row, column)] = mine;
    sync_threads();
    let theirs = tile[(column, row)];
    sync_threads();
    y[16 * block_idx().x + 4 * row + column] = theirs;
}

fn main() -> Result<()> {
    let _context = warplab::cust::quick_init()?;
    let mut y = DeviceBuffer::zeroed(48)?;
    for base in [1000, 2000] {
        mirror(Launch::new(3, (4, 4)), &mut y, base)?;
    }
    println!("the last is {}", y.as_host_vec()?[47]);
    Ok(())
}
