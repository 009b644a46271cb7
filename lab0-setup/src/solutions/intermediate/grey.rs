//! Turns a colour picture grey.

use warplab::prelude::*;

/// How much red, green and blue each add to a pixel's brightness.
const RED: f32 = 0.299;
const GREEN: f32 = 0.587;
const BLUE: f32 = 0.114;

const BLOCK: usize = 256;

#[kernel]
fn weigh_channels(rgb: Global<u8>, mut grey: Global<u8>) {
    let pixel = block_idx().x * block_dim().x + thread_idx().x;
    if pixel < grey.len() {
        let red = f32::from(rgb[3 * pixel]);
        let green = f32::from(rgb[3 * pixel + 1]);
        let blue = f32::from(rgb[3 * pixel + 2]);
        // The cast alone would round down, and darken the picture.
        grey[pixel] = (RED * red + GREEN * green + BLUE * blue).round() as u8;
    }
}

/// `rgb` has three bytes for each pixel: red, green, blue. The result has one. It may be empty.
pub fn to_grey(rgb: &[u8]) -> Result<Vec<u8>> {
    let pixels = rgb.len() / 3;
    if pixels == 0 {
        return Ok(Vec::new());
    }
    let rgb = DeviceBuffer::from_slice(rgb)?;
    let mut grey = DeviceBuffer::zeroed(pixels)?;
    weigh_channels(Launch::new(pixels.div_ceil(BLOCK), BLOCK), &rgb, &mut grey)?;
    Ok(grey.as_host_vec()?)
}
