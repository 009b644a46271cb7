//! The basic level's kernel, compiled for each setting that `sweep` tries.

use common::matmul::Scratch;
use common::matmul::tuned::Code;
use warplab::prelude::*;

use crate::given::knobs::{self, Knobs};

#[kernel(max_registers = REGISTERS, instances(
    <16, 1, 1, false, 64>, <16, 1, 4, false, 64>, <16, 1, 16, false, 64>, <32, 1, 16, false, 64>,
    <32, 2, 16, false, 64>, <64, 2, 16, false, 64>, <64, 4, 16, false, 64>, <64, 4, 16, false, 128>,
    <64, 4, 16, true, 128>, <64, 8, 16, true, 128>, <128, 8, 16, true, 128>, <128, 8, 16, false, 128>,
    <128, 8, 1, true, 128>, <128, 8, 4, true, 128>, <128, 8, 16, true, 255>, <128, 8, 16, true, 80>,
    <128, 8, 16, true, 64>,
))]
fn product<
    const TILE: usize,
    const OUTPUTS: usize,
    const UNROLL: usize,
    const PREFETCH: bool,
    const REGISTERS: usize,
>(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    m: usize,
    n: usize,
    k: usize,
) {
    let tiles = dynamic_shared!(f32);
    let (a, b, c) = (a.matrix(m, k), b.matrix(k, n), c.matrix(m, n));
    knobs::product::<TILE, OUTPUTS, UNROLL, PREFETCH>(a, b, c, tiles);
}

/// One way to set the knobs, and the product that is set so.
#[derive(Clone, Copy)]
pub struct Setting {
    pub knobs: Knobs,
    pub code: Code,
    /// The idea that it adds, if it is a rung of the ladder.
    pub rung: Option<&'static str>,
}

macro_rules! setting {
    ($tile:literal, $outputs:literal, $unroll:literal, $prefetch:literal, $registers:literal, $rung:expr) => {{
        const KNOBS: Knobs = Knobs {
            tile: $tile,
            outputs: $outputs,
            unroll: $unroll,
            prefetch: $prefetch,
            registers: $registers,
        }
        .checked();
        let code: Code = |a, b, c, [m, n, k], _: &Scratch| {
            let launch = KNOBS.launch(m, n);
            product::<$tile, $outputs, $unroll, $prefetch, $registers>(launch, a, b, c, m, n, k)
        };
        Setting { knobs: KNOBS, code, rung: $rung }
    }};
}

/// Down to the first tile of 128, each changes one thing in the one before. The rest each change one
/// thing in that. M and N must not be 0.
pub const SETTINGS: [Setting; 17] = [
    setting!(16, 1, 1, false, 64, Some("shared tiles")),
    setting!(16, 1, 4, false, 64, None),
    setting!(16, 1, 16, false, 64, Some("unrolling")),
    setting!(32, 1, 16, false, 64, None),
    setting!(32, 2, 16, false, 64, Some("2×2 outputs a thread")),
    setting!(64, 2, 16, false, 64, None),
    setting!(64, 4, 16, false, 64, Some("4×4 outputs a thread")),
    setting!(64, 4, 16, false, 128, None),
    setting!(64, 4, 16, true, 128, Some("prefetch")),
    setting!(64, 8, 16, true, 128, None),
    setting!(128, 8, 16, true, 128, Some("8×8 outputs a thread")),
    setting!(128, 8, 16, false, 128, None),
    setting!(128, 8, 1, true, 128, None),
    setting!(128, 8, 4, true, 128, None),
    setting!(128, 8, 16, true, 255, None),
    setting!(128, 8, 16, true, 80, None),
    setting!(128, 8, 16, true, 64, None),
];
