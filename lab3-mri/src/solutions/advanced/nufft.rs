//! Spreading through a window of registers that slides along z.
//!
//! The samples of one bin reach 15 × 15 × 8 cells. A warp holds the sums for all of those: a lane has one
//! part of one x, for every y and z. The next bin along z reaches the same cells but for one plane. So the
//! warp adds the lowest plane to the mesh, reuses its registers for a new one at the top, and goes on.
//!
//! Each warp takes an equal share of the sorted samples, not of the bins, so a crowded bin is spread by many.

use warplab::prelude::*;

use crate::given::nufft::bell::{self, WIDTH};
use crate::given::nufft::mesh::{BIN, Mesh};
use crate::given::nufft::placed::Placed;
use crate::given::nufft::sort::Sorted;

/// The cells that a bin's samples reach along x or y.
const REACH: usize = BIN + WIDTH - 1;
/// Where a sample's factors for y and for z start. Before them is one for each lane.
const ALONG_Y: usize = WARP_SIZE;
const ALONG_Z: usize = ALONG_Y + WIDTH;
/// Four more than are needed, so that the lanes' rows start in different banks.
const FACTORS: usize = ALONG_Z + WIDTH + 4;

/// A block is one warp. This many leave a thread 168 registers, and the window takes 120.
const BLOCKS_PER_SM: usize = 12;
/// The bins in a share, on average. A share ends with the whole window's atomic additions, so it should
/// have many. But the cells of all running shares should fit in the L2 cache.
const BINS_IN_SHARE: usize = 24;
/// Where samples are dense, longer shares gain nothing.
const LONGEST_SHARE: usize = 512;

/// A lane's sums for the cells that one bin reaches. A flat mesh has one row, and any other [`REACH`].
#[device]
struct Window<const ROWS: usize> {
    /// The first cell.
    corner: [u32; 3],
    /// By z modulo 8, and by y. So a plane stays in its registers while the window slides.
    sums: [[f32; ROWS]; WIDTH],
}

#[device]
impl<const ROWS: usize> Window<ROWS> {
    /// Adds sample `s` of the batch, which starts in `row`. Registers cannot be indexed at run time, so
    /// that must be a constant.
    fn add(&mut self, factors: Shared<f32, 2>, s: usize, row: usize) {
        let own = factors[(s, lane_id())];
        let along_z = [factors.load4((s, ALONG_Z)), factors.load4((s, ALONG_Z + 4))];
        let along_y = match ROWS {
            1 => [[1.0; 4]; 2],
            _ => [factors.load4((s, ALONG_Y)), factors.load4((s, ALONG_Y + 4))],
        };
        #[unroll]
        for z in 0..WIDTH {
            let in_plane = own * along_z[z / 4][z % 4];
            #[unroll]
            for y in 0..if ROWS == 1 { 1 } else { WIDTH } {
                let sum = self.sums[z][row + y];
                self.sums[z][row + y] = in_plane.mul_add(along_y[y / 4][y % 4], sum);
            }
        }
    }

    /// Adds the lowest plane to the mesh. Its registers then serve for the next plane above the window.
    fn slide(&mut self, mesh: Mesh, cells: Global<f32>) {
        let [x, y, z] = [self.corner[0] as usize, self.corner[1] as usize, self.corner[2] as usize];
        // The mesh can end only where a bin does. A flat one has no second half, and stays at y = 0.
        let (x, next_y) = (mesh.wrap(0, x + lane_id() / 2), mesh.wrap(1, y + BIN % ROWS));
        let halves = [
            cells.slice(mesh.index([x, y, z]) + lane_id() % 2..),
            cells.slice(mesh.index([x, next_y, z]) + lane_id() % 2..),
        ];
        // Each arm has a constant index. A loop over the planes would test them one by one.
        match z % WIDTH {
            0 => empty(&mut self.sums[0], mesh, halves),
            1 => empty(&mut self.sums[1], mesh, halves),
            2 => empty(&mut self.sums[2], mesh, halves),
            3 => empty(&mut self.sums[3], mesh, halves),
            4 => empty(&mut self.sums[4], mesh, halves),
            5 => empty(&mut self.sums[5], mesh, halves),
            6 => empty(&mut self.sums[6], mesh, halves),
            _ => empty(&mut self.sums[7], mesh, halves),
        }
        self.corner[2] = mesh.wrap(2, z + 1) as u32;
    }

    /// Slides to another bin, or empties the window and jumps there.
    fn move_to(&mut self, corner: [u32; 3], mesh: Mesh, cells: Global<f32>) {
        let is_in_line = corner[0] == self.corner[0] && corner[1] == self.corner[1];
        let ahead = if is_in_line { corner[2].wrapping_sub(self.corner[2]) } else { u32::MAX };
        for _ in 0..ahead.min(WIDTH as u32) {
            self.slide(mesh, cells);
        }
        self.corner = corner;
    }
}

/// Moves a lane's sums for one plane to the mesh, where its rows start at the two `halves`.
#[device]
fn empty<const ROWS: usize>(sums: &mut [f32; ROWS], mesh: Mesh, halves: [Global<f32>; 2]) {
    // Where samples are sparse, many lanes have nothing. A test for each row would cost more than it saves.
    let mut bits = 0;
    #[unroll]
    for row in 0..ROWS {
        bits |= sums[row].to_bits();
    }
    if bits != 0 {
        #[unroll]
        for row in 0..ROWS {
            let mut half = halves[row / BIN];
            half.atomic_add(mesh.index([0, row % BIN, 0]), sums[row]);
        }
        *sums = [0.0; ROWS];
    }
}

