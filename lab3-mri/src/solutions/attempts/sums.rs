//! Other designs for the direct sums, and ways to meet their counts of memory without their speed.

use std::array;
use std::f32::consts::TAU;

use common::attempt::Attempt;
use common::attempt::Verdict::{Misses, Passes};
use warplab::prelude::*;

use crate::given::code::{AtPoints, OnGrid};
use crate::given::problem::{Grid, Sample, Scan, dot, load_position, times};
use crate::input::Voxels;
use crate::judge::{gather, grid, points, sample_tiles};
use crate::solutions::intermediate::without_whole_turns;

const CPP: &str = include_str!("../intermediate.cu");

const THREADS: usize = 64;
/// The samples of a tile.
const TILE: usize = THREADS;

/// The cosine and the sine of so many turns.
#[device]
fn wave<const LIBRARY: bool>(turns: f32) -> [f32; 2] {
    let angle = TAU * without_whole_turns(turns);
    if LIBRARY { [angle.cos(), angle.sin()] } else { [fast::cos(angle), fast::sin(angle)] }
}

/// Each thread has `VOXELS` voxels. The first `sharing` rows of blocks take the tiles of samples in turn, and
/// the others have none.
#[kernel(instances(<8, false>, <1, true>, <4, true>))]
fn add_tiles<const VOXELS: usize, const LIBRARY: bool>(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
    sharing: usize,
) {
    let mut tile = shared!([Sample; TILE]);
    let (t, samples, voxels) = (thread_idx().x, phi.len() / 2, image.len() / 2);
    if block_idx().y >= sharing {
        return;
    }
    let own: [_; VOXELS] = array::from_fn(|v| (block_idx().x * VOXELS + v) * THREADS + t);
    let places = own.map(|voxel| load_position(positions, voxels, voxel.min(voxels - 1)));
    let mut sums = [[0.0; 2]; VOXELS];
    for start in (block_idx().y * TILE..samples).step_by(sharing * TILE) {
        if start + t < samples {
            tile[t] = Sample::load(k, phi, data, start + t);
        }
        sync_threads();
        for s in 0..TILE.min(samples - start) {
            let sample: Sample = tile[s];
            for (sum, &place) in sums.iter_mut().zip(&places) {
                let term = times(sample.weight, wave::<LIBRARY>(dot(sample.k, place)));
                *sum = [sum[0] + term[0], sum[1] + term[1]];
            }
        }
        sync_threads();
    }
    for (voxel, [re, im]) in own.into_iter().zip(sums) {
        if voxel < voxels {
            image.atomic_add(voxel, re);
            image.atomic_add(voxels + voxel, im);
        }
    }
}

/// Enough rows of blocks for a thread a voxel, of which `SHARING` have work.
fn by_tiles<const VOXELS: usize, const LIBRARY: bool, const SHARING: usize>(
    scan: &Scan,
    positions: &DeviceSlice<f32>,
    image: &mut DeviceSlice<f32>,
) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    image.set_8(0)?;
    let launch = Launch::new(((image.len() / 2).div_ceil(THREADS * VOXELS), VOXELS), THREADS);
    let Scan { k, phi, data } = scan;
    add_tiles::<VOXELS, LIBRARY>(launch, k, phi, data, positions, image, SHARING)
}

/// A block has a thread for each of its voxels, and the first of them sums all.
#[kernel]
fn first_thread_gathers(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
) {
    let (first, voxels) = (block_idx().x * THREADS, image.len() / 2);
    if thread_idx().x > 0 {
        return;
    }
    for voxel in first..voxels.min(first + THREADS) {
        let (place, mut sum) = (load_position(positions, voxels, voxel), [0.0; 2]);
        for s in 0..phi.len() / 2 {
            let sample = Sample::load(k, phi, data, s);
            let term = times(sample.weight, wave::<false>(dot(sample.k, place)));
            sum = [sum[0] + term[0], sum[1] + term[1]];
        }
        (image[voxel], image[voxels + voxel]) = (sum[0], sum[1]);
    }
}

/// The side of a block's part of the image.
const SIDE: usize = 64;
/// A thread's part of that.
const LINES: usize = 4;
const COLUMNS: usize = 8;
/// The samples in a tile of factors.
const DEPTH: usize = 16;

