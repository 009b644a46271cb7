//! The functions of NVIDIA's `libdevice` that take and return only numbers. NVRTC and nvcc compile
//! them into the PTX, but clang without a toolkit leaves the calls.

use std::f64::consts::PI;

// The system's own library would give other last bits on each system, and MinGW's is far off for large angles.
use libm::{
    acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp, exp2, exp10,
    expm1, hypot, ilogb, lgamma, log, log1p, log2, log10, nextafter, nextafterf, pow, remainder,
    scalbn, sin, sinh, tan, tanh, tgamma,
};

use crate::format::{Format, Rounding};
use crate::operation::{Compute, Operation};
use crate::types::Type::{self, *};

/// Finds what an opcode computes from so many sources.
pub type Decode = fn(&str, usize) -> Option<Operation>;

pub fn function(name: &str, decode: Decode) -> Option<Operation> {
    let name = name.strip_prefix("__nv_")?;
    let of_floats = |name, ty| as_instruction(name, ty, decode).or_else(|| mathematical(name, ty));
    of_integers(name, decode)
        .or_else(|| with_rounding(name, decode))
        .or_else(|| of_floats(name, F64))
        .or_else(|| of_floats(name.strip_prefix("fast_").unwrap_or(name).strip_suffix('f')?, F32))
        // The `f64` forms of `isnan` and its kin.
        .or_else(|| as_instruction(name.strip_suffix('d')?, F64, decode))
}

/// The operation with its first two sources exchanged.
fn swapped(mut operation: Operation) -> Option<Operation> {
    let Compute::Narrow(run) = operation.compute else { return None };
    operation.compute = Compute::Narrow(Box::new(move |a, b, c| run(b, a, c)));
    Some(operation)
}

/// The operation with a C `int` for its predicate.
fn giving_int(operation: Operation) -> Operation {
    Operation { results: vec![S32], ..operation }
}

fn as_instruction(name: &str, ty: Type, decode: Decode) -> Option<Operation> {
    let t = if ty == F32 { "f32" } else { "f64" };
    let (opcode, source_count) = match name {
        "fabs" => (format!("abs.{t}"), 1),
        "fmin" => (format!("min.{t}"), 2),
        "fmax" => (format!("max.{t}"), 2),
        "fma" => (format!("fma.rn.{t}"), 3),
        "sqrt" => (format!("sqrt.rn.{t}"), 1),
        "fdivide" => (format!("div.rn.{t}"), 2),
        "saturate" => (format!("cvt.sat.{t}.{t}"), 1),
        "floor" => (format!("cvt.rmi.{t}.{t}"), 1),
        "ceil" => (format!("cvt.rpi.{t}.{t}"), 1),
        "trunc" => (format!("cvt.rzi.{t}.{t}"), 1),
        "rint" | "nearbyint" => (format!("cvt.rni.{t}.{t}"), 1),
        "llrint" => (format!("cvt.rni.s64.{t}"), 1),
        "copysign" => return swapped(decode(&format!("copysign.{t}"), 2)?),
        "isnan" => return decode(&format!("testp.notanumber.{t}"), 1).map(giving_int),
        "isinf" => return decode(&format!("testp.infinite.{t}"), 1).map(giving_int),
        "finite" | "isfinite" => return decode(&format!("testp.finite.{t}"), 1).map(giving_int),
        _ => return None,
    };
    decode(&opcode, source_count)
}

/// Such as `fadd_rz` and `float2int_rd`.
fn with_rounding(name: &str, decode: Decode) -> Option<Operation> {
    let (name, rounding) = name.rsplit_once('_')?;
    let rounding = match rounding {
        "rn" | "rz" => rounding,
        "rd" => "rm",
        "ru" => "rp",
        _ => return None,
    };
    if let Some((from, to)) = name.split_once('2') {
        let [from, to] = [from, to].map(|c_type| match c_type {
            "int" => "s32",
            "uint" => "u32",
            "ll" => "s64",
            "ull" => "u64",
            "half" => "f16",
            "float" => "f32",
            "double" => "f64",
            _ => "",
        });
        let whole = if to.starts_with('f') { "" } else { "i" };
        return decode(&format!("cvt.{rounding}{whole}.{to}.{from}"), 1);
    }
    let (instruction, ty) = match (name, name.split_at_checked(1)?) {
        ("frsqrt", _) if rounding == "rn" => return mathematical("rsqrt", F32),
        ("fmaf", _) => ("fma", "f32"),
        ("fma", _) => ("fma", "f64"),
        (_, ("f", instruction)) => (instruction, "f32"),
        (_, ("d", instruction)) => (instruction, "f64"),
        _ => return None,
    };
    (1..=3).find_map(|count| decode(&format!("{instruction}.{rounding}.{ty}"), count))
}

