//! C = A·B through shared tiles and register tiles, with a knob for each choice.

use warplab::prelude::*;

use super::edges::load_or_zero;

/// How much of K the shared tiles hold.
pub const DEPTH: usize = 16;
/// The most values that a thread brings to each tile in a step.
const MOST_LOADS: usize = 16;
/// A's tile is stored transposed. These spare slots put the lanes that fill it on different banks.
const PADDING: usize = 2;

/// One setting of each knob.
#[derive(Clone, Copy, Debug)]
pub struct Knobs {
    /// The side of a block's part of C.
    pub tile: usize,
    /// The side of a thread's part.
    pub outputs: usize,
    /// Copies of the body of the loop over a tile's depth.
    pub unroll: usize,
    /// Whether the next tiles are loaded while these are multiplied.
    pub prefetch: bool,
    /// The most registers that a thread gets.
    pub registers: usize,
}

impl Knobs {
    /// Stops the build if no GPU could run the kernel so.
    pub const fn checked(self) -> Self {
        let Self { tile, outputs, unroll, registers, .. } = self;
        assert!(matches!(tile, 16 | 32 | 64 | 128), "TILE is 16, 32, 64 or 128");
        assert!(matches!(outputs, 1 | 2 | 4 | 8), "OUTPUTS is 1, 2, 4 or 8");
        assert!(matches!(unroll, 1 | 2 | 4 | 8 | 16), "UNROLL is 1, 2, 4, 8 or 16");
        assert!(matches!(registers, 24..=255), "REGISTERS is from 24 to 255");
        let threads = threads(tile, outputs);
        assert!(
            matches!(threads, 64..=1024),
            "a block's (TILE / OUTPUTS)² threads must be 64 to 1,024"
        );
        assert!(
            threads * registers <= 65_536,
            "a block's threads share 65,536 registers: lower REGISTERS"
        );
        self
    }

    /// The launch for a C of `m`×`n`.
    pub fn launch(self, m: usize, n: usize) -> Launch<'static> {
        let blocks = m.div_ceil(self.tile) * n.div_ceil(self.tile);
        Launch::new(blocks, threads(self.tile, self.outputs))
            .shared_bytes(DEPTH * (2 * self.tile + PADDING) * size_of::<f32>())
    }
}

const fn threads(tile: usize, outputs: usize) -> usize {
    (tile / outputs) * (tile / outputs)
}

/// The values that a thread brings to each tile in a step.
const fn loads(tile: usize, outputs: usize) -> usize {
    (tile * DEPTH).div_ceil(threads(tile, outputs))
}

/// The body of the kernel. `tiles` is the shared memory that [`Knobs::launch`] asks for.
#[device]
pub fn product<
    const TILE: usize,
    const OUTPUTS: usize,
    const UNROLL: usize,
    const PREFETCH: bool,
>(
    a: Global<f32, 2>,
    b: Global<f32, 2>,
    mut c: Global<f32, 2>,
    tiles: Shared<f32>,
) {
    let mut b_tile = tiles.matrix(DEPTH, TILE);
    let mut a_tile = tiles.slice(DEPTH * TILE..).matrix(DEPTH, TILE + PADDING);
    let ([m, n], [_, k]) = (c.shape(), a.shape());
    let across = n.div_ceil(TILE);
    let (top, left) = (block_idx().x / across * TILE, block_idx().x % across * TILE);
    // A thread's outputs lie `side` apart, so that neighbouring lanes touch neighbouring words.
    let (t, side) = (thread_idx().x % threads(TILE, OUTPUTS), TILE / OUTPUTS);
    let (row, column) = (t / side, t % side);

    let slot = |i: usize| i * side * side + t;
    let fetch = |start: usize| {
        let mut values = [(0.0, 0.0); MOST_LOADS];
        #[unroll]
        for i in 0..loads(TILE, OUTPUTS) {
            if slot(i) < TILE * DEPTH {
                values[i] = (
                    load_or_zero(a, top + slot(i) / DEPTH, start + slot(i) % DEPTH),
                    load_or_zero(b, start + slot(i) / TILE, left + slot(i) % TILE),
                );
            }
        }
        values
    };

    // This is DEPTH / UNROLL. If the compiler knew that, it would unroll the whole loop by itself.
    let passes = tiles.len() / (2 * TILE + PADDING) / UNROLL;
    let mut sums = [[0.0; OUTPUTS]; OUTPUTS];
    let mut values = if PREFETCH { fetch(0) } else { [(0.0, 0.0); MOST_LOADS] };
    for step in 0..k.div_ceil(DEPTH) {
        if !PREFETCH {
            values = fetch(step * DEPTH);
        }
        #[unroll]
        for i in 0..loads(TILE, OUTPUTS) {
            if slot(i) < TILE * DEPTH {
                a_tile[(slot(i) % DEPTH, slot(i) / DEPTH)] = values[i].0;
                b_tile[(slot(i) / TILE, slot(i) % TILE)] = values[i].1;
            }
        }
        // Nobody may read a slot before its owner has filled it.
        sync_threads();

        if PREFETCH {
            // These loads travel while the products below are made.
            values = fetch((step + 1) * DEPTH);
        }
        for pass in 0..passes {
            #[unroll]
            for copy in 0..UNROLL {
                let depth = pass * UNROLL + copy;
                let (mut from_a, mut from_b) = ([0.0; OUTPUTS], [0.0; OUTPUTS]);
                #[unroll]
                for i in 0..OUTPUTS {
                    from_a[i] = a_tile[(depth, row + i * side)];
                    from_b[i] = b_tile[(depth, column + i * side)];
                }
                #[unroll]
                for i in 0..OUTPUTS {
                    #[unroll]
                    for j in 0..OUTPUTS {
                        sums[i][j] += from_a[i] * from_b[j];
                    }
                }
            }
        }
        // Nobody may refill a slot while a slower thread still reads it.
        sync_threads();
    }

    #[unroll]
    for i in 0..OUTPUTS {
        #[unroll]
        for j in 0..OUTPUTS {
            let (row, column) = (top + row + i * side, left + column + j * side);
            if row < m && column < n {
                c[(row, column)] = sums[i][j];
            }
        }
    }
}
