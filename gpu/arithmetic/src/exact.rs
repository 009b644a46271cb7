//! Sums, products, quotients and roots that are not rounded yet. Rust itself only rounds to nearest.

/// The number ±`digits` · 2^`exponent`.
///
/// Where a result needs more digits, the lowest one is set. That lies far below the last place of an
/// `f64`, so every rounding of this number is that of the true result.
#[derive(Clone, Copy)]
pub struct Exact {
    pub negative: bool,
    pub digits: u128,
    pub exponent: i32,
}

impl Exact {
    /// `value` is finite.
    pub fn of(value: f64) -> Self {
        let bits = value.to_bits();
        let field = (bits >> 52 & 0x7FF) as i32;
        let digits = bits & ((1 << 52) - 1) | u64::from(field != 0) << 52;
        Self {
            negative: value.is_sign_negative(),
            digits: digits.into(),
            exponent: field.max(1) - 1075,
        }
    }

    pub fn of_integer(value: i128) -> Self {
        Self { negative: value < 0, digits: value.unsigned_abs(), exponent: 0 }
    }

    /// The same number, which is not zero, with its highest digit moved up to `bit`.
    fn raised_to(self, bit: u32) -> Self {
        let by = bit - self.digits.ilog2();
        Self { digits: self.digits << by, exponent: self.exponent - by as i32, ..self }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            digits: self.digits * other.digits,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Opposite numbers add up to −0 only when the sum will be rounded `downwards`.
    pub fn plus(self, other: Self, downwards: bool) -> Self {
        let sum = match (self.digits, other.digits) {
            (0, _) => other,
            (_, 0) => self,
            _ => {
                let (a, b) = (self.raised_to(125), other.raised_to(125));
                let (large, small) =
                    if (a.exponent, a.digits) < (b.exponent, b.digits) { (b, a) } else { (a, b) };
                let by = large.exponent.abs_diff(small.exponent).min(127);
                let lined_up = small.digits >> by | u128::from(small.digits.trailing_zeros() < by);
                let same_sign = a.negative == b.negative;
                let digits =
                    if same_sign { large.digits + lined_up } else { large.digits - lined_up };
                Self { digits, ..large }
            }
        };
        let cancelled = sum.digits == 0 && self.negative != other.negative;
        Self { negative: if cancelled { downwards } else { sum.negative }, ..sum }
    }

    /// Neither number is zero.
    pub fn over(self, other: Self) -> Self {
        let (a, b) = (self.raised_to(127), other.raised_to(63));
        Self {
            negative: a.negative != b.negative,
            digits: (a.digits / b.digits) | u128::from(a.digits % b.digits != 0),
            exponent: a.exponent - b.exponent,
        }
    }

    /// The number is positive.
    pub fn root(self) -> Self {
        let high = self.raised_to(126);
        let even = if high.exponent % 2 == 0 { high } else { self.raised_to(127) };
        let root = even.digits.isqrt();
        let digits = root | u128::from(root * root != even.digits);
        Self { negative: false, digits, exponent: even.exponent / 2 }
    }
}
