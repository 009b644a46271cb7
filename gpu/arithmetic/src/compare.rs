//! Comparisons and selections.

use crate::family::{Family, Opcode, family};
use crate::format::{Format, Limits, SINGLE, single};
use crate::operation::{Narrow, Operation};
use crate::types::Type::{self, *};

/// A family of comparisons of floating-point numbers.
macro_rules! of_floats {
    ($name:literal, $rest:literal, $build:ident) => {
        family(
            concat!(
                $name,
                " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan and|or|xor? ",
                $rest
            ),
            $build,
        )
    };
}

pub const FAMILIES: &[Family] = &[
    family("setp eq|ne and|or|xor? b16|b32|b64", set_predicate),
    family("setp eq|ne|lt|le|gt|ge and|or|xor? u16|u32|u64|s16|s32|s64", set_predicate),
    family("setp lo|ls|hi|hs and|or|xor? u16|u32|u64", set_predicate),
    of_floats!("setp", "ftz? f32|f16|f16x2", set_predicate),
    of_floats!("setp", "f64|bf16|bf16x2", set_predicate),
    family("set eq|ne and|or|xor? u32|s32|f32 b16|b32|b64", set),
    family("set eq|ne|lt|le|gt|ge and|or|xor? u32|s32|f32 u16|u32|u64|s16|s32|s64", set),
    family("set lo|ls|hi|hs and|or|xor? u32|s32|f32 u16|u32|u64", set),
    of_floats!("set", "ftz? u32|s32|f32 f32", set),
    of_floats!("set", "u32|s32|f32 f64", set),
    of_floats!("set", "ftz? f16|u16|s16|u32|s32 f16", set),
    of_floats!("set", "ftz? f16x2|u32|s32 f16x2", set),
    of_floats!("set", "u16|s16|u32|s32 bf16", set),
    of_floats!("set", "bf16x2|u32|s32 bf16x2", set),
    of_floats!("set", "f16|bf16 f32", set),
    family("selp b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64", select),
    family("slct b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64 s32", select_by_sign),
    family("slct ftz? b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64 f32", select_by_sign),
    family("testp finite|infinite|number|notanumber|normal|subnormal f32|f64", classify),
];

// A relation is the set of the outcomes in which it holds.
const UNORDERED: u64 = 1;
const LESS: u64 = 2;
const EQUAL: u64 = 4;
const GREATER: u64 = 8;

const RELATIONS: &[(&str, u64)] = &[
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
    ("lo", LESS),
    ("ls", LESS | EQUAL),
    ("hi", GREATER),
    ("hs", GREATER | EQUAL),
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

fn holds<T: PartialOrd>(relation: u64, a: T, b: T) -> u64 {
    let outcome = u32::from(a < b) + 2 * u32::from(a == b) + 3 * u32::from(a > b);
    relation >> outcome & 1
}

/// Compares two values, or the low halves of two pairs.
fn comparison(opcode: &Opcode, ty: Type) -> Narrow {
    let relation = opcode.choice(RELATIONS).expect("each pattern has a relation");
    let (width, format, limits) = (ty.width(), Format::of(ty), Limits::of(opcode));
    if !ty.is_float() {
        Box::new(move |a, b, _| holds(relation, width.rank(a), width.rank(b)))
    } else if ty == F32 && !limits.flush {
        Box::new(move |a, b, _| holds(relation, single(a), single(b)))
    } else {
        let value = move |bits| format.value(limits.source(format, bits));
        Box::new(move |a, b, _| holds(relation, value(a), value(b)))
    }
}

/// How the outcome is combined with a third operand, if there is one.
#[derive(Clone, Copy)]
struct Combination(Option<[u64; 3]>);

impl Combination {
    fn of(opcode: &Opcode) -> Self {
        // The result when none, one and both of them are true.
        Self(opcode.choice(&[("and", [0, 0, 1]), ("or", [0, 1, 1]), ("xor", [0, 1, 0])]))
    }

    fn sources(self, ty: Type) -> Vec<Type> {
        if self.0.is_some() { vec![ty, ty, Pred] } else { vec![ty, ty] }
    }

    fn apply(self, outcome: u64, other: u64) -> u64 {
        self.0.map_or(outcome, |results| results[(outcome + (other & 1)) as usize])
    }
}

fn set_predicate(opcode: &Opcode) -> Operation {
    let ty = opcode.types[0];
    let (compare, with) = (comparison(opcode, ty), Combination::of(opcode));
    let sources = with.sources(ty);
    if ty.is_pair() || opcode.result_count == 2 && !matches!(ty, F16 | BF16) {
        Operation::wide(&[Pred; 2], &sources, move |[a, b, c, ..]| {
            let first = compare(a, b, 0);
            let second = if ty.is_pair() { compare(a >> 16, b >> 16, 0) } else { first ^ 1 };
            [with.apply(first, c), with.apply(second, c)]
        })
    } else if with.0.is_some() {
        Operation::new(Pred, &sources, move |a, b, c| with.apply(compare(a, b, 0), c))
    } else {
        Operation::boxed(Pred, &sources, compare)
    }
}

fn set(opcode: &Opcode) -> Operation {
    let (result, ty) = (opcode.types[0], opcode.types[1]);
    let (compare, with, width) = (comparison(opcode, ty), Combination::of(opcode), result.width());
    let truth = if result.is_float() { Format::of(result).one() } else { u64::MAX };
    Operation::new(result, &with.sources(ty), move |a, b, c| {
        let one = |a, b| truth * with.apply(compare(a, b, 0), c);
        width.wrap(if ty.is_pair() {
            one(a, b) & 0xFFFF | one(a >> 16, b >> 16) << 16
        } else {
            one(a, b)
        })
    })
}

fn select(opcode: &Opcode) -> Operation {
    let ty = opcode.types[0];
    let width = ty.width();
    Operation::new(ty, &[ty, ty, Pred], move |a, b, c| width.wrap(if c & 1 == 1 { a } else { b }))
}

fn select_by_sign(opcode: &Opcode) -> Operation {
    let (ty, by, limits) = (opcode.types[0], opcode.types[1], Limits::of(opcode));
    Operation::new(ty, &[ty, ty, by], move |a, b, c| {
        let first = if by == S32 { c as i32 >= 0 } else { single(limits.source(SINGLE, c)) >= 0.0 };
        ty.width().wrap(if first { a } else { b })
    })
}

fn classify(opcode: &Opcode) -> Operation {
    let ty = opcode.types[0];
    let format = Format::of(ty);
    let (normal, infinity) = (format.smallest_normal(), format.infinity());
    let (least, most) = opcode
        .choice(&[
            ("finite", (0, infinity - 1)),
            ("infinite", (infinity, infinity)),
            ("number", (0, infinity)),
            ("notanumber", (infinity + 1, u64::MAX)),
            ("normal", (normal, infinity - 1)),
        ])
        .unwrap_or((1, normal - 1));
    let zero_counts = opcode.has("normal");
    Operation::new(Pred, &[ty], move |a, _, _| {
        let size = format.size(a);
        u64::from((least..=most).contains(&size) || zero_counts && size == 0)
    })
}
