//! Flawed answers to the exercises about the host.

use warplab::prelude::*;

use super::super::advanced::{
    bad_pointer, crossover, stopwatch, too_many_threads, wrong_size_copy,
};
use super::super::basic::device_query;
use super::{Flawed, failed, slow};
use crate::tasks::bad_pointer::{Aftermath, BadPointer};
use crate::tasks::crossover::{Crossover, DeviceVectors};
use crate::tasks::device_query::{DeviceQuery, Properties};
use crate::tasks::stopwatch::Stopwatch;
use crate::tasks::too_many_threads::TooManyThreads;
use crate::tasks::wrong_size_copy::WrongSizeCopy;

type Work<'a> = &'a mut dyn FnMut() -> Result<()>;

pub fn answers() -> Vec<Flawed> {
    let uploading = |upload| WrongSizeCopy { overflow: wrong_size_copy::overflow, upload };
    let deciding = |can_go_on| BadPointer { provoke: bad_pointer::provoke, can_go_on };
    let transferring = |with_transfers| Crossover {
        on_cpu: crossover::on_cpu,
        on_gpu: crossover::on_gpu,
        with_transfers,
        median_time: stopwatch::median_time,
    };
    vec![
        failed(
            "device-query::one_sm",
            DeviceQuery(|device| {
                Ok(Properties { resident_warps: 64, ..device_query::query(device)? })
            }),
            "`resident_warps` is 64",
        ),
        failed(
            "too-many-threads::hides_the_error",
            TooManyThreads(|values| too_many_threads::double(values).map(|_| None)),
            "refuses a block of 1025",
        ),
        failed(
            "too-many-threads::makes_one_up",
            TooManyThreads(|values| {
                Ok(too_many_threads::double(values)?.map(|_| Error::msg("too many")))
            }),
            "returned: too many",
        ),
        failed(
            "wrong-size-copy::never_asks_the_driver",
            WrongSizeCopy {
                overflow: |to, from| wrong_size_copy::upload(to, from),
                upload: wrong_size_copy::upload,
            },
            "the driver's refusal",
        ),
        failed(
            "wrong-size-copy::panics",
            uploading(|to, from| Ok(to.copy_from(from)?)),
            "panicked",
        ),
        failed(
            "wrong-size-copy::vague",
            uploading(|to, from| {
                wrong_size_copy::upload(to, from).map_err(|_| Error::msg("wrong size"))
            }),
            "without both lengths",
        ),
        failed(
            "bad-pointer::no_fault",
            BadPointer {
                provoke: || Aftermath {
                    launch: Ok(()),
                    wait: Err(Error::msg("fault")),
                    allocation: Ok(()),
                },
                can_go_on: bad_pointer::can_go_on,
            },
            "does not hold a kernel's fault",
        ),
        failed("bad-pointer::always_goes_on", deciding(|| true), "true after a kernel's fault"),
        failed("bad-pointer::always_gives_up", deciding(|| false), "gives up"),
        failed("stopwatch::cold", Stopwatch(|_, clock, work| once(clock, work)), "warm-up"),
        failed("stopwatch::does_not_wait", Stopwatch(without_waiting), "still pending"),
        failed("stopwatch::mean", Stopwatch(mean), "not the median"),
        failed(
            "crossover::stale_inputs",
            transferring(|_, _, c, device| {
                crossover::on_gpu(device).and_then(|()| Ok(device.c.copy_to(c)?))
            }),
            "after `with_transfers`",
        ),
        slow("crossover::allocates", transferring(with_own_buffers), "device memory"),
        slow("crossover::uploads_c", transferring(uploading_c), "copied"),
    ]
}

fn once(clock: &dyn Fn() -> f64, work: Work<'_>) -> Result<f64> {
    let start = clock();
    work()?;
    synchronize()?;
    Ok(clock() - start)
}

fn without_waiting(runs: usize, clock: &dyn Fn() -> f64, work: Work<'_>) -> Result<f64> {
    once(clock, work)?;
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = clock();
        work()?;
        times.push(clock() - start);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}

fn mean(runs: usize, clock: &dyn Fn() -> f64, work: Work<'_>) -> Result<f64> {
    once(clock, work)?;
    Ok((0..runs).map(|_| once(clock, work)).sum::<Result<f64>>()? / runs as f64)
}

fn with_own_buffers(a: &[f32], b: &[f32], c: &mut [f32], _: &mut DeviceVectors) -> Result<()> {
    let buffer = || DeviceBuffer::zeroed(a.len());
    crossover::with_transfers(
        a,
        b,
        c,
        &mut DeviceVectors { a: buffer()?, b: buffer()?, c: buffer()? },
    )
}

fn uploading_c(a: &[f32], b: &[f32], c: &mut [f32], device: &mut DeviceVectors) -> Result<()> {
    device.c.copy_from(c)?;
    crossover::with_transfers(a, b, c, device)
}
