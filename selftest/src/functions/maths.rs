//! Floating-point functions, each held to the error that its documentation states.

use std::f32::consts::PI;
use std::f64::consts::FRAC_PI_2;

use warplab::prelude::*;

super::checks!(
    accurate_functions_of_f32,
    accurate_functions_of_f64,
    sines_of_hard_angles,
    fast_functions
);

const ACCURATE: usize = 22;
const FAST: usize = 6;

/// The same list for either float type, and for the host's reference.
macro_rules! accurate {
    ($x:expr) => {{
        let (x, size) = ($x, $x.abs());
        let (sin, cos) = x.sin_cos();
        [
            x.sin(),
            x.cos(),
            sin,
            cos,
            x.tan(),
            x.tanh(),
            x.atan2(size.sqrt()),
            (x / 128.0).exp(),
            (x / 128.0).exp2(),
            size.ln(),
            size.log2(),
            size.sqrt(),
            size.powf(0.75),
            x.powi(-2),
            x.hypot(3.0),
            x.mul_add(x, 0.5),
            x.floor(),
            x.ceil(),
            x.trunc(),
            x.round(),
            x.round_ties_even(),
            x.fract(),
        ]
    }};
}

#[kernel]
fn single(x: Global<f32>, mut out: Global<f32>) {
    let t = thread_idx().x;
    let value = x[t];
    for (i, result) in accurate!(value).into_iter().enumerate() {
        out[t * ACCURATE + i] = result;
    }
}

#[kernel]
fn double(x: Global<f64>, mut out: Global<f64>) {
    let t = thread_idx().x;
    let value = x[t];
    for (i, result) in accurate!(value).into_iter().enumerate() {
        out[t * ACCURATE + i] = result;
    }
}

/// Tiny and large, with ties for the roundings.
fn arguments() -> Vec<f32> {
    let spread = (1..=60).map(|i| (-1.25f32).powi(i) / 100.0);
    spread.chain([0.5, -1.5, 2.5, PI]).collect()
}

fn assert_within_four_ulps(x: &[f32], got: impl Iterator<Item = f64>, epsilon: f64) {
    let expected = x.iter().flat_map(|&x| accurate!(f64::from(x)));
    for (position, (got, expected)) in got.zip(expected).enumerate() {
        let (function, x) = (position % ACCURATE, x[position / ACCURATE]);
        assert!(
            (got - expected).abs() <= 4.0 * epsilon * expected.abs(),
            "function {function} of {x}: {got}, not {expected}"
        );
    }
}

fn accurate_functions_of_f32() -> Result<()> {
    let x = arguments();
    let mut out = DeviceBuffer::zeroed(x.len() * ACCURATE)?;
    single(Launch::new(1, x.len()), &DeviceBuffer::from_slice(&x)?, &mut out)?;
    assert_within_four_ulps(&x, out.as_host_vec()?.into_iter().map(f64::from), f32::EPSILON.into());
    Ok(())
}

fn accurate_functions_of_f64() -> Result<()> {
    let x = arguments();
    let wide = DeviceBuffer::from_slice(&x.iter().map(|&x| f64::from(x)).collect::<Vec<_>>())?;
    let mut out = DeviceBuffer::zeroed(x.len() * ACCURATE)?;
    double(Launch::new(1, x.len()), &wide, &mut out)?;
    assert_within_four_ulps(&x, out.as_host_vec()?.into_iter(), f64::EPSILON);
    Ok(())
}

#[kernel]
fn waves(x: Global<f32>, mut out: Global<[f32; 3]>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    let angle = x[i];
    out[i] = [angle.sin(), angle.cos(), angle.tan()];
}

/// Next to a multiple of π/2, nearly all bits cancel. Half way between two, a polynomial is at its worst.
fn sines_of_hard_angles() -> Result<()> {
    let eighths = (0..2045).map(|i: i32| f64::from(i * i / 16 + i) * FRAC_PI_2 / 2.0);
    let angles = eighths.flat_map(|angle| [angle as f32, -angle as f32]);
    let x = Vec::from_iter(angles.chain([1e-30, 252.898_21, 1e5, 1e9, 3e38, f32::INFINITY]));
    let mut out = DeviceBuffer::zeroed(x.len())?;
    waves(Launch::new(x.len() / 256, 256), &DeviceBuffer::from_slice(&x)?, &mut out)?;
    for (&x, got) in x.iter().zip(out.as_host_vec()?) {
        let angle = f64::from(x);
        for (got, truth) in got.into_iter().zip([angle.sin(), angle.cos(), angle.tan()]) {
            let is_close = (f64::from(got) - truth).abs()
                <= 2.0 * f64::from(f32::EPSILON) * truth.abs()
                && got.is_sign_negative() == truth.is_sign_negative();
            assert!(is_close || got.is_nan() && truth.is_nan(), "at {x}: {got}, not {truth}");
        }
    }
    Ok(())
}

#[kernel]
fn approximate(x: Global<f32>, mut out: Global<f32>) {
    let t = thread_idx().x;
    let (x, size) = (x[t], x[t].abs());
    let results = [
        fast::sin(x),
        fast::cos(x),
        fast::exp(x),
        fast::exp2(x),
        fast::sqrt(size),
        fast::rsqrt(size),
    ];
    for i in 0..FAST {
        out[t * FAST + i] = results[i];
    }
}

fn fast_functions() -> Result<()> {
    let x: Vec<_> = (0..1024).map(|i| (i as f32 - 511.5) / 512.0 * PI).collect();
    let mut out = DeviceBuffer::zeroed(x.len() * FAST)?;
    approximate(Launch::new(1, x.len()), &DeviceBuffer::from_slice(&x)?, &mut out)?;
    for (&x, got) in x.iter().zip(out.as_host_vec()?.chunks(FAST)) {
        let x = f64::from(x);
        let absolute = |truth: f64| (truth, 2f64.powi(-21));
        let ulps = |truth: f64, count: f64| (truth, count * f64::from(f32::EPSILON) * truth);
        let root = x.abs().sqrt();
        let expected = [
            absolute(x.sin()),
            absolute(x.cos()),
            ulps(x.exp(), 2.0 + 1.2 * x.abs()),
            ulps(x.exp2(), 2.0),
            ulps(root, 2.0),
            ulps(1.0 / root, 2.0),
        ];
        for (function, (&got, (truth, bound))) in got.iter().zip(expected).enumerate() {
            assert!(
                (f64::from(got) - truth).abs() <= bound,
                "function {function} of {x}: {got}, not {truth}"
            );
        }
    }
    Ok(())
}
