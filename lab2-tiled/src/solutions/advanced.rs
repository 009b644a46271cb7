//! C = A·B with shared tiles and register tiles.
//!
//! A block owns 128×128 of C, a warp 32×64 of that, and a thread 8×8, as four squares of 4×4. For each
//! k a thread loads 8 values of A and 8 of B from shared memory, and makes 64 products from them.

use warplab::prelude::*;

/// The side of a block's part of C.
const TILE: usize = 128;
/// How much of K the shared tiles hold.
const DEPTH: usize = 16;
const THREADS: usize = 256;
/// How much of K the block fetches when each thread loads four values of A and four of B.
const SLICE: usize = 4 * THREADS / TILE;
/// A's tile is stored transposed. These spare slots put the lanes that fill it on different banks.
const PADDING: usize = 4;
/// How far a thread's second square lies from its first: past the first squares of the whole warp.
const ROW_GAP: usize = 16;
const COLUMN_GAP: usize = 32;

/// Four neighbours in a row of `matrix`, with zeros beyond its edges.
#[device]
fn load_four<const WIDE: bool>(matrix: Global<f32, 2>, row: usize, column: usize) -> [f32; 4] {
    let [rows, columns] = matrix.shape();
    let mut values = [0.0; 4];
    if WIDE {
        if row < rows && column < columns {
            values = matrix.load4((row, column));
        }
    } else {
        #[unroll]
        for i in 0..4 {
            if row < rows && column + i < columns {
                values[i] = matrix[(row, column + i)];
            }
        }
    }
    values
}

/// Stores as many of four neighbours as fall inside `matrix`.
#[device]
fn store_four<const WIDE: bool>(
    mut matrix: Global<f32, 2>,
    row: usize,
    column: usize,
    values: [f32; 4],
) {
    let [rows, columns] = matrix.shape();
    if WIDE {
        if row < rows && column < columns {
            matrix.store4((row, column), values);
        }
    } else {
        #[unroll]
        for i in 0..4 {
            if row < rows && column + i < columns {
                matrix[(row, column + i)] = values[i];
            }
        }
    }
}

/// `WIDE` says that every row starts at a multiple of 16 bytes, so that four floats can move at once.
#[kernel(max_threads = THREADS, min_blocks = 2, instances(<true>, <false>))]
fn product<const WIDE: bool>(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    m: usize,
    n: usize,
    k: usize,
) {
    // Two stages of each tile: one is read while the other is filled.
    let mut a_tiles = shared!([[[f32; TILE + PADDING]; DEPTH]; 2]);
    let mut b_tiles = shared!([[[f32; TILE]; DEPTH]; 2]);
    let (a, b, c) = (a.matrix(m, k), b.matrix(k, n), c.matrix(m, n));
    let tiles_across = n.div_ceil(TILE);
    let (top, left) = (block_idx().x / tiles_across * TILE, block_idx().x % tiles_across * TILE);

    // Where in a slice this thread's four values of A and of B belong.
    let t = thread_idx().x;
    let (a_row, a_column) = (t / (SLICE / 4), t % (SLICE / 4) * 4);
    let (b_row, b_column) = (t / (TILE / 4), t % (TILE / 4) * 4);
    // Where its first square lies. The warps stand 4×2 in the block, and the lanes 4×8 in the warp.
    let (warp, lane) = (t / WARP_SIZE, t % WARP_SIZE);
    let row = warp / 2 * 2 * ROW_GAP + lane / 8 * 4;
    let column = warp % 2 * 2 * COLUMN_GAP + lane % 8 * 4;

    let fetch = |start: usize| {
        let mut values = [([0.0; 4], [0.0; 4]); DEPTH / SLICE];
        #[unroll]
        for slice in 0..DEPTH / SLICE {
            let first = start + slice * SLICE;
            values[slice] = (
                load_four::<WIDE>(a, top + a_row, first + a_column),
                load_four::<WIDE>(b, first + b_row, left + b_column),
            );
        }
        values
    };

    let mut sums = [[[[0.0; 4]; 4]; 2]; 2];
    let mut next = fetch(0);
    for step in 0..k.div_ceil(DEPTH) {
        let stage = step % 2;
        #[unroll]
        for slice in 0..DEPTH / SLICE {
            let (from_a, from_b) = next[slice];
            #[unroll]
            for i in 0..4 {
                a_tiles[(stage, slice * SLICE + a_column + i, a_row)] = from_a[i];
            }
            b_tiles.store4((stage, slice * SLICE + b_row, b_column), from_b);
        }
        // Nobody may read this stage before it is full. And whoever passes here knows that all have
        // finished reading the other stage, which the next step refills.
        sync_threads();

        // These loads travel while the products below are made.
        next = fetch((step + 1) * DEPTH);

        #[unroll]
        for depth in 0..DEPTH {
            let a_values =
                [a_tiles.load4((stage, depth, row)), a_tiles.load4((stage, depth, row + ROW_GAP))];
            let b_values = [
                b_tiles.load4((stage, depth, column)),
                b_tiles.load4((stage, depth, column + COLUMN_GAP)),
            ];
            #[unroll]
            for i in 0..8 {
                #[unroll]
                for j in 0..8 {
                    sums[i / 4][j / 4][i % 4][j % 4] +=
                        a_values[i / 4][i % 4] * b_values[j / 4][j % 4];
                }
            }
        }
    }

    #[unroll]
    for i in 0..8 {
        #[unroll]
        for half in 0..2 {
            let (down, across) = (i / 4 * ROW_GAP + i % 4, half * COLUMN_GAP);
            store_four::<WIDE>(
                c,
                top + row + down,
                left + column + across,
                sums[i / 4][half][i % 4],
            );
        }
    }
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    m: usize,
    n: usize,
    k: usize,
) -> Result<()> {
    if m == 0 || n == 0 {
        return Ok(());
    }
    let launch = Launch::new(m.div_ceil(TILE) * n.div_ceil(TILE), THREADS);
    // An allocation starts at a multiple of 16 bytes. Its later rows do if they are whole fours.
    if k.is_multiple_of(4) && n.is_multiple_of(4) {
        product::<true>(launch, a, b, c, m, n, k)
    } else {
        product::<false>(launch, a, b, c, m, n, k)
    }
}
