//! The true sum, minimum and maximum, in `f64` on the CPU.

use super::Source;

/// All that the judge needs to know of an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truth {
    /// The sum of the values above 0.
    pub positive: f64,
    /// The sum of the values below 0.
    pub negative: f64,
    /// The least value, or +∞ if there is none.
    pub min: f32,
    /// The greatest value, or −∞ if there is none.
    pub max: f32,
}

impl Truth {
    const OF_NOTHING: Self =
        Self { positive: 0.0, negative: 0.0, min: f32::INFINITY, max: f32::NEG_INFINITY };

    /// Reads all of `source`, a piece at a time.
    pub fn of(source: &Source) -> Self {
        let of_piece = |piece: &[f32]| {
            piece.iter().map(|&value| Self::of_one(value)).fold(Self::OF_NOTHING, Self::merge)
        };
        source.summarize(of_piece, Self::merge)
    }

    /// The sum.
    pub fn sum(&self) -> f64 {
        self.positive + self.negative
    }

    /// The sum of the magnitudes, which rounding errors grow with.
    pub fn magnitude(&self) -> f64 {
        self.positive - self.negative
    }

    fn of_one(value: f32) -> Self {
        let (positive, negative) = (value.max(0.0).into(), value.min(0.0).into());
        Self { positive, negative, min: value, max: value }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            positive: self.positive + other.positive,
            negative: self.negative + other.negative,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_worked_by_hand() {
        let truth = Truth::of(&vec![3.0, -1.5, 0.25, -4.0].into());
        assert_eq!((truth.sum(), truth.magnitude()), (-2.25, 8.75));
        assert_eq!((truth.min, truth.max), (-4.0, 3.0));
    }

    #[test]
    fn every_piece_of_a_long_input_counts_once() {
        let truth = Truth::of(&(1..=200_001).map(|n| n as f32).collect::<Vec<_>>().into());
        assert_eq!((truth.sum(), truth.max), (200_001.0 * 100_001.0, 200_001.0));
    }
}