/// The complex product of the factors of lines and of columns, with no use of symmetry.
#[kernel]
fn multiply_factors(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    grid: Grid,
    mut image: Global<f32>,
) {
    // Half of the threads make the factors of lines, and half those of columns.
    let mut factors = shared!([[[f32; 2]; 2 * SIDE]; DEPTH]);
    let mut tile = shared!([Sample; DEPTH]);
    let [width, height, depth] = grid.shape;
    let (t, samples) = (thread_idx().x, phi.len() / 2);
    let (top, left) = (block_idx().x * SIDE, block_idx().y * SIDE);
    let along = |axis, index: usize| grid.coordinate(axis, index as f32);
    let place = match t.checked_sub(SIDE) {
        None => [0.0, along(1, (top + t) % height), along(2, (top + t) / height)],
        Some(x) => [along(0, left + x), 0.0, 0.0],
    };
    let (row, column) = (t / (SIDE / COLUMNS), t % (SIDE / COLUMNS));

    let mut sums = [[[0.0; 2]; COLUMNS]; LINES];
    for start in (0..samples).step_by(DEPTH) {
        let count = DEPTH.min(samples - start);
        if t < count {
            tile[t] = Sample::load(k, phi, data, start + t);
        }
        sync_threads();
        for s in 0..count {
            let sample: Sample = tile[s];
            let weight = if t < SIDE { sample.weight } else { [1.0, 0.0] };
            factors.store_wide((s, t, 0), times(weight, wave::<false>(dot(sample.k, place))));
        }
        sync_threads();
        for s in 0..count {
            let load = |at: usize| factors.load_wide::<2>((s, at, 0));
            let of_columns: [_; COLUMNS] =
                array::from_fn(|j| load(SIDE + column + j * SIDE / COLUMNS));
            for (i, line) in sums.iter_mut().enumerate() {
                let [a, b] = load(row + i * SIDE / LINES);
                for (sum, [c, d]) in line.iter_mut().zip(of_columns) {
                    *sum = [sum[0] + a * c - b * d, sum[1] + a * d + b * c];
                }
            }
        }
    }
    for (at, &[re, im]) in sums.iter().flatten().enumerate() {
        let (line, x) = (
            top + row + at / COLUMNS * SIDE / LINES,
            left + column + at % COLUMNS * SIDE / COLUMNS,
        );
        if line < height * depth && x < width {
            image[line * width + x] = re;
            image[grid.voxels() + line * width + x] = im;
        }
    }
}

pub fn all() -> Vec<Attempt> {
    let idle_threads: AtPoints = |scan, positions, image| {
        let launch = Launch::new(image.len() / 2 / THREADS + 1, THREADS);
        first_thread_gathers(launch, &scan.k, &scan.phi, &scan.data, positions, image)
    };
    let accurate_sine = ("{__cosf(angle), __sinf(angle)}", "{cosf(angle), sinf(angle)}");
    let at_points = [
        Attempt::judged("gather", "idle-threads", gather::judge(idle_threads), Misses("threads")),
        Attempt::judged(
            "sample-tiles",
            "library-sine",
            sample_tiles::judge(by_tiles::<1, true, 1>),
            Misses("arithmetic"),
        )
        // A consumer card has next to no units for `f64`.
        .and(|verdict| assert!(!verdict.text.contains("f64"), "{}", verdict.text)),
        Attempt::edited_cuda("sample-tiles", "sinf", CPP, accurate_sine, Misses("arithmetic")),
        Attempt::judged("points", "eight-voxels", points::judge(by_tiles::<8, false, 8>), Passes),
        Attempt::judged(
            "points",
            "idle-blocks",
            points::judge(by_tiles::<8, false, 1>),
            Misses("threads"),
        ),
        Attempt::judged(
            "points",
            "library-sine",
            points::judge(by_tiles::<4, true, 4>),
            Misses("arithmetic"),
        ),
    ];

    let without_symmetry: OnGrid = |scan, grid, image| {
        let [width, height, depth] = grid.shape;
        let blocks = ((height * depth).div_ceil(SIDE).max(1), width.div_ceil(SIDE).max(1));
        let launch = Launch::new(blocks, 2 * SIDE);
        multiply_factors(launch, &scan.k, &scan.phi, &scan.data, grid, image)
    };
    let as_points: OnGrid = |scan, grid, image| {
        let positions = DeviceBuffer::from_slice(&Voxels::Grid(grid).positions())?;
        by_tiles::<8, false, 1>(scan, &positions, image)
    };
    let on_grids = [
        Attempt::judged("grid", "without-symmetry", grid::judge(without_symmetry), Passes),
        Attempt::judged("grid", "a-sine-for-each-pair", grid::judge(as_points), Misses("special")),
    ];
    let at_points = at_points.map(|attempt| attempt.at_size([131, 70]));
    at_points.into_iter().chain(on_grids.map(|attempt| attempt.at_size([19, 35, 7, 5]))).collect()
}
