//! Judges a stopwatch without timing anything.
//!
//! Its clock is a number in unified memory that only kernels advance, each by a known amount. The
//! emulator runs a kernel as late as it may, so a stopwatch that does not wait sees no time pass.

use common::cpp::{Source, Status, call, callback};
use std::cell::RefCell;

use common::compare::Mismatch;
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use warplab::prelude::*;

use super::packing::{pack, unpack};
use super::sizes::untimed_sizes;

/// `fn(runs, clock, work) -> time`.
pub type MedianTime = fn(usize, &dyn Fn() -> f64, &mut dyn FnMut() -> Result<()>) -> Result<f64>;

pub fn judge(median_time: MedianTime) -> Judge {
    Judge::new(Stopwatch(median_time))
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(median_time_in_cpp)
}

pub fn median_time_in_cpp(
    runs: usize,
    clock: &dyn Fn() -> f64,
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<f64> {
    let (work, mut median) = (RefCell::new(work), f64::NAN);
    let clock = callback!("double (*clock)()", () -> f64 { clock() });
    let work = callback!("cudaError_t (*work)()", () -> Status { Status::of(work.borrow_mut()()) });
    call!(median_time(runs, clock = &clock, work = &work, median = &mut median)).map(|()| median)
}

pub struct Stopwatch(pub MedianTime);

#[kernel]
fn advance(mut clock: Global<u64>, ticks: u64) {
    clock[0] += ticks;
}

/// How long the work takes on this call: the first is cold, and every fourth is disturbed.
fn ticks(case: &Case, call: usize) -> u64 {
    let usual = 1000 + case.bits(0, call) % 1000;
    match call {
        0 => 1000 * usual,
        _ if call.is_multiple_of(4) => 50 * usual,
        _ => usual,
    }
}

impl Task for Stopwatch {
    fn sizes(&self) -> Sizes {
        untimed_sizes("runs", 1..=1000, &[1, 2, 3, 4, 5, 21])
    }

    fn cost(&self, _: &Size) -> Cost {
        Cost::default()
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let (clock, mut calls) = (RefCell::new(UnifiedBuffer::new(&0u64, 1)?), 0);
        let mut work = || {
            calls += 1;
            advance(Launch::new(1, 1), &mut *clock.borrow_mut(), ticks(case, calls - 1))
        };
        let time = self.0(case.size[0], &|| clock.borrow()[0] as f64, &mut work)?;
        pack(&(time.to_bits(), calls))
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let ([runs], (bits, calls)): (_, (u64, usize)) = (case.size.extents(), unpack(answer)?);
        if calls <= runs {
            let message = format!(
                "`work` was called {calls} time(s), which is too few for a warm-up and {runs} run(s)"
            );
            return Ok(Some(
                Mismatch::new(message).with_help("call it once before the timed runs"),
            ));
        }
        let durations: Vec<_> = (calls - runs..calls).map(|call| ticks(case, call)).collect();
        let mut sorted = durations.clone();
        sorted.sort_unstable();
        // Of an even number, either middle one will do, or anything between them.
        let median = sorted[(runs - 1) / 2] as f64..=sorted[runs / 2] as f64;
        let time = f64::from_bits(bits);
        Ok((!median.contains(&time)).then(|| {
            Mismatch::new(format!("the result is {time}, which is not the median of {durations:?}"))
                .with_help("time each run on its own, sort the times, and take the middle one")
        }))
    }
}
