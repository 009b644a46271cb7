//! The arithmetic of tensor cores.

/// The bits that a tensor core keeps of each term, below the leading bit of the largest.
const KEPT_BITS: i32 = 25;
/// 2⁻²⁴, the step between the smallest `f16`s.
const F16_STEP: f32 = 1.0 / (1 << 24) as f32;
/// What `f32` has more than `f16` or TF32: bits of the mantissa.
const EXTRA_BITS: u32 = 13;
/// The difference between the biases of their exponents.
const REBIAS: u32 = (127 - 15) << 23;

/// The bits of the nearest `f16`. A tie goes to the even one.
#[inline]
pub fn to_f16(value: f32) -> u16 {
    let (sign, size) = ((value.to_bits() >> 16) as u16 & 0x8000, value.abs());
    if value.is_nan() {
        0x7FFF
    } else if size >= 65_520.0 {
        sign | 0x7C00
    } else if size < 1024.0 * F16_STEP {
        sign | (size / F16_STEP).round_ties_even() as u16
    } else {
        let bits = size.to_bits() - REBIAS;
        let almost_half = (1 << (EXTRA_BITS - 1)) - 1;
        sign | ((bits + almost_half + (bits >> EXTRA_BITS & 1)) >> EXTRA_BITS) as u16
    }
}

/// The value of the `f16` with these bits.
#[inline]
pub fn from_f16(bits: u16) -> f32 {
    let size = match bits & 0x7FFF {
        steps @ ..0x400 => f32::from(steps) * F16_STEP,
        normal @ ..0x7C00 => f32::from_bits((u32::from(normal) << EXTRA_BITS) + REBIAS),
        0x7C00 => f32::INFINITY,
        _ => f32::NAN,
    };
    f32::from_bits(size.to_bits() | u32::from(bits & 0x8000) << 16)
}

/// The nearest TF32. A tie goes away from zero.
#[inline]
pub fn to_tf32(value: f32) -> f32 {
    if value.is_nan() {
        return f32::NAN;
    }
    f32::from_bits((value.to_bits() + (1 << (EXTRA_BITS - 1))) >> EXTRA_BITS << EXTRA_BITS)
}

/// `sum + Σ a[i]·b[i]`, as a tensor core adds it up: the exact products are lined up under the largest
/// term and cut off, and so is their total. Nothing is rounded to nearest.
#[inline]
pub fn add_products<const K: usize>(sum: f32, a: &[f32; K], b: &[f32; K]) -> f32 {
    let products: [f64; K] = std::array::from_fn(|i| f64::from(a[i]) * f64::from(b[i]));
    let terms = || products.iter().copied().chain([f64::from(sum)]);
    // Sizes order as their bits do, with infinity and NaN on top.
    let largest = terms().map(|term| term.abs().to_bits()).max().unwrap_or(0);
    if largest == 0 || !f64::from_bits(largest).is_finite() {
        return terms().sum::<f64>() as f32;
    }
    let exponent = (largest >> 52) as i32 - 1023;
    let power_of_two = |power: i32| f64::from_bits(((power + 1023) as u64) << 52);
    let to_units = power_of_two(KEPT_BITS - exponent);
    let units: i64 = terms().map(|term| (term * to_units) as i64).sum();
    let total = units as f64 * power_of_two(exponent - KEPT_BITS);
    let dropped = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    f64::from_bits(total.to_bits() >> dropped << dropped) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_f16_survives_the_way_there_and_back() {
        for bits in (0..=u16::MAX).filter(|bits| bits & 0x7FFF <= 0x7C00) {
            assert_eq!(to_f16(from_f16(bits)), bits);
        }
    }

    #[test]
    fn sums_are_cut_off_towards_zero() {
        let nearly_a_step = 0.75 * f32::EPSILON;
        assert_eq!(add_products(1.0, &[nearly_a_step], &[1.0]), 1.0);
        assert_eq!(add_products(-1.0, &[nearly_a_step], &[-1.0]), -1.0);
        assert_eq!(add_products(1.0, &[nearly_a_step; 2], &[1.0; 2]), 1.0 + f32::EPSILON);
    }
}
