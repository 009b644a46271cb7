//! How much of k-space each sample stands for.
//!
//! Most trajectories crowd the centre, so their plain sum is a blur. The iteration of Pipe and Menon
//! finds weights for any trajectory: it blurs the weighted samples, and divides each weight by the
//! density that it then finds at its own sample.

use rayon::prelude::*;

use super::Shape;

const ITERATIONS: usize = 10;

/// The weights, in cells of the Cartesian k-space of an image of this shape.
pub fn weights(k: &[[f32; 3]], shape: Shape) -> Vec<f32> {
    let mut weights = vec![1.0; k.len()];
    let mut density = vec![0.0; shape.iter().product()];
    for _ in 0..ITERATIONS {
        density.fill(0.0);
        for (&k, weight) in k.iter().zip(&weights) {
            for_each_cell(k, shape, |cell, share| density[cell] += share * weight);
        }
        weights.par_iter_mut().zip(k).for_each(|(weight, &k)| {
            let mut found = 0.0;
            for_each_cell(k, shape, |cell, share| found += share * density[cell]);
            *weight /= found;
        });
    }
    weights
}

/// Shares a sample among the 3×3×3 nearest cells by a quadratic B-spline. K-space wraps round.
fn for_each_cell(k: [f32; 3], shape: Shape, mut visit: impl FnMut(usize, f32)) {
    let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| {
        let nearest = k[axis].round();
        let off = k[axis] - nearest;
        let cell =
            |step: isize| (nearest as isize + step).rem_euclid(shape[axis] as isize) as usize;
        [
            (cell(-1), 0.5 * (0.5 - off).powi(2)),
            (cell(0), 0.75 - off * off),
            (cell(1), 0.5 * (0.5 + off).powi(2)),
        ]
    });
    for (z, z_share) in along_z {
        for (y, y_share) in along_y {
            for (x, x_share) in along_x {
                visit((z * shape[1] + y) * shape[0] + x, x_share * y_share * z_share);
            }
        }
    }
}
