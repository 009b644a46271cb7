//! Complex vectors on the device. Each real part is followed by its imaginary part.

use rustfft::num_complex::Complex32;
use warplab::prelude::*;

const THREADS: usize = 256;
/// The most threads of a scalar product. The host adds up their sums.
const MAX_PARTS: usize = 1 << 15;

pub type Vector = DeviceBuffer<f32>;

/// A launch with a thread for each of `len` elements.
pub fn for_each(len: usize) -> Launch<'static> {
    Launch::new(len.div_ceil(THREADS), THREADS)
}

/// This thread's element in such a launch. It may be past the end.
#[device]
pub fn own_element() -> usize {
    block_idx().x * THREADS + thread_idx().x
}

#[kernel]
fn mix_parts(a: f64, mut y: Global<f32>, b: f64, x: Global<f32>) {
    let i = own_element();
    if i < y.len() {
        y[i] = (a * f64::from(y[i]) + b * f64::from(x[i])) as f32;
    }
}

/// Sets `y` to a·y + b·x.
pub fn mix(a: f64, y: &mut Vector, b: f64, x: &Vector) -> Result<()> {
    mix_parts(for_each(y.len()), a, y, b, x)
}

/// `x` times `factor`.
pub fn rescaled(x: &Vector, factor: f64) -> Result<Vector> {
    let mut y = Vector::zeroed(x.len())?;
    mix(0.0, &mut y, factor, x)?;
    Ok(y)
}

#[kernel]
fn multiply_parts(x: Global<f32>, y: Global<f32>, mut parts: Global<f64>) {
    let part = own_element();
    if part < parts.len() {
        let mut sum = 0.0;
        for i in (2 * part..x.len()).step_by(2 * parts.len()) {
            let ([a, b], [c, d]) = (x.load_wide(i), y.load_wide(i));
            sum += f64::from(a) * f64::from(c) + f64::from(b) * f64::from(d);
        }
        parts[part] = sum;
    }
}

/// Room for the scalar products of vectors of one length.
pub struct Inner(DeviceBuffer<f64>);

impl Inner {
    pub fn like(x: &Vector) -> Result<Self> {
        Ok(Self(DeviceBuffer::zeroed((x.len() / 2).min(MAX_PARTS))?))
    }

    /// The real part of the scalar product.
    pub fn product(&mut self, x: &Vector, y: &Vector) -> Result<f64> {
        multiply_parts(for_each(self.0.len()), x, y, &mut self.0)?;
        Ok(self.0.as_host_vec()?.iter().sum())
    }
}

#[kernel]
fn interleave(planes: Global<f32>, mut pairs: Global<f32>) {
    let (i, len) = (own_element(), planes.len() / 2);
    if i < len {
        pairs.store_wide(2 * i, [planes[i], planes[len + i]]);
    }
}

/// The vector of all real parts and then all imaginary ones.
pub fn from_planes(planes: &DeviceSlice<f32>) -> Result<Vector> {
    let mut pairs = common::poisoned(planes.len())?;
    interleave(for_each(planes.len() / 2), planes, &mut pairs)?;
    Ok(pairs)
}

#[kernel]
fn add_squares(mut total: Global<f32>, x: Global<f32>) {
    let i = 2 * own_element();
    if i < x.len() {
        let ([a, b], [c, d]) = (total.load_wide(i), x.load_wide(i));
        total.store_wide(i, [a.hypot(b).hypot(c.hypot(d)), 0.0]);
    }
}

/// Adds a coil to a root sum of squares. A lone coil keeps its phase.
pub fn combine(so_far: Option<Vector>, coil: Vector) -> Result<Option<Vector>> {
    let Some(mut total) = so_far else { return Ok(Some(coil)) };
    add_squares(for_each(coil.len() / 2), &mut total, &coil)?;
    Ok(Some(total))
}

/// Pairs on the host, as complex numbers.
pub fn complex(pairs: &[f32]) -> Vec<Complex32> {
    pairs.as_chunks().0.iter().map(|&[re, im]| Complex32::new(re, im)).collect()
}
