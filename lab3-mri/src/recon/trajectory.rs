//! Paths through k-space, for the built-in phantom.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use clap::ValueEnum;
use rayon::prelude::*;

use super::Shape;

/// The arms of a spiral.
const ARMS: usize = 4;
/// The cells of k-space between two samples of a line, and between a spiral's turns. Aliases of the
/// head then lie further from it than the corners of the image do.
const STEP: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Trajectory {
    /// Spokes through the centre: a star in 2-D, a ball in 3-D
    Radial,
    /// Four spiral arms; in 3-D, a stack of them
    Spiral,
}

impl Trajectory {
    /// The samples that [`Self::points`] gives.
    pub fn samples(self, shape: Shape, undersampling: f64) -> usize {
        let (lines, len) = self.layout(shape, undersampling);
        lines * len
    }

    /// The samples, in cycles for each field of view. With an `undersampling` of 1, neighbouring lines
    /// are close enough for an image of this shape.
    pub fn points(self, shape: Shape, undersampling: f64) -> Vec<[f32; 3]> {
        let (lines, len) = self.layout(shape, undersampling);
        let point = |sample: usize| {
            let (line, along) = (sample / len, ((sample % len) as f64 + 0.5) / len as f64);
            let unit = match self {
                Self::Radial => spoke(line, lines, shape[2] > 1).map(|k| k * (2.0 * along - 1.0)),
                Self::Spiral => {
                    // The square root keeps the speed along the arm even.
                    let radius = along.sqrt();
                    let turns = side(shape) / (2.0 * STEP * undersampling) * radius;
                    let (sin, cos) = (TAU * (turns + (line % ARMS) as f64) / ARMS as f64).sin_cos();
                    let height = (line / ARMS) as f64 - (shape[2] / 2) as f64;
                    [radius * cos, radius * sin, 2.0 * height / shape[2] as f64]
                }
            };
            [0, 1, 2].map(|axis| (unit[axis] * shape[axis] as f64 / 2.0) as f32)
        };
        (0..lines * len).into_par_iter().map(point).collect()
    }

    /// The spokes or arms, and the samples of each.
    fn layout(self, shape: Shape, undersampling: f64) -> (usize, usize) {
        let (side, reduced) = (side(shape), |full: f64| (full / undersampling).ceil() as usize);
        let spoke_len = (side / STEP).ceil() as usize;
        match self {
            Self::Radial if shape[2] == 1 => (reduced(FRAC_PI_2 * side), spoke_len),
            Self::Radial => (reduced(FRAC_PI_2 * side * side), spoke_len),
            Self::Spiral => {
                (ARMS * shape[2], reduced(PI * (side / STEP).powi(2) / 4.0 / ARMS as f64))
            }
        }
    }
}

fn side(shape: Shape) -> f64 {
    shape.into_iter().max().unwrap_or(1) as f64
}

/// Directions spread evenly over half a circle, or by the golden angle over half a sphere.
pub fn spoke(line: usize, lines: usize, is_3d: bool) -> [f64; 3] {
    let share = (line as f64 + 0.5) / lines as f64;
    let (angle, z) =
        if is_3d { (line as f64 * PI * (3.0 - 5f64.sqrt()), share) } else { (PI * share, 0.0) };
    let radius = (1.0 - z * z).sqrt();
    [radius * angle.cos(), radius * angle.sin(), z]
}
