//! How much of k-space each sample stands for.
//!
//! Most trajectories crowd the centre, so their plain sum is a blur. The iteration of Pipe and Menon
//! finds weights for any trajectory: it blurs the weighted samples, and divides each weight by the
//! density that it then finds at its own sample.

use warplab::prelude::*;

use super::Shape;
use super::vectors::{for_each, own_element};

const ITERATIONS: usize = 10;

/// The weights, in cells of the Cartesian k-space of an image of this shape. `k` has three values for each
/// sample.
pub fn weights(k: &DeviceSlice<f32>, shape: Shape) -> Result<DeviceBuffer<f32>> {
    let mut weights = DeviceBuffer::from_slice(&vec![1.0; k.len() / 3])?;
    let mut density = common::poisoned(shape.iter().product())?;
    for _ in 0..ITERATIONS {
        density.set_8(0)?;
        blur(for_each(weights.len()), k, &weights, shape, &mut density)?;
        divide_by_density(for_each(weights.len()), k, &density, shape, &mut weights)?;
    }
    Ok(weights)
}

#[kernel]
fn blur(k: Global<f32>, weights: Global<f32>, shape: [usize; 3], mut density: Global<f32>) {
    let s = own_element();
    if s < weights.len() {
        let (around, weight) = (Neighbours::of(k, s, shape), weights[s]);
        #[unroll]
        for neighbour in 0..27 {
            let (cell, share) = around.get(neighbour);
            density.atomic_add(cell, share * weight);
        }
    }
}

#[kernel]
fn divide_by_density(
    k: Global<f32>,
    density: Global<f32>,
    shape: [usize; 3],
    mut weights: Global<f32>,
) {
    let s = own_element();
    if s < weights.len() {
        let (around, mut found) = (Neighbours::of(k, s, shape), 0.0);
        #[unroll]
        for neighbour in 0..27 {
            let (cell, share) = around.get(neighbour);
            found += share * density[cell];
        }
        weights[s] /= found;
    }
}

/// The 3×3×3 cells nearest to a sample, among which a quadratic B-spline shares it. K-space wraps round.
#[device]
struct Neighbours {
    /// For each axis: what its three cells add to a cell's number, and their shares.
    steps: [[usize; 3]; 3],
    shares: [[f32; 3]; 3],
}

#[device]
impl Neighbours {
    fn of(k: Global<f32>, s: usize, shape: [usize; 3]) -> Self {
        let (mut steps, mut shares, mut stride) = ([[0; 3]; 3], [[0.0; 3]; 3], 1);
        #[unroll]
        for axis in 0..3 {
            let nearest = k[3 * s + axis].round();
            let off = k[3 * s + axis] - nearest;
            shares[axis] = [0.5 * (0.5 - off).powi(2), 0.75 - off * off, 0.5 * (0.5 + off).powi(2)];
            #[unroll]
            for step in 0..3 {
                let cell = (nearest as i32 + step as i32 - 1).rem_euclid(shape[axis] as i32);
                steps[axis][step] = cell as usize * stride;
            }
            stride *= shape[axis];
        }
        Self { steps, shares }
    }

    /// The cell and the share of one of the 27.
    fn get(&self, neighbour: usize) -> (usize, f32) {
        let (x, y, z) = (neighbour % 3, neighbour / 3 % 3, neighbour / 9);
        (
            self.steps[0][x] + self.steps[1][y] + self.steps[2][z],
            self.shares[0][x] * self.shares[1][y] * self.shares[2][z],
        )
    }
}
