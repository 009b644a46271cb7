//! How far the emulator, which rounds the true result, may be from a GPU, which only approximates it.

use std::f64::consts::PI;

use warplab_arithmetic::Type::{self, *};
use warplab_arithmetic::product::Element;

use crate::arithmetic::operands;
use crate::operands::{fields, half_of};
use crate::program::last_type;

pub fn is_approximate(opcode: &str) -> bool {
    opcode.split('.').any(|word| word == "approx" || word == "full")
}

/// The cases that are recorded: every edge, or every fifth pair of edges, and some random ones.
pub fn sample(cases: &[u64]) -> Vec<u64> {
    match cases.len() {
        ..=512 => cases[..128].to_vec(),
        _ => cases.iter().step_by(5).copied().collect(),
    }
}

pub fn value(ty: Type, bits: u64) -> f64 {
    let element = match ty {
        F16 => Element::F16,
        BF16 => Element::BF16,
        F32 => Element::F32,
        _ => Element::F64,
    };
    element.value(bits)
}

/// The distance from a number of this size to the next.
fn step(ty: Type, size: f64) -> f64 {
    let (exponent_bits, mantissa_bits) = fields(ty).expect("a floating type");
    let least = f64::from(2 - (1 << (exponent_bits - 1)));
    (size.abs().log2().floor().max(least) - f64::from(mantissa_bits)).exp2()
}

/// The error that PTX allows an instruction that makes `result` of `source`.
fn allowed_error(opcode: &str, ty: Type, source: f64, result: f64) -> f64 {
    let absolute = |power: f64| power.exp2();
    let relative = |power: f64| power.exp2() * result.abs();
    match (opcode.split('.').next().unwrap(), ty) {
        ("rcp", F32) => step(ty, result),
        ("div" | "ex2", F32) => 2.0 * step(ty, result),
        ("sqrt", F32) => relative(-23.0),
        ("rsqrt", F32) => relative(-22.9),
        ("sin" | "cos", _) if source.abs() <= 2.0 * PI => absolute(-20.5),
        ("sin" | "cos", _) if source.abs() <= 100.0 * PI => absolute(-14.7),
        ("sin" | "cos", _) => 2.0,
        ("lg2", _) => absolute(-22.0).max(relative(-22.0)),
        ("tanh", F32) => relative(-11.0),
        ("tanh", F16) => absolute(-10.987),
        ("tanh", _) => absolute(-8.0),
        ("ex2", F16) => relative(-9.9),
        ("ex2", _) => relative(-7.0),
        // PTX gives no bound for `f64`. These forms set only the 20 highest bits of the mantissa.
        _ if opcode.contains("ftz") => absolute(32.0) * step(ty, result),
        _ => step(ty, result),
    }
}

/// The first case in which the results are too far apart, if there is one.
pub fn excess(opcode: &str, ours: &[u64], theirs: &[u64]) -> Option<String> {
    assert_eq!(ours.len(), theirs.len());
    let whole = last_type(opcode);
    let (ty, shifts) = half_of(whole).map_or((whole, &[0][..]), |half| (half, &[0, 16]));
    let sources = sample(&operands(&vec![whole; 1 + usize::from(opcode.starts_with("div"))])[0]);
    (0..ours.len()).flat_map(|case| shifts.iter().map(move |shift| (case, shift))).find_map(
        |(case, shift)| {
            let [source, our, their] =
                [&sources, ours, theirs].map(|bits| value(ty, bits[case] >> shift));
            // Our own rounding adds half a step.
            let is_near = our.is_finite()
                && (our - their).abs()
                    <= allowed_error(opcode, ty, source, our) + step(ty, our) / 2.0;
            let agrees = is_near || our == their || our.is_nan() && their.is_nan();
            (!agrees).then(|| format!("case {case} makes {our:e} of {source:e}, and not {their:e}"))
        },
    )
}
