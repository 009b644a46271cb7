//! The sizes that are tried, and what they take. A size is the samples, and then either the voxels or
//! the three extents of a grid.

use common::{Axis, Cost, Resident, Size, Sizes};

use crate::input::{MAX_SAMPLES, MAX_VOXELS};

/// An index along a grid's axis, and half of it, must be exact as an `f32`.
const MAX_EXTENT: usize = 1 << 22;

pub fn voxels(size: &Size) -> f64 {
    size[1..].iter().map(|&extent| extent as f64).product()
}

/// Sample-voxel pairs: the terms of all sums.
pub fn pairs(size: &Size) -> f64 {
    size[0] as f64 * voxels(size)
}

fn samples_axis(most_drawn: usize) -> Axis {
    Axis::new("samples", most_drawn).within(0..=MAX_SAMPLES)
}

pub fn of_points() -> Sizes {
    // One less and one more than each likely tile; several blocks; nothing. The many samples overfill
    // constant memory, and still make several tiles for each block once they are split.
    let edges = [
        [1, 1],
        [2, 3],
        [15, 33],
        [17, 31],
        [33, 255],
        [31, 257],
        [255, 5],
        [257, 3],
        [5, 1023],
        [3, 1025],
        [7, 2500],
        [16_500, 2],
        [0, 3],
        [3, 0],
    ];
    Sizes {
        axes: vec![samples_axis(70), Axis::new("voxels", 300).within(0..=MAX_VOXELS)],
        edges: edges.map(Size::from).into(),
        measured: [512, 1024].into(),
        large: [[4099, 1000], [1001, 70_001], [20_011, 515]].map(Size::from).into(),
        timed: Some([2048, 262_144].into()),
        bench: [[3072, 32_768], [2048, 262_144], [32_768, 2_097_152]].map(Size::from).into(),
    }
}

pub fn of_grids() -> Sizes {
    // Odd and even lines; one less and one more than a likely tile across and down; flat grids; many
    // samples; nothing.
    let edges = [
        [1, 1, 1, 1],
        [2, 2, 3, 5],
        [17, 5, 2, 3],
        [15, 63, 1, 2],
        [33, 65, 3, 1],
        [3, 127, 2, 1],
        [5, 130, 1, 2],
        [2, 257, 1, 1],
        [4, 3, 9, 7],
        [3, 4, 5, 13],
        [2, 1, 131, 1],
        [2100, 3, 2, 2],
        [0, 2, 3, 2],
        [3, 0, 2, 2],
        [3, 2, 0, 2],
        [3, 2, 2, 0],
    ];
    let extent = |name| Axis::new(name, 12).within(0..=MAX_EXTENT);
    Sizes {
        axes: vec![samples_axis(40), extent("X"), extent("Y"), extent("Z")],
        edges: edges.map(Size::from).into(),
        measured: [128, 128, 8, 8].into(),
        large: [[1001, 131, 37, 19], [20_011, 33, 31, 1], [515, 300, 200, 1]]
            .map(Size::from)
            .into(),
        timed: Some([2048, 128, 128, 128].into()),
        bench: [[8192, 256, 256, 1], [2048, 64, 64, 64], [32_768, 128, 128, 128]]
            .map(Size::from)
            .into(),
    }
}

pub fn cost(size: &Size) -> Cost {
    let (samples, voxels) = (size[0] as f64, voxels(size));
    // A tiled kernel also works through the unused part of its last tiles.
    let (position_bytes, flops_per_pair, padded_voxels) = match size[1..] {
        // Two multiply-adds, if the grid's symmetry is used.
        [width, height, depth] => {
            let lines = (height as f64 * depth as f64 / 64.0).ceil() * 64.0;
            (0.0, 4.0, width.next_multiple_of(128) as f64 * lines)
        }
        // Three multiply-adds for the angle and two for Q's sums. The sine and cosine are not counted.
        _ => (12.0 * voxels, 10.0, voxels + 1024.0),
    };
    Cost {
        input_bytes: 20.0 * samples + position_bytes,
        output_bytes: 8.0 * voxels,
        flops: flops_per_pair * samples * voxels,
        steps: (samples + 32.0) * padded_voxels,
        // The worker and the judge each hold the input, as bytes and as numbers, and the image.
        resident: Some(Resident {
            host_bytes: 160.0 * samples + 80.0 * voxels,
            device_bytes: 28.0 * samples + 20.0 * voxels,
        }),
    }
}