/// Fills this lane's row of `factors`, from its sample.
#[device]
fn write_factors(mut factors: Shared<f32, 2>, sample: Placed, is_flat: bool) {
    let (lane, [re, im]) = (lane_id(), sample.weight);
    #[unroll]
    for slot in (0..WARP_SIZE).step_by(4) {
        factors.store4((lane, slot), [0.0; 4]);
    }
    let along_x = bell::heights(sample.offset[0]);
    #[unroll]
    for x in 0..WIDTH {
        let slot = 2 * (sample.first[0] % BIN + x);
        factors.store_wide((lane, slot), [re * along_x[x], im * along_x[x]]);
    }
    if !is_flat {
        let [a, b, c, d, e, f, g, h] = bell::heights(sample.offset[1]);
        factors.store4((lane, ALONG_Y), [a, b, c, d]);
        factors.store4((lane, ALONG_Y + 4), [e, f, g, h]);
    }
    let along_z = bell::heights(sample.offset[2]);
    #[unroll]
    for z in 0..WIDTH {
        factors[(lane, ALONG_Z + (sample.first[2] + z) % WIDTH)] = along_z[z];
    }
}

/// The first cell of the bin of the sample that `lane` holds.
#[device]
fn corner_of(own: [u32; 3], lane: u32) -> [u32; 3] {
    let lane = lane as usize;
    [
        warp::shuffle(FULL_MASK, own[0], lane),
        warp::shuffle(FULL_MASK, own[1], lane),
        warp::shuffle(FULL_MASK, own[2], lane),
    ]
}

/// The first cell of a sample's bin.
#[device]
fn bin_corner(sample: Placed) -> [u32; 3] {
    let [x, y, z] = sample.first;
    [(x / BIN * BIN) as u32, (y / BIN * BIN) as u32, z as u32]
}

/// Adds a share of the samples to `cells`, in batches of one for each lane.
#[kernel(max_threads = WARP_SIZE, min_blocks = BLOCKS_PER_SM, instances(<1>, <REACH>))]
fn spread_share<const ROWS: usize>(
    list: Global<u32>,
    samples: usize,
    share: usize,
    mesh: Mesh,
    mut cells: Global<f32>,
) {
    let factors = shared!([[f32; FACTORS]; WARP_SIZE]);
    let first = block_idx().x * share;
    let end = (first + share).min(samples);
    let corner = bin_corner(Placed::load(list, first));
    let mut window = Window { corner, sums: [[0.0; ROWS]; WIDTH] };

    for start in (first..end).step_by(WARP_SIZE) {
        let sample = Placed::load(list, (start + lane_id()).min(end - 1));
        let (own_corner, own_row) = (bin_corner(sample), sample.first[1] % BIN);
        write_factors(factors, sample, ROWS == 1);
        // Every lane reads every row of factors.
        sync_warp(FULL_MASK);

        // Sets of the batch's samples are masks of the lanes that hold them.
        let mut waiting = warp::ballot(FULL_MASK, start + lane_id() < end);
        while waiting != 0 {
            let corner = corner_of(own_corner, waiting.trailing_zeros());
            window.move_to(corner, mesh, cells);
            let is_here = start + lane_id() < end
                && own_corner[0] == corner[0]
                && own_corner[1] == corner[1]
                && own_corner[2] == corner[2];
            waiting &= !warp::ballot(FULL_MASK, is_here);
            #[unroll]
            for row in 0..if ROWS == 1 { 1 } else { BIN } {
                let mut in_row = warp::ballot(FULL_MASK, is_here && own_row == row);
                while in_row != 0 {
                    let s = in_row.ilog2();
                    in_row ^= 1 << s;
                    window.add(factors, s as usize, row);
                }
            }
        }
        // No lane may overwrite its factors while another still reads them.
        sync_warp(FULL_MASK);
    }
    for _ in 0..WIDTH {
        window.slide(mesh, cells);
    }
}

/// Fills `cells`, which hold rubbish at first, with the sum of all samples' bells. There may be no samples.
pub fn spread(sorted: &Sorted, mesh: Mesh, cells: &mut DeviceSlice<f32>) -> Result<()> {
    let (samples, bins) = (sorted.samples(), mesh.bins_in_plane() * mesh.shape[2]);
    let longest = (BINS_IN_SHARE * samples / bins).clamp(WARP_SIZE, LONGEST_SHARE);
    // The blocks make whole waves, so that the last one is not mostly empty.
    let in_wave = BLOCKS_PER_SM * sm_count()?;
    let waves = samples.div_ceil(in_wave * longest).max(1);
    let share = samples.div_ceil(in_wave * waves).next_multiple_of(WARP_SIZE);
    spread_in_shares(sorted, share, mesh, cells)
}

/// Like [`spread`], with `share` samples for each warp.
pub fn spread_in_shares(
    sorted: &Sorted,
    share: usize,
    mesh: Mesh,
    cells: &mut DeviceSlice<f32>,
) -> Result<()> {
    cells.set_8(0)?;
    let samples = sorted.samples();
    if samples == 0 {
        return Ok(());
    }
    let launch = Launch::new(samples.div_ceil(share), WARP_SIZE);
    if mesh.is_flat() {
        spread_share::<1>(launch, &sorted.list, samples, share, mesh, cells)
    } else {
        spread_share::<REACH>(launch, &sorted.list, samples, share, mesh, cells)
    }
}
