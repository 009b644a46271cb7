//! Holds the sums of a reconstruction against the oracle, with the limit for each value.

use rayon::prelude::*;
use rustfft::num_complex::{Complex32, Complex64};

use super::lattice::Lattice;
use super::worst_case::{Summation, WorstCase};
use crate::recon::acquisition::Acquisition;
use crate::recon::image_grid;
use crate::recon::job::Done;
use crate::recon::toeplitz::Toeplitz;

/// Where Q is checked, and where each coil's FHd is.
pub fn lattices(scan: &Acquisition, seed: u64) -> [Lattice; 2] {
    [
        Lattice::new(Toeplitz::grid_of_q(scan.shape), scan.k.len(), seed),
        Lattice::new(image_grid(scan.shape), scan.k.len() * scan.coils.len(), seed),
    ]
}

/// A sum that is too far from the oracle's.
pub struct Wrong {
    /// The coil whose FHd it is, unless it is Q.
    pub coil: Option<usize>,
    pub message: String,
}

/// The first such sum, if there is one.
pub fn first_wrong(scan: &Acquisition, lattices: &[Lattice; 2], done: &Done) -> Option<Wrong> {
    let root = |s: usize| done.images.roots[s];
    let widened = |value: Complex32| Complex64::new(value.re.into(), value.im.into());
    let of_q = |_, s| Complex64::from(f64::from(root(s)).powi(2));
    let of_fhd =
        |coil: usize, s: usize| f64::from(root(s)) * widened(scan.coils[coil][s] * root(s));
    if let Some((_, what)) = compare(scan, &lattices[0], done, &done.sums[..1], of_q) {
        return Some(Wrong { coil: None, message: format!("Q {what}") });
    }
    if let Some((coil, what)) = compare(scan, &lattices[1], done, &done.sums[1..], of_fhd) {
        return Some(Wrong { coil: Some(coil), message: format!("FHd of coil {coil} {what}") });
    }
    // Any value of a sum that is not finite reaches these.
    let is_finite = |image: &[Complex32]| image.iter().all(|value| value.is_finite());
    (!is_finite(&done.images.adjoint) || !is_finite(&done.images.solution)).then(|| Wrong {
        coil: None,
        message: "an image has a value that is not finite".to_owned(),
    })
}

/// The first of `images` with a wrong value, and what is wrong. `weight` takes the image and the sample.
fn compare(
    scan: &Acquisition,
    lattice: &Lattice,
    done: &Done,
    images: &[Vec<Complex32>],
    weight: impl Fn(usize, usize) -> Complex64 + Sync,
) -> Option<(usize, String)> {
    let (samples, shape) = (scan.k.len(), scan.shape);
    let k = |s: usize| [0, 1, 2].map(|axis| scan.k[s][axis] / shape[axis] as f32);
    let (truths, voxels) = (lattice.sums(samples, k, images.len(), &weight), lattice.voxels());

    let turns_along = |axis: usize| {
        let reach = (0..samples).into_par_iter().map(|s| k(s)[axis].abs()).reduce(|| 0.0, f32::max);
        let ends =
            [0, lattice.grid.shape[axis] - 1].map(|end| lattice.grid.coordinate(axis, end as f32));
        f64::from(reach * ends[0].abs().max(ends[1].abs()))
    };
    let turns = (0..3).map(turns_along).sum();
    let summation =
        if done.is_by_nufft { Summation::Nufft(lattice.grid.shape) } else { Summation::Direct };

    images.iter().zip(truths).enumerate().find_map(|(set, (image, truths))| {
        let magnitude = (0..samples).into_par_iter().map(|s| weight(set, s).l1_norm()).sum();
        let worst_case = WorstCase { summation, samples, magnitude, turns };
        voxels.iter().zip(image).zip(truths).find_map(|((&voxel, value), truth)| {
            let is_near =
                |part: f32, truth: f64| (f64::from(part) - truth).abs() <= worst_case.at(voxel);
            (!is_near(value.re, truth.re) || !is_near(value.im, truth.im))
                .then(|| (set, format!("is {value:e} at voxel {voxel}, and should be {truth:.6e}")))
        })
    })
}