fn of_integers(name: &str, decode: Decode) -> Option<Operation> {
    let (opcode, source_count) = match name {
        "abs" => ("abs.s32", 1),
        "llabs" => ("abs.s64", 1),
        "min" => ("min.s32", 2),
        "max" => ("max.s32", 2),
        "umin" => ("min.u32", 2),
        "umax" => ("max.u32", 2),
        "llmin" => ("min.s64", 2),
        "llmax" => ("max.s64", 2),
        "ullmin" => ("min.u64", 2),
        "ullmax" => ("max.u64", 2),
        "mulhi" => ("mul.hi.s32", 2),
        "umulhi" => ("mul.hi.u32", 2),
        "mul64hi" => ("mul.hi.s64", 2),
        "umul64hi" => ("mul.hi.u64", 2),
        "mul24" => ("mul24.lo.s32", 2),
        "umul24" => ("mul24.lo.u32", 2),
        "sad" => ("sad.s32", 3),
        "usad" => ("sad.u32", 3),
        "popc" => ("popc.b32", 1),
        "popcll" => ("popc.b64", 1),
        "clz" => ("clz.b32", 1),
        "clzll" => ("clz.b64", 1),
        "brev" => ("brev.b32", 1),
        "brevll" => ("brev.b64", 1),
        "float_as_int" => ("cvt.s32.u32", 1),
        "float_as_uint" | "int_as_float" | "uint_as_float" => ("cvt.u32.u32", 1),
        "double_as_longlong" | "longlong_as_double" => ("cvt.u64.u64", 1),
        "double2loint" => ("cvt.s32.u64", 1),
        "half2float" => ("cvt.f32.f16", 1),
        _ => return without_instruction(name),
    };
    decode(opcode, source_count)
}

fn without_instruction(name: &str) -> Option<Operation> {
    type Run = fn(u64, u64, u64) -> u64;
    fn first_set(value: u64) -> u64 {
        if value == 0 { 0 } else { u64::from(value.trailing_zeros()) + 1 }
    }
    fn joined(high: u64, low: u64) -> u64 {
        high << 32 | U32.width().wrap(low)
    }
    let (result, sources, run): (_, &[_], Run) = match name {
        "ffs" => (S32, &[S32], |a, _, _| first_set(U32.width().wrap(a))),
        "ffsll" => (S32, &[S64], |a, _, _| first_set(a)),
        "hadd" => (S32, &[S32; 2], |a, b, _| ((a as i32 as i64 + b as i32 as i64) >> 1) as u64),
        "rhadd" => {
            (S32, &[S32; 2], |a, b, _| ((a as i32 as i64 + b as i32 as i64 + 1) >> 1) as u64)
        }
        "uhadd" => (U32, &[U32; 2], |a, b, _| (a as u32 as u64 + b as u32 as u64) >> 1),
        "urhadd" => (U32, &[U32; 2], |a, b, _| (a as u32 as u64 + b as u32 as u64 + 1) >> 1),
        "double2hiint" => (S32, &[F64], |a, _, _| (a as i64 >> 32) as u64),
        "hiloint2double" => (F64, &[S32; 2], |high, low, _| joined(high, low)),
        "byte_perm" => (U32, &[U32; 3], |low, high, selector| {
            let bytes = joined(high, low).to_le_bytes();
            u32::from_le_bytes([0, 4, 8, 12].map(|at| bytes[(selector >> at) as usize & 7])).into()
        }),
        "signbitf" => (S32, &[F32], |a, _, _| a >> 31 & 1),
        "signbitd" => (S32, &[F64], |a, _, _| a >> 63),
        "nextafterf" => (F32, &[F32; 2], |a, b, _| {
            nextafterf(f32::from_bits(a as u32), f32::from_bits(b as u32)).to_bits().into()
        }),
        "nextafter" => {
            (F64, &[F64; 2], |a, b, _| nextafter(f64::from_bits(a), f64::from_bits(b)).to_bits())
        }
        _ => return None,
    };
    Some(Operation::new(result, sources, run))
}

/// The exponent, which is -∞ for a zero.
fn logb(x: f64) -> f64 {
    match x {
        0.0 => f64::NEG_INFINITY,
        _ if x.is_finite() => ilogb(x).into(),
        _ => x.abs(),
    }
}

