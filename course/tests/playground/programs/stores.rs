//! Lines that do nothing but store.

use warplab::prelude::*;

#[kernel]
fn fill(mut x: Global<[f32; 3]>) {
    let t = thread_idx().x;
    x[t][2] = 7.0;
    x[t][2] += 1.0;
    x[t][0] = 9.0;
}

fn main() -> Result<()> {
    let _context = warplab::cust::quick_init()?;
    fill(Launch::new(1, 32), &mut DeviceBuffer::from_slice(&[[0.0; 3]; 32])?)
}
