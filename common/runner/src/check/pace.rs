//! Which sizes a card gets through soon enough. A starter may take a thousand times as long as a solution, and Windows
//! resets a card whose kernel runs for 2 s.

use lab_task::Cost;
use warplab::DeviceInfo;

/// The timed sizes were chosen on an H100. These are its operations and its bytes in a second.
const H100: Pace = Pace { flops: 66.9e12, bytes: 3352e9 };
/// How many times as long as on an H100 a timed run may take.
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

    /// Whether the card may be timed at a size that costs `smaller`, in place of one that costs `full`. It does not depend
    /// on the code, so that all times on one card can be compared.
    pub fn is_quick_enough(self, smaller: &Cost, full: &Cost) -> bool {
        self.seconds(smaller) <= NEGLIGIBLE.max(MOST_SLOWDOWN * H100.seconds(full))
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

    const T4: Pace = Pace { flops: 8.1e12, bytes: 320e9 };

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
    fn a_slow_card_is_timed_at_a_smaller_size() {
        let timed = |pace: Pace| {
            [2048.0, 1024.0, 512.0]
                .into_iter()
                .find(|&side| pace.is_quick_enough(&product(side), &product(2048.0)))
        };
        let laptop = Pace { flops: 1.8e12, bytes: 96e9 };
        let unknown = Pace { flops: 0.0, bytes: 0.0 };
        assert_eq!(
            [H100, T4, laptop, unknown].map(timed),
            [2048.0, 1024.0, 512.0, 2048.0].map(Some)
        );
    }

    #[test]
    fn a_tiny_size_stays_on_any_card() {
        assert!(T4.is_quick_enough(&product(32.0), &product(32.0)));
    }

    #[test]
    fn a_benchmark_stops_before_a_run_that_would_take_too_long() {
        let after = |milliseconds| {
            T4.milliseconds_if_too_long(&product(8192.0), &product(4096.0), milliseconds)
        };
        assert_eq!([after(100.0), after(300.0)], [None, Some(2400.0)]);
    }
}
