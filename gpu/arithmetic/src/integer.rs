//! Integer arithmetic.

use crate::family::{Family, Opcode, family};
use crate::operation::{Compute, Narrow, Operation};
use crate::types::{Type, Type::*, Width};

pub const FAMILIES: &[Family] = &[
    family("add u16|u32|u64|s16|s32|s64|u16x2|s16x2", add),
    family("sub u16|u32|u64|s16|s32|s64", subtract),
    family("add|sub sat s32", add_saturating),
    family("mul|mad lo|hi u16|u32|u64|s16|s32|s64", multiply),
    family("mul|mad wide u16|u32|s16|s32", multiply),
    family("mad hi sat s32", multiply),
    family("mul24|mad24 lo|hi u32|s32", multiply_24),
    family("mad24 hi sat s32", multiply_24),
    family("div|rem u16|u32|u64|s16|s32|s64", divide),
    family("sad u16|u32|u64|s16|s32|s64", sum_of_difference),
    family("abs|neg s16|s32|s64", change_sign),
    family("min|max u16|u32|u64|s16|s32|s64|u16x2|s16x2", extreme),
    family("min|max relu s32|s16x2", extreme),
    family("dp4a u32|s32 u32|s32", dot_product),
    family("dp2a lo|hi u32|s32 u32|s32", dot_product),
    family("add|sub cc u32|u64|s32|s64", with_carry),
    family("addc|subc cc? u32|u64|s32|s64", with_carry),
    family("mad lo|hi cc u32|u64|s32|s64", with_carry),
    family("madc lo|hi cc? u32|u64|s32|s64", with_carry),
];

/// The type, and the width of one of its values.
fn typed(opcode: &Opcode) -> (Type, Width) {
    let ty = opcode.types[0];
    (ty, if ty.is_pair() { Width::new(16, ty == S16x2) } else { ty.width() })
}

fn add(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    Operation::uniform(ty, 2, Box::new(move |a, b, _| width.wrap(a.wrapping_add(b))))
}

fn subtract(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    Operation::new(ty, &[ty; 2], move |a, b, _| width.wrap(a.wrapping_sub(b)))
}

fn add_saturating(opcode: &Opcode) -> Operation {
    let run = if opcode.name == "add" { i32::saturating_add } else { i32::saturating_sub };
    Operation::new(S32, &[S32; 2], move |a, b, _| run(a as i32, b as i32) as u64)
}

/// The high half of the product.
fn high_product(ty: Type) -> impl Fn(u64, u64) -> u64 {
    let (width, bits) = (ty.width(), ty.bits());
    move |a, b| (width.value(a).wrapping_mul(width.value(b)) >> bits) as u64
}

fn multiply(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    let result = match ty {
        _ if !opcode.has("wide") => ty,
        U16 => U32,
        S16 => S32,
        U32 => U64,
        _ => S64,
    };
    let adds = opcode.name == "mad";
    let addend = if adds { u64::MAX } else { 0 };
    let (out, high) = (result.width(), high_product(ty));
    let run: Narrow = if opcode.has("sat") {
        Box::new(move |a, b, c| (high(a, b) as i32).saturating_add(c as i32) as u64)
    } else if opcode.has("hi") {
        Box::new(move |a, b, c| out.wrap(high(a, b).wrapping_add(c & addend)))
    } else if opcode.has("lo") {
        Box::new(move |a, b, c| out.wrap(a.wrapping_mul(b).wrapping_add(c & addend)))
    } else {
        Box::new(move |a, b, c| {
            out.wrap(width.wrap(a).wrapping_mul(width.wrap(b)).wrapping_add(c & addend))
        })
    };
    Operation::boxed(result, &[ty, ty, result][..2 + usize::from(adds)], run)
}

fn multiply_24(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    let factor = Width::new(24, ty.is_signed());
    let (adds, saturates) = (opcode.name == "mad24", opcode.has("sat"));
    let dropped = if opcode.has("hi") { 16 } else { 0 };
    Operation::new(ty, &[ty; 3][..2 + usize::from(adds)], move |a, b, c| {
        let product = (factor.value(a) * factor.value(b)) >> dropped;
        let sum = product + if adds { width.value(c) } else { 0 };
        if saturates { width.saturate(sum) } else { width.wrap(sum as u64) }
    })
}

