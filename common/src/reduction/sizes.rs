//! The lengths that reductions are tried at.

use crate::{Axis, Size, Sizes};

/// Longer than a 32-bit index reaches, by more than any grid covers in one pass. It takes 16 GiB.
pub const BEYOND_32_BITS: usize = (1 << 32) + (1 << 24) + 3;

/// The most values that one block takes: two for each of 1,024 threads.
const BLOCK_CAPACITY: usize = 2048;

/// Nothing, next to nothing, and each side of a warp and of the likely blocks.
const SHORT: [usize; 20] =
    [0, 1, 2, 3, 4, 5, 25, 31, 32, 33, 63, 65, 255, 256, 257, 511, 513, 1023, 1024, 1025];

fn sizes_of(lengths: impl IntoIterator<Item = usize>) -> Vec<Size> {
    lengths.into_iter().map(|len| [len].into()).collect()
}

/// Only this length.
pub fn exactly(len: usize) -> Sizes {
    Sizes {
        axes: vec![Axis::new("N", len).within(len..=len)],
        edges: sizes_of([len]),
        measured: [len].into(),
        large: Vec::new(),
        timed: Some([len].into()),
        bench: sizes_of([len]),
    }
}

/// Any length that one block can hold.
pub fn one_block() -> Sizes {
    Sizes {
        axes: vec![Axis::new("N", BLOCK_CAPACITY).within(0..=BLOCK_CAPACITY)],
        edges: sizes_of(SHORT.into_iter().chain([BLOCK_CAPACITY - 1, BLOCK_CAPACITY])),
        bench: sizes_of([512, BLOCK_CAPACITY]),
        ..exactly(BLOCK_CAPACITY)
    }
}

/// Any length.
pub fn unlimited() -> Sizes {
    // More than 512², so that blocks of up to 512 values need a third launch.
    const MEASURED: usize = 300_007;
    Sizes {
        axes: vec![Axis::new("N", 40_000)],
        edges: sizes_of(SHORT.into_iter().chain([2049, 4095, 4096, 4097, 65_537, MEASURED])),
        measured: [MEASURED].into(),
        large: sizes_of([(1 << 20) + 1, 50_000_003]),
        timed: Some([1 << 26].into()),
        bench: sizes_of([1 << 20, 1 << 24, 1 << 28, 1 << 30]),
    }
}

/// Any length, and on a card with room for it, [`BEYOND_32_BITS`].
pub fn beyond_32_bits() -> Sizes {
    let mut sizes = unlimited();
    sizes.large.push([BEYOND_32_BITS].into());
    sizes
}
