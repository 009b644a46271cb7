//! Which sizes a card gets through soon enough. A starter may take a thousand times as long as a solution, and Windows
//! resets a card whose kernel runs for 2 s.

use lab_task::{Cost, Size, Task};
use warplab::DeviceInfo;
use warplab::estimate::Card;

/// How many times as long as on an H100, for which the timed sizes were chosen, a timed run may take.
const MOST_SLOWDOWN: f64 = 2.0;
/// Work that could be done in so few seconds is never made smaller.
const NEGLIGIBLE: f64 = 1e-5;

/// What a card can do in a second.
#[derive(Clone, Copy)]
pub struct Pace {
    flops: f64,
    bytes: f64,
}

impl Pace {
    /// How long one run of a benchmark may take, unless the user has chosen its size.
    pub const LONGEST_MILLISECONDS: f64 = 1500.0;

    /// At its peaks.
    pub fn of(gpu: &DeviceInfo) -> Self {
        Self { flops: gpu.peak_flops(), bytes: gpu.peak_bandwidth() }
    }

    fn of_card(card: &Card) -> Self {
        Self { flops: card.peak_flops(), bytes: card.peak_bandwidth() }
    }

    /// The size at which the card is timed in place of `full`: the first of the `possible` ones that is quick enough, or
    /// else the last. It does not depend on the code, so that all times on one card can be compared.
    pub fn timed_size(
        self,
        task: &dyn Task,
        full: &Size,
        possible: impl Iterator<Item = Size>,
    ) -> Option<Size> {
        let on_h100 = Self::of_card(&Card::H100).seconds(&task.cost(full));
        let mut last = None;
        for size in possible {
            if self.seconds(&task.cost(&size)) <= NEGLIGIBLE.max(MOST_SLOWDOWN * on_h100) {
                return Some(size);
            }
            last = Some(size);
        }
        last
    }

    /// The milliseconds that `next` would take, if those are too many, for code that took `milliseconds` for `last`.
    pub fn milliseconds_if_too_long(
        self,
        next: &Cost,
        last: &Cost,
        milliseconds: f64,
    ) -> Option<f64> {
        let expected = milliseconds * self.seconds(next) / self.seconds(last);
        (expected > Self::LONGEST_MILLISECONDS).then_some(expected)
    }

    fn seconds(self, cost: &Cost) -> f64 {
        let limits = [cost.flops / self.flops, (cost.input_bytes + cost.output_bytes) / self.bytes];
        // Some drivers do not tell a clock, and then nothing is known of that limit.
        limits.into_iter().filter(|seconds| seconds.is_finite()).fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(side: f64) -> Cost {
        let bytes = 4.0 * side * side;
        Cost {
            input_bytes: 2.0 * bytes,
            output_bytes: bytes,
            flops: 2.0 * side.powi(3),
            ..Cost::default()
        }
    }

    #[test]
    fn a_benchmark_stops_before_a_run_that_would_take_too_long() {
        let after = |milliseconds| {
            Pace::of_card(&Card::T4).milliseconds_if_too_long(
                &product(8192.0),
                &product(4096.0),
                milliseconds,
            )
        };
        assert_eq!([after(100.0), after(300.0)], [None, Some(2400.0)]);
    }
}
