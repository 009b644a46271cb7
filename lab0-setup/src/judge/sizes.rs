//! The sizes that the exercises are tried at, and what those take.

use std::ops::RangeInclusive;

use common::{Axis, Cost, Size, Sizes};

/// The elements of a vector or a matrix of this size.
pub fn elements(size: &Size) -> f64 {
    size.iter().map(|&extent| extent as f64).product()
}

/// The cost of one thread for each element, which reads, writes and computes this much.
pub fn cost_per_element(size: &Size, input_bytes: f64, output_bytes: f64, flops: f64) -> Cost {
    let elements = elements(size);
    Cost {
        input_bytes: input_bytes * elements,
        output_bytes: output_bytes * elements,
        flops: flops * elements,
        steps: 21.0 * elements,
        resident: None,
    }
}

/// The lengths of a vector: nothing, one, either side of a warp and of each likely block, and more
/// than the threads of a grid that is sized for the emulator.
pub fn vector_sizes() -> Sizes {
    Sizes {
        axes: vec![Axis::new("N", 3000)],
        edges: lengths(&[0, 1, 2, 31, 33, 255, 256, 257, 1023, 1024, 1025, 4097, 20_011]),
        measured: [1 << 16].into(),
        large: lengths(&[3_000_017]),
        timed: Some([1 << 24].into()),
        bench: lengths(&[1 << 20, 1 << 24, 1 << 26]),
    }
}

/// The shapes of a matrix: empty, a line, and either side of each likely block.
pub fn matrix_sizes([rows, columns]: [Axis; 2]) -> Sizes {
    let edges = [
        [0, 3],
        [3, 0],
        [1, 1],
        [2, 3],
        [1, 300],
        [300, 1],
        [7, 33],
        [9, 31],
        [16, 16],
        [15, 17],
        [17, 15],
        [33, 65],
        [70, 37],
    ];
    Sizes {
        axes: vec![rows, columns],
        edges: edges.map(Size::from).into(),
        measured: [128, 384].into(),
        large: vec![[1081, 1923].into()],
        timed: Some([4096, 4096].into()),
        bench: [1024, 4096, 8192].map(|side| Size::from([side; 2])).into(),
    }
}

/// For an exercise about the host, whose time means nothing. The last of `edges` is shown.
pub fn untimed_sizes(axis: &'static str, allowed: RangeInclusive<usize>, edges: &[usize]) -> Sizes {
    let shown = edges.last().copied().unwrap_or(*allowed.start());
    Sizes {
        axes: vec![Axis::new(axis, shown).within(allowed)],
        edges: lengths(edges),
        measured: [shown].into(),
        large: Vec::new(),
        timed: None,
        bench: Vec::new(),
    }
}

fn lengths(lengths: &[usize]) -> Vec<Size> {
    lengths.iter().map(|&len| Size::from([len])).collect()
}
