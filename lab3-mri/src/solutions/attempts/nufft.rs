//! Ways to spread that fall short: the lower rungs of the manual's ladder, and some mistakes.

use common::attempt::Attempt;
use common::attempt::Verdict::{self, Fails, Misses};
use warplab::emulator::Kind;
use warplab::prelude::*;

use crate::given::nufft::Spread;
use crate::given::nufft::bell::{self, WIDTH};
use crate::given::nufft::mesh::{BIN, Mesh};
use crate::given::nufft::placed::Placed;
use crate::given::nufft::sort::Sorted;
use crate::judge::nufft::judge;
use crate::solutions::advanced::nufft::spread_in_shares;

pub fn all() -> Vec<Attempt> {
    let attempt = |name, spread: Spread, verdict: Verdict| {
        Attempt::judged("nufft", name, judge(spread), verdict).at_size([40, 9, 6, 5])
    };
    let wrong = Fails(Kind::WrongResult, "");
    vec![
        attempt("block-for-each-sample", by_blocks::<0>, Misses("global memory")),
        attempt("sums-in-shared-memory", by_tiles, Misses("written to shared memory")),
        attempt("one-warp", by_one_warp, Misses("blocks")),
        attempt("narrow-bell", by_blocks::<1>, wrong),
        attempt("lost-sample", all_but_the_last, wrong),
    ]
}

/// A thread for each part of each x and y that a sample reaches.
const THREADS: usize = 2 * WIDTH * WIDTH;
const REACH: usize = BIN + WIDTH - 1;

/// This thread's x and y among a sample's cells, and its part of the sample's weight there.
#[device]
fn own_column(sample: Placed, mesh: Mesh) -> (usize, usize, f32) {
    let t = thread_idx().x;
    let (part, dx, dy) = (t % 2, t / 2 % WIDTH, t / (2 * WIDTH));
    let along_y = match mesh.is_flat() {
        true => f32::from(dy == 0),
        false => bell::heights(sample.offset[1])[dy],
    };
    (dx, dy, sample.weight[part] * bell::heights(sample.offset[0])[dx] * along_y)
}

#[kernel]
fn spread_by_block(list: Global<u32>, skipped: usize, mesh: Mesh, mut cells: Global<f32>) {
    let sample = Placed::load(list, block_idx().x);
    let ((dx, dy, own), [x, y, z]) = (own_column(sample, mesh), sample.first);
    let along_z = bell::heights(sample.offset[2]);
    #[unroll]
    for dz in 0..WIDTH {
        if dz >= skipped && own != 0.0 {
            let cell = [mesh.wrap(0, x + dx), mesh.wrap(1, y + dy), mesh.wrap(2, z + dz)];
            cells.atomic_add(mesh.index(cell) + thread_idx().x % 2, own * along_z[dz]);
        }
    }
}

/// Neighbouring lanes add to neighbouring values. It leaves out a sample's first `SKIPPED` planes.
pub fn by_blocks<const SKIPPED: usize>(
    sorted: &Sorted,
    mesh: Mesh,
    cells: &mut DeviceSlice<f32>,
) -> Result<()> {
    cells.set_8(0)?;
    spread_by_block(Launch::new(sorted.samples(), THREADS), &sorted.list, SKIPPED, mesh, cells)
}

fn all_but_the_last(sorted: &Sorted, mesh: Mesh, cells: &mut DeviceSlice<f32>) -> Result<()> {
    cells.set_8(0)?;
    spread_by_block(Launch::new(sorted.samples() - 1, THREADS), &sorted.list, 0, mesh, cells)
}

/// A block takes the bins of 8 × 8 × 8 cells.
#[kernel]
fn spread_to_tile(
    list: Global<u32>,
    starts: Global<u32>,
    counts: Global<u32>,
    mesh: Mesh,
    mut cells: Global<f32>,
) {
    let mut tile = shared!([[[f32; 2 * REACH]; REACH]; REACH]);
    let (t, corner) =
        (thread_idx().x, [BIN * block_idx().x, BIN * block_idx().y, BIN * block_idx().z]);
    let mut flat = tile.flat();
    for i in (t..flat.len()).step_by(THREADS) {
        flat[i] = 0.0;
    }
    sync_threads();
    for z in 0..BIN {
        let bin = mesh.bin([corner[0], corner[1], corner[2] + z]);
        for s in starts[bin]..starts[bin] + counts[bin] {
            let sample = Placed::load(list, s as usize);
            let (dx, dy, own) = own_column(sample, mesh);
            let (x, y) = (sample.first[0] % BIN + dx, sample.first[1] % BIN + dy);
            let along_z = bell::heights(sample.offset[2]);
            #[unroll]
            for dz in 0..WIDTH {
                tile.atomic_add((z + dz, y, 2 * x + t % 2), own * along_z[dz]);
            }
        }
    }
    sync_threads();
    for i in (t..flat.len()).step_by(THREADS) {
        if flat[i] != 0.0 {
            let (x, y, z) = (i / 2 % REACH, i / (2 * REACH) % REACH, i / (2 * REACH * REACH));
            let cell = [
                mesh.wrap(0, corner[0] + x),
                mesh.wrap(1, corner[1] + y),
                mesh.wrap(2, corner[2] + z),
            ];
            cells.atomic_add(mesh.index(cell) + i % 2, flat[i]);
        }
    }
}

pub fn by_tiles(sorted: &Sorted, mesh: Mesh, cells: &mut DeviceSlice<f32>) -> Result<()> {
    cells.set_8(0)?;
    let [x, y, z] = mesh.shape.map(|extent| extent.div_ceil(BIN));
    let Sorted { list, starts, counts, .. } = sorted;
    spread_to_tile(Launch::new((x, y, z), THREADS), list, starts, counts, mesh, cells)
}

fn by_one_warp(sorted: &Sorted, mesh: Mesh, cells: &mut DeviceSlice<f32>) -> Result<()> {
    spread_in_shares(sorted, sorted.samples(), mesh, cells)
}
