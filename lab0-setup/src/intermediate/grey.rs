//! Turns a colour picture grey.

use warplab::prelude::*;

/// How much red, green and blue each add to a pixel's brightness.
const RED: f32 = 0.299;
const GREEN: f32 = 0.587;
const BLUE: f32 = 0.114;

// Your task: a kernel in which each thread makes one pixel, rounded to the nearest whole number.

/// `rgb` has three bytes for each pixel: red, green, blue. The result has one. It may be empty.
pub fn to_grey(rgb: &[u8]) -> Result<Vec<u8>> {
    // Your task: send the bytes to the device as they are, and launch your kernel.
    todo!("write the kernel and its host code")
}