/// sin(πx), which is exact at the multiples of a half.
fn sin_pi(x: f64) -> f64 {
    let turn = remainder(x, 2.0);
    match if turn.abs() > 0.5 { 1f64.copysign(turn) - turn } else { turn } {
        0.0 => 0f64.copysign(x),
        near_zero => sin(PI * near_zero),
    }
}

/// These are computed in `f64`, and rounded.
fn mathematical(name: &str, ty: Type) -> Option<Operation> {
    let (sources, run): (&[_], fn(f64, f64) -> f64) = match name {
        "sin" => (&[ty], |x, _| sin(x)),
        "cos" => (&[ty], |x, _| cos(x)),
        "tan" => (&[ty], |x, _| tan(x)),
        "sinpi" => (&[ty], |x, _| sin_pi(x)),
        "cospi" => (&[ty], |x, _| sin_pi(0.5 - remainder(x, 2.0).abs())),
        "asin" => (&[ty], |x, _| asin(x)),
        "acos" => (&[ty], |x, _| acos(x)),
        "atan" => (&[ty], |x, _| atan(x)),
        "sinh" => (&[ty], |x, _| sinh(x)),
        "cosh" => (&[ty], |x, _| cosh(x)),
        "tanh" => (&[ty], |x, _| tanh(x)),
        "asinh" => (&[ty], |x, _| asinh(x)),
        // The library's gives a number for some that are negative.
        "acosh" => (&[ty], |x, _| if x < 1.0 { f64::NAN } else { acosh(x) }),
        "atanh" => (&[ty], |x, _| atanh(x)),
        "exp" => (&[ty], |x, _| exp(x)),
        "exp2" => (&[ty], |x, _| exp2(x)),
        "exp10" => (&[ty], |x, _| exp10(x)),
        "expm1" => (&[ty], |x, _| expm1(x)),
        "log" => (&[ty], |x, _| log(x)),
        "log2" => (&[ty], |x, _| log2(x)),
        "log10" => (&[ty], |x, _| log10(x)),
        "log1p" => (&[ty], |x, _| log1p(x)),
        "logb" => (&[ty], |x, _| logb(x)),
        "rsqrt" => (&[ty], |x, _| x.sqrt().recip()),
        "cbrt" => (&[ty], |x, _| cbrt(x)),
        "rcbrt" => (&[ty], |x, _| cbrt(x).recip()),
        "erf" => (&[ty], |x, _| erf(x)),
        "erfc" => (&[ty], |x, _| erfc(x)),
        "lgamma" => (&[ty], |x, _| lgamma(x)),
        "tgamma" => (&[ty], |x, _| tgamma(x)),
        "round" => (&[ty], |x, _| x.round()),
        "atan2" => (&[ty; 2], |y, x| atan2(y, x)),
        "pow" => (&[ty; 2], |x, y| pow(x, y)),
        "hypot" => (&[ty; 2], |x, y| hypot(x, y)),
        // The length itself could overflow.
        "rhypot" => (&[ty; 2], |x, y| 0.5 / hypot(0.5 * x, 0.5 * y)),
        "fmod" => (&[ty; 2], |x, y| x % y),
        "remainder" => (&[ty; 2], |x, y| remainder(x, y)),
        "fdim" => (&[ty; 2], |x, y| if x <= y { 0.0 } else { x - y }),
        "powi" => (&[ty, S32], |x, n| pow(x, n)),
        "ldexp" | "scalbn" => (&[ty, S32], |x, n| scalbn(x, n as i32)),
        _ => return to_integer(name, ty),
    };
    let (format, second_is_int) = (Format::of(ty), sources.get(1) == Some(&S32));
    Some(Operation::new(ty, sources, move |a, b, _| {
        // The library's functions may treat a signalling NaN apart, and a GPU's do not.
        let value = |bits| if format.is_nan(bits) { f64::NAN } else { format.value(bits) };
        let second = if second_is_int { f64::from(b as i32) } else { value(b) };
        format.round(run(value(a), second), Rounding::Nearest)
    }))
}

fn to_integer(name: &str, ty: Type) -> Option<Operation> {
    let (result, run): (_, fn(f64) -> i64) = match name {
        "llround" => (S64, |x| if x.is_nan() { i64::MIN } else { x.round() as i64 }),
        "ilogb" => (S32, |x| if x.is_nan() { i32::MIN } else { logb(x) as i32 }.into()),
        _ => return None,
    };
    Some(Operation::new(result, &[ty], move |a, _, _| run(Format::of(ty).value(a)) as u64))
}