/// PTX leaves a division by zero open. We set every bit, of the remainder too.
fn divide(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    let run: fn(u64, u64) -> u64 = match (opcode.name, ty.is_signed()) {
        ("div", true) => |a, b| (a as i64).wrapping_div(b as i64) as u64,
        ("div", false) => |a, b| a / b,
        (_, true) => |a, b| (a as i64).wrapping_rem(b as i64) as u64,
        (_, false) => |a, b| a % b,
    };
    Operation::new(ty, &[ty; 2], move |a, b, _| {
        let (a, b) = (width.wrap(a), width.wrap(b));
        width.wrap(if b == 0 { u64::MAX } else { run(a, b) })
    })
}

fn sum_of_difference(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    Operation::new(ty, &[ty; 3], move |a, b, c| {
        width.wrap(width.rank(a).abs_diff(width.rank(b)).wrapping_add(c))
    })
}

fn change_sign(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    if opcode.name == "neg" {
        Operation::new(ty, &[ty], move |a, _, _| width.wrap(a.wrapping_neg()))
    } else {
        Operation::new(ty, &[ty], move |a, _, _| width.wrap((width.wrap(a) as i64).unsigned_abs()))
    }
}

fn extreme(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    let floor = if opcode.has("relu") { width.rank(0) } else { 0 };
    let unrank = move |rank: u64| rank.max(floor).wrapping_sub(width.sign);
    let run: Narrow = if opcode.name == "min" {
        Box::new(move |a, b, _| unrank(width.rank(a).min(width.rank(b))))
    } else {
        Box::new(move |a, b, _| unrank(width.rank(a).max(width.rank(b))))
    };
    Operation::uniform(ty, 2, run)
}

fn dot_product(opcode: &Opcode) -> Operation {
    let (left, right) = (opcode.types[0], opcode.types[1]);
    let result = if left.is_signed() || right.is_signed() { S32 } else { U32 };
    let left_bits = if opcode.name == "dp4a" { 8 } else { 16 };
    let (of_a, of_b) = (Width::new(left_bits, left.is_signed()), Width::new(8, right.is_signed()));
    let (skipped, out) = (if opcode.has("hi") { 16 } else { 0 }, result.width());
    Operation::new(result, &[left, right, result], move |a, b, c| {
        let product =
            |i| of_a.wrap(a >> (left_bits * i)).wrapping_mul(of_b.wrap(b >> (skipped + 8 * i)));
        out.wrap((0..32 / left_bits).map(product).fold(c, u64::wrapping_add))
    })
}

/// The hardware subtracts by adding the complement, so after a subtraction the flag means "no borrow".
fn with_carry(opcode: &Opcode) -> Operation {
    let (ty, width) = typed(opcode);
    let (reads_carry, writes_carry) = (opcode.name.ends_with('c'), opcode.has("cc"));
    let (multiplies, subtracts) = (opcode.name.starts_with("mad"), opcode.name.starts_with("sub"));
    let (count, takes_high, high) =
        (2 + usize::from(multiplies), opcode.has("hi"), high_product(ty));
    let run = Box::new(move |sources: [u64; 5]| {
        let [a, b, c, ..] = sources;
        let (left, right) = match (multiplies, takes_high) {
            (true, true) => (high(a, b), c),
            (true, false) => (a.wrapping_mul(b), c),
            (false, _) => (a, if subtracts { !b } else { b }),
        };
        let carry = if reads_carry { sources[count] & 1 } else { u64::from(subtracts) };
        let sum =
            u128::from(left & width.mask) + u128::from(right & width.mask) + u128::from(carry);
        [width.wrap(sum as u64), u64::from(sum > u128::from(width.mask))]
    });
    let compute = Compute::Wide { run, reads_carry, writes_carry };
    Operation { sources: vec![ty; count], results: vec![ty], compute }
}
