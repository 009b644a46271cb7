//! Judges a launch that must be refused, and the recovery from it.

use common::compare::{Mismatch, Output};
use common::cpp::{Source, Status, call};
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use warplab::emulator::limits::MAX_THREADS_PER_BLOCK;
use warplab::emulator::{ErrorCode, Finding, Kind};
use warplab::prelude::*;

use super::packing::{pack, unpack};
use super::reply::Reply;
use super::sizes::{cost_per_element, untimed_sizes};

pub fn judge(double: fn(&mut DeviceSlice<f32>) -> Result<Option<Error>>) -> Judge {
    Judge::new(TooManyThreads(double))
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|values| {
        let (len, mut refusal) = (values.len(), Status::SUCCESS);
        call!(double_values(values, len, refusal = &mut refusal))?;
        Ok(refusal.into_result("cudaLaunchKernel").err())
    })
}

pub struct TooManyThreads(pub fn(&mut DeviceSlice<f32>) -> Result<Option<Error>>);

impl Task for TooManyThreads {
    fn sizes(&self) -> Sizes {
        untimed_sizes("N", 1..=1 << 20, &[1, 1023, 1024, 1025, 2048, 5000])
    }

    fn provokes_an_error(&self) -> bool {
        true
    }

    fn cost(&self, size: &Size) -> Cost {
        cost_per_element(size, 4.0, 4.0, 1.0)
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn expects(&self, finding: &Finding) -> bool {
        finding.kind == Kind::InvalidLaunch
    }

    fn is_about_printing(&self) -> bool {
        true
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let mut values = DeviceBuffer::from_slice(&case.floats(0, case.size[0]))?;
        let first_try = Reply::noted("the first try", self.0(&mut values)?);
        // JSON has no NaN, and a wrong answer may.
        let bits: Vec<_> = values.as_host_vec()?.into_iter().map(f32::to_bits).collect();
        pack(&(first_try, bits))
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let ([len], (first_try, bits)): (_, (Reply, Vec<u32>)) =
            (case.size.extents(), unpack(answer)?);
        let (is_as_expected, verdict) = if len <= MAX_THREADS_PER_BLOCK {
            (first_try.is_success(), "accepts")
        } else {
            (is_refusal(&first_try), "refuses")
        };
        if !is_as_expected {
            let message = format!(
                "the driver {verdict} a block of {len} threads, but `double` returned: {first_try}"
            );
            let help =
                "try the one block whatever its size, and return the error that the launch gave";
            return Ok(Some(Mismatch::new(message).with_help(help)));
        }
        let values: Vec<_> = bits.into_iter().map(f32::from_bits).collect();
        let doubled = |index| (2.0 * f64::from(case.float(0, index)), 0.0);
        Ok(Output::vector("values", len).close_to(&values, doubled))
    }
}

fn is_refusal(reply: &Reply) -> bool {
    /// `cudaErrorInvalidConfiguration`, which is the runtime's answer before CUDA 13.
    const INVALID_CONFIGURATION: u32 = 9;
    reply.is("cuLaunchKernel", ErrorCode::InvalidValue)
        || matches!(reply, Reply::Driver { code: INVALID_CONFIGURATION, .. })
}
