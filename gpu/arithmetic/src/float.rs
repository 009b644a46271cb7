//! Floating-point arithmetic whose every bit is defined.

use crate::exact::Exact;
use crate::family::{Family, Opcode, family};
use crate::format::{DOUBLE, Format, Limits, Rounding, from_single, single};
use crate::operation::{Narrow, Operation};
use crate::types::Type;

pub const FAMILIES: &[Family] = &[
    family("add|sub|mul rn|rz|rm|rp? ftz? sat? f32", arithmetic),
    family("add|sub|mul rn|rz|rm|rp? f64", arithmetic),
    family("add|sub|mul rn? ftz? sat? f16|f16x2", arithmetic),
    family("add|sub|mul rn? bf16|bf16x2", arithmetic),
    family("fma|mad rn|rz|rm|rp ftz? sat? f32", arithmetic),
    family("fma|mad|div|rcp|sqrt rn|rz|rm|rp f64", arithmetic),
    family("fma rn ftz? sat|relu? f16|f16x2", arithmetic),
    family("fma rn relu? bf16|bf16x2", arithmetic),
    family("div|rcp|sqrt rn|rz|rm|rp ftz? f32", arithmetic),
    family("abs|neg ftz? f32|f16|f16x2", change_sign),
    family("abs|neg f64|bf16|bf16x2", change_sign),
    family("copysign f32|f64", copy_sign),
    family("min|max ftz? NaN? f32|f16|f16x2", extreme),
    family("min|max ftz? NaN? xorsign abs f32|f16|f16x2", extreme),
    family("min|max NaN? bf16|bf16x2", extreme),
    family("min|max NaN? xorsign abs bf16|bf16x2", extreme),
    family("min|max f64", extreme),
];

#[derive(Clone, Copy)]
enum Basic {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Reciprocal,
    Root,
}

use Basic::*;

impl Basic {
    #[inline(always)]
    fn in_f64(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            MultiplyAdd => fused(a, b, c),
            Divide => a / b,
            Reciprocal => 1.0 / a,
            Root => a.sqrt(),
        }
    }

    /// The bits of `value`, which is the result for these sources. A NaN is one of theirs, if they have one.
    #[inline]
    fn to_double(self, value: f64, [a, b, c]: [u64; 3]) -> u64 {
        match self {
            _ if !value.is_nan() => value.to_bits(),
            Add | Subtract | Multiply => double_nan(&[b, a]),
            MultiplyAdd => double_nan(&[b, c, a]),
            Divide => double_nan(&[a, b]),
            Reciprocal | Root => double_nan(&[a]),
        }
    }

    /// The result, unless an infinity, a NaN or a zero decides it, so that nothing is rounded.
    fn exactly(self, values: [f64; 3], rounding: Rounding) -> Option<Exact> {
        if !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        let ([a, b, c], downwards) = (values.map(Exact::of), rounding == Rounding::Down);
        match self {
            Add => Some(a.plus(b, downwards)),
            Subtract => Some(a.plus(Exact { negative: !b.negative, ..b }, downwards)),
            Multiply => Some(a.times(b)),
            MultiplyAdd => Some(a.times(b).plus(c, downwards)),
            Divide => (a.digits != 0 && b.digits != 0).then(|| a.over(b)),
            Reciprocal => (a.digits != 0).then(|| Exact::of(1.0).over(a)),
            Root => (values[0] > 0.0).then(|| a.root()),
        }
    }
}

/// The result of an `f64` instruction that gives NaN. It passes on the first NaN among `sources`.
fn double_nan(sources: &[u64]) -> u64 {
    let first = sources.iter().find(|&&source| DOUBLE.is_nan(source));
    first.map_or(DOUBLE.nan(), |nan| nan | DOUBLE.quiet())
}

/// An `f64` instruction that rounds to nearest, on the bits of its sources.
#[inline(always)]
fn in_double(basic: Basic, sources: [u64; 3]) -> u64 {
    basic.to_double(basic.in_f64(sources.map(f64::from_bits)), sources)
}

/// `fma.f64`, on the bits of its sources.
pub fn fused_in_double(sources: [u64; 3], rounding: Rounding) -> u64 {
    let values = sources.map(f64::from_bits);
    match (rounding != Rounding::Nearest).then(|| MultiplyAdd.exactly(values, rounding)).flatten() {
        Some(exact) => DOUBLE.round_exact(exact, rounding),
        None => in_double(MultiplyAdd, sources),
    }
}

fn arithmetic(opcode: &Opcode) -> Operation {
    let (basic, count) = match opcode.name {
        "add" => (Add, 2),
        "sub" => (Subtract, 2),
        "mul" => (Multiply, 2),
        "div" => (Divide, 2),
        "rcp" => (Reciprocal, 1),
        "sqrt" => (Root, 1),
        _ => (MultiplyAdd, 3),
    };
    let (ty, rounding, limits) = (opcode.types[0], Rounding::of(opcode), Limits::of(opcode));
    let plain = rounding == Rounding::Nearest && limits == Limits::default();
    let native = if plain { native(basic, ty) } else { None };
    let run = native.unwrap_or_else(|| in_software(basic, count, Format::of(ty), rounding, limits));
    Operation::uniform(ty, count, run)
}

