//! From one stored element to an `f32`.

use anyhow::{Result, bail, ensure};
use npyz::{Endianness, TypeChar, TypeStr};

#[derive(Clone, Copy)]
enum Kind {
    Bool,
    Signed,
    Unsigned,
    Half,
    Single,
    Double,
}

/// How a file stores each number.
pub struct Number {
    kind: Kind,
    /// In bytes.
    pub width: usize,
    is_big_endian: bool,
}

impl Number {
    /// Fails for a type that does not hold one real number.
    pub fn new(type_str: &TypeStr) -> Result<Self> {
        let kind = match (type_str.type_char(), type_str.size_field()) {
            (TypeChar::Bool, 1) => Kind::Bool,
            (TypeChar::Int, 1 | 2 | 4 | 8) => Kind::Signed,
            (TypeChar::Uint, 1 | 2 | 4 | 8) => Kind::Unsigned,
            (TypeChar::Float, 2) => Kind::Half,
            (TypeChar::Float, 4) => Kind::Single,
            (TypeChar::Float, 8) => Kind::Double,
            (TypeChar::Complex, _) => {
                bail!("it holds complex numbers; save `array.real` or `abs(array)` in its place")
            }
            (other, _) => {
                let what = match other {
                    TypeChar::Float => "long doubles, which differ between machines",
                    TypeChar::Object => "Python objects",
                    TypeChar::ByteStr | TypeChar::UnicodeStr => "text",
                    TypeChar::DateTime | TypeChar::TimeDelta => "dates or durations",
                    _ => "raw bytes",
                };
                bail!("it holds {what} (`{type_str}`); save `array.astype('float32')` in its place")
            }
        };
        let is_big_endian = type_str.endianness() == Endianness::Big;
        Ok(Self { kind, width: type_str.size_field() as usize, is_big_endian })
    }

    /// The nearest `f32` to the number in `bytes`, if that is finite.
    pub fn to_f32(&self, bytes: &[u8]) -> Result<f32> {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        };
        let exact = match self.kind {
            Kind::Bool => return Ok(f32::from(bits != 0)),
            Kind::Unsigned => return Ok(bits as f32),
            Kind::Signed => {
                // Shifting back down copies the sign into the unused bits.
                let unused = 64 - 8 * self.width;
                return Ok(((bits << unused).cast_signed() >> unused) as f32);
            }
            Kind::Half => half_to_f64(bits as u16),
            Kind::Single => f32::from_bits(bits as u32).into(),
            Kind::Double => f64::from_bits(bits),
        };
        ensure!(
            exact.is_finite(),
            "it is {exact}, and only finite numbers can be checked; `numpy.nan_to_num` replaces the others"
        );
        let rounded = exact as f32;
        ensure!(
            rounded.is_finite(),
            "it is {exact:e}, and f32 ends at ±{:.1e}; scale the data down",
            f32::MAX
        );
        Ok(rounded)
    }
}

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
fn half_to_f64(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 0x1F, f64::from(bits & 0x3FF) / 1024.0);
    let magnitude = match exponent {
        0 => fraction / f64::from(1 << 14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 15),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
