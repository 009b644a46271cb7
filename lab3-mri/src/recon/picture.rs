//! Images side by side, as a PNG.

use std::io::Cursor;

use anyhow::Result;
use image::{GrayImage, ImageFormat, Luma};

use super::Shape;

/// A small image is enlarged to about this many pixels across.
const PANEL: usize = 256;
/// This share of the voxels is white, so that one bright spot does not leave the rest dark.
const CLIPPED: f64 = 0.005;

/// A column for each image, each with its own brightness. A volume has three rows: its middle slices
/// across z, y and x.
pub fn png(shape: Shape, magnitudes: &[Vec<f32>]) -> Result<Vec<u8>> {
    let is_volume = shape[2] > 1;
    let views: &[[usize; 2]] = if is_volume { &[[0, 1], [0, 2], [1, 2]] } else { &[[0, 1]] };
    let side = shape.into_iter().max().unwrap_or(1);
    // The field of view is a square, whatever its number of voxels.
    let panel = side * (PANEL / side).max(1);
    let whites: Vec<_> = magnitudes.iter().map(|image| white_of(image)).collect();

    let pixel = |x: u32, y: u32| {
        let (x, y) = (x as usize, y as usize);
        let (column, [across, down]) = (x / panel, views[y / panel]);
        let mut at = shape.map(|extent| extent / 2);
        at[across] = x % panel * shape[across] / panel;
        at[down] = y % panel * shape[down] / panel;
        let value = magnitudes[column][(at[2] * shape[1] + at[1]) * shape[0] + at[0]];
        Luma([(value / whites[column] * 255.0).round() as u8])
    };
    let (width, height) = (panel * magnitudes.len(), panel * views.len());
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::from_fn(width as u32, height as u32, pixel)
        .write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

fn white_of(image: &[f32]) -> f32 {
    let rank = (CLIPPED * image.len() as f64) as usize;
    let white = *image.to_vec().select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1;
    white.max(f32::MIN_POSITIVE)
}