fn in_software(
    basic: Basic,
    count: usize,
    format: Format,
    rounding: Rounding,
    limits: Limits,
) -> Narrow {
    Box::new(move |a, b, c| {
        let sources = [a, if count > 1 { b } else { 0 }, if count > 2 { c } else { 0 }];
        let values = sources.map(|source| format.value(limits.source(format, source)));
        match basic.exactly(values, rounding) {
            Some(exact) => limits.round(format, exact, rounding),
            None if format == DOUBLE => in_double(basic, sources),
            None => limits.result(format, format.round(basic.in_f64(values), rounding)),
        }
    })
}

/// The instructions that the host's processor has too.
fn native(basic: Basic, ty: Type) -> Option<Narrow> {
    Some(match (basic, ty) {
        (Add, Type::F32) => Box::new(|a, b, _| from_single(single(a) + single(b))),
        (Subtract, Type::F32) => Box::new(|a, b, _| from_single(single(a) - single(b))),
        (Multiply, Type::F32) => Box::new(|a, b, _| from_single(single(a) * single(b))),
        (Divide, Type::F32) => Box::new(|a, b, _| from_single(single(a) / single(b))),
        (Reciprocal, Type::F32) => Box::new(|a, _, _| from_single(1.0 / single(a))),
        (Root, Type::F32) => Box::new(|a, _, _| from_single(single(a).sqrt())),
        (Add, Type::F64) => Box::new(|a, b, c| in_double(Add, [a, b, c])),
        (Subtract, Type::F64) => Box::new(|a, b, c| in_double(Subtract, [a, b, c])),
        (Multiply, Type::F64) => Box::new(|a, b, c| in_double(Multiply, [a, b, c])),
        (Divide, Type::F64) => Box::new(|a, b, c| in_double(Divide, [a, b, c])),
        (Root, Type::F64) => Box::new(|a, b, c| in_double(Root, [a, b, c])),
        (MultiplyAdd, Type::F64) => Box::new(|a, b, c| in_double(MultiplyAdd, [a, b, c])),
        (MultiplyAdd, Type::F32) => multiply_add_singles(),
        _ => return None,
    })
}

/// By the processor's instruction where there is one, since MinGW's library rounds some results wrongly.
#[inline(always)]
fn fused(a: f64, b: f64, c: f64) -> f64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn with_the_instruction(a: f64, b: f64, c: f64) -> f64 {
            a.mul_add(b, c)
        }
        // SAFETY: this processor has the feature.
        return unsafe { with_the_instruction(a, b, c) };
    }
    a.mul_add(b, c)
}

fn multiply_add_singles() -> Narrow {
    // Not every x86-64 has the instruction, so `mul_add` is a call into a library. A closure
    // inherits the features of the function that it is written in.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn with_the_instruction() -> Narrow {
            Box::new(|a, b, c| from_single(single(a).mul_add(single(b), single(c))))
        }
        // SAFETY: this processor has the feature.
        return unsafe { with_the_instruction() };
    }
    Box::new(|a, b, c| from_single(single(a).mul_add(single(b), single(c))))
}

fn change_sign(opcode: &Opcode) -> Operation {
    let (ty, limits) = (opcode.types[0], Limits::of(opcode));
    let (format, negates) = (Format::of(ty), opcode.name == "neg");
    let run = move |a, _, _| match limits.source(format, a) {
        a if format.is_nan(a) => {
            if format == DOUBLE {
                double_nan(&[a])
            } else {
                format.nan()
            }
        }
        a if negates => a ^ format.sign(),
        a => format.size(a),
    };
    Operation::uniform(ty, 1, Box::new(run))
}

fn copy_sign(opcode: &Opcode) -> Operation {
    let ty = opcode.types[0];
    let format = Format::of(ty);
    Operation::new(ty, &[ty; 2], move |sign, size, _| sign & format.sign() | format.size(size))
}

fn extreme(opcode: &Opcode) -> Operation {
    let (ty, limits) = (opcode.types[0], Limits::of(opcode));
    let (format, least) = (Format::of(ty), opcode.name == "min");
    let (spreads_nan, by_size) = (opcode.has("NaN"), opcode.has("xorsign"));
    // It puts −0 below +0.
    let rank = move |bits| {
        let size = format.size(bits) as i64;
        if bits & format.sign() == 0 || by_size { size } else { !size }
    };
    let run = move |a, b, _| {
        let (a, b) = (limits.source(format, a), limits.source(format, b));
        let chosen = match (format.is_nan(a), format.is_nan(b)) {
            (false, false) => {
                if (rank(a) < rank(b)) == least {
                    a
                } else {
                    b
                }
            }
            (true, false) if !spreads_nan => b,
            (false, true) if !spreads_nan => a,
            _ => return if format == DOUBLE { double_nan(&[b]) } else { format.nan() },
        };
        if by_size { (a ^ b) & format.sign() | format.size(chosen) } else { chosen }
    };
    Operation::uniform(ty, 2, Box::new(run))
}
