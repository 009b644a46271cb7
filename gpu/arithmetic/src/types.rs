//! The types that PTX opcodes name.

/// A type of PTX. Those that end in `x2` are two values in one register, the first in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Pred,
    B8,
    B16,
    B32,
    B64,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    U16x2,
    S16x2,
    E4M3x2,
    E5M2x2,
    F16,
    F16x2,
    BF16,
    BF16x2,
    TF32,
    F32,
    F64,
}

use Type::*;

impl Type {
    /// The type that PTX writes so, without the dot.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Pred,
            "b8" => B8,
            "b16" => B16,
            "b32" => B32,
            "b64" => B64,
            "u8" => U8,
            "u16" => U16,
            "u32" => U32,
            "u64" => U64,
            "s8" => S8,
            "s16" => S16,
            "s32" => S32,
            "s64" => S64,
            "u16x2" => U16x2,
            "s16x2" => S16x2,
            "e4m3x2" => E4M3x2,
            "e5m2x2" => E5M2x2,
            "f16" => F16,
            "f16x2" => F16x2,
            "bf16" => BF16,
            "bf16x2" => BF16x2,
            "tf32" => TF32,
            "f32" => F32,
            "f64" => F64,
            _ => return None,
        })
    }

    /// The size. A predicate counts as one byte.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Pred | B8 | U8 | S8 => 1,
            B16 | U16 | S16 | F16 | BF16 | E4M3x2 | E5M2x2 => 2,
            B32 | U32 | S32 | U16x2 | S16x2 | F16x2 | BF16x2 | TF32 | F32 => 4,
            B64 | U64 | S64 | F64 => 8,
        }
    }

    /// Whether this is a single signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, S8 | S16 | S32 | S64)
    }

    /// Whether this is a floating-point number, or a pair of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, E4M3x2 | E5M2x2 | F16 | F16x2 | BF16 | BF16x2 | TF32 | F32 | F64)
    }

    pub(crate) const fn is_pair(self) -> bool {
        matches!(self, U16x2 | S16x2 | E4M3x2 | E5M2x2 | F16x2 | BF16x2)
    }

    pub(crate) const fn bits(self) -> u32 {
        if matches!(self, Pred) { 1 } else { 8 * self.bytes() as u32 }
    }

    pub(crate) const fn width(self) -> Width {
        Width::new(self.bits(), self.is_signed())
    }
}

/// The size and sign of an integer, as masks, so that one closure serves all types without a branch.
#[derive(Clone, Copy)]
pub(crate) struct Width {
    pub mask: u64,
    /// The sign bit, or 0 for an unsigned integer.
    pub sign: u64,
}

impl Width {
    /// `bits` is from 1 to 64.
    pub const fn new(bits: u32, signed: bool) -> Self {
        Self { mask: u64::MAX >> (64 - bits), sign: (signed as u64) << (bits - 1) }
    }

    /// Drops what lies above the width, and extends the rest to 64 bits.
    pub fn wrap(self, value: u64) -> u64 {
        self.rank(value).wrapping_sub(self.sign)
    }

    /// How many values are less than this one.
    pub fn rank(self, value: u64) -> u64 {
        (value & self.mask) ^ self.sign
    }

    pub fn value(self, register: u64) -> i128 {
        i128::from(self.rank(register)) - i128::from(self.sign)
    }

    /// The nearest value that fits.
    pub fn saturate(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign), i128::from(self.mask - self.sign)) as u64
    }
}
