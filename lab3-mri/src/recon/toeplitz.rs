//! FᴴWF as a convolution with Q.
//!
//! Its element for two voxels is Q at their difference, over the number of voxels. So it can be applied
//! with FFTs, on an image that is padded to about twice its size so that nothing wraps round. The inverse
//! transform is the same one, between two conjugations.

use warplab::prelude::*;

use super::Shape;
use super::vectors::{Vector, for_each, own_element};
use crate::given::fft::{Kept, Layout, Transform, next_length};
use crate::given::problem::Grid;

pub struct Toeplitz {
    /// Q's spectrum, which is real because Q(-x) = conj(Q(x)). It includes all scaling.
    spectrum: DeviceBuffer<f32>,
    padded: Vector,
    to_spectrum: Transform,
    to_image: Transform,
}

impl Toeplitz {
    /// The differences at which Q is needed. By its symmetry, the last axis needs no negative ones.
    pub fn grid_of_q(shape: Shape) -> Grid {
        let last = shape.iter().rposition(|&extent| extent > 1).unwrap_or(0);
        let negatives = [0, 1, 2].map(|axis| if axis == last { 0 } else { shape[axis] - 1 });
        Grid {
            shape: [0, 1, 2].map(|axis| negatives[axis] + shape[axis]),
            origin: negatives.map(|count| -(count as f32)),
            spacing: [1.0; 3],
        }
    }

    /// The shape of the padded image. A transform needs one axis that is longer than 1.
    pub fn padded_shape(shape: Shape) -> Shape {
        let padded = |axis: usize| next_length(2 * shape[axis] - 1);
        [0, 1, 2].map(|axis| if axis > 0 && shape[axis] == 1 { 1 } else { padded(axis) })
    }

    /// `q` is on [`Self::grid_of_q`], in planes.
    pub fn new(shape: Shape, q: &DeviceSlice<f32>) -> Result<Self> {
        let lens = Self::padded_shape(shape);
        let cells: usize = lens.iter().product();
        let keeping = |counts: Shape| {
            [0, 1, 2].map(|axis| Kept {
                len: lens[axis],
                first: 0,
                factors: vec![1.0; counts[axis]],
            })
        };
        let (mut padded, mut planes) = (common::poisoned(2 * cells)?, common::poisoned(2 * cells)?);
        let scale = 1.0 / (shape.iter().product::<usize>() as f32 * cells as f32);
        mirror(for_each(cells), q, Self::grid_of_q(shape), scale, lens, &mut padded)?;
        let mut whole = Transform::new(lens, keeping(lens))?;
        whole.run(&padded, &mut planes, Layout::Planes)?;

        let mut spectrum = common::poisoned(cells)?;
        spectrum.copy_from(&planes.index(..cells))?;
        synchronize()?;
        drop((whole, planes));
        Ok(Self {
            spectrum,
            padded,
            to_spectrum: Transform::new(shape, keeping(lens))?,
            to_image: Transform::new(lens, keeping(shape))?,
        })
    }

    /// Sets `product` to (FᴴWF + λ) times `image`.
    pub fn apply(&mut self, image: &Vector, lambda: f32, product: &mut Vector) -> Result<()> {
        let Self { spectrum, padded, to_spectrum, to_image } = self;
        to_spectrum.run(image, padded, Layout::Pairs)?;
        conjugate_and_filter(for_each(spectrum.len()), &*spectrum, padded)?;
        to_image.run(padded, product, Layout::Pairs)?;
        conjugate_and_add(for_each(image.len() / 2), lambda, image, product)
    }
}

/// Fills a periodic array with Q at all differences, and with 0 between them.
#[kernel]
fn mirror(q: Global<f32>, grid: Grid, scale: f32, lens: [usize; 3], mut padded: Global<f32>) {
    let cell = own_element();
    if 2 * cell >= padded.len() {
        return;
    }
    let at = [cell % lens[0], cell / lens[0] % lens[1], cell / (lens[0] * lens[1])];
    let mut value = [0.0; 2];
    for sign in [-1, 1] {
        let (mut voxel, mut is_there) = (0, true);
        #[unroll]
        for axis in (0..3).rev() {
            let wrapped = if 2 * at[axis] < lens[axis] { 0 } else { lens[axis] };
            let index = sign * (at[axis] as isize - wrapped as isize) - grid.origin[axis] as isize;
            is_there &= 0 <= index && index < grid.shape[axis] as isize;
            voxel = voxel * grid.shape[axis] as isize + index;
        }
        if is_there {
            let (re, im) = (q[voxel as usize], q[grid.voxels() + voxel as usize]);
            value = [scale * re, scale * sign as f32 * im];
        }
    }
    padded.store_wide(2 * cell, value);
}

#[kernel]
fn conjugate_and_filter(spectrum: Global<f32>, mut padded: Global<f32>) {
    let cell = own_element();
    if cell < spectrum.len() {
        let ([re, im], factor) = (padded.load_wide(2 * cell), spectrum[cell]);
        padded.store_wide(2 * cell, [factor * re, -factor * im]);
    }
}

#[kernel]
fn conjugate_and_add(lambda: f32, image: Global<f32>, mut product: Global<f32>) {
    let i = 2 * own_element();
    if i < image.len() {
        let ([re, im], [own_re, own_im]) = (product.load_wide(i), image.load_wide(i));
        product.store_wide(i, [lambda * own_re + re, lambda * own_im - im]);
    }
}
