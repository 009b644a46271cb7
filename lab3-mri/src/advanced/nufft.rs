//! Q and FHd on a regular grid, by a non-uniform FFT. The manual is `statements/nufft.md`.
//!
//! This code is right already, but each sample makes up to 1,024 atomic additions to global memory. Your
//! task: add up neighbouring samples in registers first.

use warplab::prelude::*;

use crate::given::nufft::bell::{self, WIDTH};
use crate::given::nufft::mesh::Mesh;
use crate::given::nufft::placed::Placed;
use crate::given::nufft::sort::Sorted;

const THREADS: usize = 128;

/// Each thread takes one sample, and adds its share to every cell that it reaches.
#[kernel]
fn spread_sample(list: Global<u32>, samples: usize, mesh: Mesh, mut cells: Global<f32>) {
    let s = block_idx().x * THREADS + thread_idx().x;
    if s >= samples {
        return;
    }
    let Placed { first, offset, weight } = Placed::load(list, s);
    let (along_x, along_z) = (bell::heights(offset[0]), bell::heights(offset[2]));
    let (along_y, rows) =
        if mesh.is_flat() { ([1.0; WIDTH], 1) } else { (bell::heights(offset[1]), WIDTH) };
    for dz in 0..WIDTH {
        for dy in 0..rows {
            for dx in 0..WIDTH {
                let index = mesh.index([
                    mesh.wrap(0, first[0] + dx),
                    mesh.wrap(1, first[1] + dy),
                    mesh.wrap(2, first[2] + dz),
                ]);
                let height = along_x[dx] * along_y[dy] * along_z[dz];
                cells.atomic_add(index, weight[0] * height);
                cells.atomic_add(index + 1, weight[1] * height);
            }
        }
    }
}

/// Fills `cells`, which hold rubbish at first, with the sum of all samples' bells. There may be no samples.
pub fn spread(sorted: &Sorted, mesh: Mesh, cells: &mut DeviceSlice<f32>) -> Result<()> {
    cells.set_8(0)?;
    if sorted.samples() == 0 {
        return Ok(());
    }
    let launch = Launch::new(sorted.samples().div_ceil(THREADS), THREADS);
    spread_sample(launch, &sorted.list, sorted.samples(), mesh, cells)
}
