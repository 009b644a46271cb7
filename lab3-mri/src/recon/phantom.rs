//! The head phantom of Shepp and Logan, with Toft's higher contrasts. In 3-D each ellipse becomes an
//! ellipsoid about the middle slice.
//!
//! Its samples come from the exact Fourier transform of each ellipse, not from a picture of it. So, as
//! with a real head, no image on a grid fits them exactly.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;
use rustfft::num_complex::{Complex32, Complex64};

use super::acquisition::Acquisition;
use super::{Shape, indices};

/// What it adds to the image; its three half axes; its centre; its tilt in degrees. The field of view
/// is from -1 to 1, and y points up.
const TABLE: [(f64, [f64; 3], [f64; 2], f64); 10] = [
    (1.0, [0.69, 0.92, 0.81], [0.0, 0.0], 0.0),
    (-0.8, [0.6624, 0.874, 0.78], [0.0, -0.0184], 0.0),
    (-0.2, [0.11, 0.31, 0.22], [0.22, 0.0], -18.0),
    (-0.2, [0.16, 0.41, 0.28], [-0.22, 0.0], 18.0),
    (0.1, [0.21, 0.25, 0.41], [0.0, 0.35], 0.0),
    (0.1, [0.046, 0.046, 0.05], [0.0, 0.1], 0.0),
    (0.1, [0.046, 0.046, 0.05], [0.0, -0.1], 0.0),
    (0.1, [0.046, 0.023, 0.05], [-0.08, -0.605], 0.0),
    (0.1, [0.023, 0.023, 0.02], [0.0, -0.606], 0.0),
    (0.1, [0.023, 0.046, 0.02], [0.06, -0.605], 0.0),
];

/// In a field of view of side 1, with y pointing down as in a picture.
struct Ellipsoid {
    value: f64,
    half_axes: [f64; 3],
    centre: [f64; 2],
    /// The sine and the cosine.
    tilt: (f64, f64),
}

fn ellipsoids() -> [Ellipsoid; 10] {
    TABLE.map(|(value, half_axes, [x, y], degrees)| Ellipsoid {
        value,
        half_axes: half_axes.map(|length| length / 2.0),
        centre: [x / 2.0, -y / 2.0],
        tilt: (-degrees.to_radians()).sin_cos(),
    })
}

impl Ellipsoid {
    fn along_own_axes(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let (sin, cos) = self.tilt;
        [cos * x + sin * y, cos * y - sin * x, z]
    }

    fn contains(&self, [x, y, z]: [f64; 3]) -> bool {
        let own = self.along_own_axes([x - self.centre[0], y - self.centre[1], z]);
        (0..3).map(|axis| (own[axis] / self.half_axes[axis]).powi(2)).sum::<f64>() <= 1.0
    }

    /// The transform of a unit disc or ball, stretched and moved.
    fn transform(&self, k: [f64; 3], is_3d: bool) -> Complex64 {
        let (own, [a, b, c]) = (self.along_own_axes(k), self.half_axes);
        let r = TAU * ((a * own[0]).powi(2) + (b * own[1]).powi(2) + (c * own[2]).powi(2)).sqrt();
        let amplitude = match is_3d {
            true if r < 1e-3 => 4.0 / 3.0 * PI * a * b * c,
            true => 4.0 * PI * a * b * c * (r.sin() - r * r.cos()) / r.powi(3),
            false if r < 1e-3 => PI * a * b,
            false => TAU * a * b * bessel_j1(r) / r,
        };
        self.value
            * amplitude
            * Complex64::cis(-TAU * (k[0] * self.centre[0] + k[1] * self.centre[1]))
    }
}

/// Within 1e-7 of J₁(x), for x ≥ 0.
pub fn bessel_j1(x: f64) -> f64 {
    if x > 30.0 {
        // Hankel's expansion.
        let (sin, cos) = (x - 0.75 * PI).sin_cos();
        let (p, q) = (1.0 + 15.0 / (128.0 * x * x), 3.0 / (8.0 * x) - 105.0 / (1024.0 * x.powi(3)));
        return (2.0 / (PI * x)).sqrt() * (p * cos - q * sin);
    }
    // Bessel's integral. Its integrand is periodic, so the midpoint rule converges very fast.
    let angles = (0..32).map(|step| PI * (f64::from(step) + 0.5) / 32.0);
    angles.map(|angle| (angle - x * angle.sin()).cos()).sum::<f64>() / 32.0
}

/// The phantom's mean in each voxel.
pub fn truth(shape: Shape) -> Vec<f32> {
    let ellipsoids = ellipsoids();
    let probes: Shape = if shape[2] > 1 { [3; 3] } else { [6, 6, 1] };
    let count: usize = probes.iter().product();
    let value_at = |voxel: usize, probe: usize| -> f64 {
        let (voxel, probe) = (indices(shape, voxel), indices(probes, probe));
        let point = [0, 1, 2].map(|axis| {
            let within = (probe[axis] as f64 + 0.5) / probes[axis] as f64 - 0.5;
            (voxel[axis] as f64 + within - (shape[axis] / 2) as f64) / shape[axis] as f64
        });
        ellipsoids.iter().filter(|part| part.contains(point)).map(|part| part.value).sum()
    };
    let mean = |voxel| (0..count).map(|probe| value_at(voxel, probe)).sum::<f64>() / count as f64;
    (0..shape.iter().product()).into_par_iter().map(|voxel| mean(voxel) as f32).collect()
}

/// A scan of the phantom. Of C > 1 coils, coil c sees it times √(2/C)·cos(πx + πc/C). The squares of
/// those add up to 1, so the root sum of squares of the coils' images is the phantom.
pub fn scan(shape: Shape, k: Vec<[f32; 3]>, coils: usize) -> Acquisition {
    let ellipsoids = ellipsoids();
    let spectrum = |shift: f64| -> Vec<Complex64> {
        let at = |k: &[f32; 3]| {
            let k = [f64::from(k[0]) + shift, k[1].into(), k[2].into()];
            ellipsoids.iter().map(|part| part.transform(k, shape[2] > 1)).sum()
        };
        k.par_iter().map(at).collect()
    };
    let narrow = |value: Complex64| Complex32::new(value.re as f32, value.im as f32);
    let coils = if coils == 1 {
        vec![spectrum(0.0).into_iter().map(narrow).collect()]
    } else {
        // A cosine is two exponentials, and each shifts the spectrum by half a cycle.
        let (lower, upper) = (spectrum(-0.5), spectrum(0.5));
        let coil = |c: usize| {
            let turn = Complex64::cis(PI * c as f64 / coils as f64) / (2.0 * coils as f64).sqrt();
            lower.iter().zip(&upper).map(|(a, b)| narrow(turn * a + turn.conj() * b)).collect()
        };
        (0..coils).into_par_iter().map(coil).collect()
    };
    Acquisition { shape, k, coils }
}
