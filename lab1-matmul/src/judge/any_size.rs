//! A product of any size, with its host code.

use common::cpp::{Source, call, output};
use common::matmul::{self, Matmul, OnHost};
use common::{Judge, Target};
use warplab::emulator::Report;

use super::targets::{BUSY_LANES, ONE_STORE, outputs, untiled};

pub fn judge(matmul: OnHost) -> Judge {
    Judge::new(Matmul::on_host(matmul).with_sizes(untiled)).with_goal([
        BUSY_LANES,
        ONE_STORE,
        ONE_THREAD_EACH,
        ONE_COPY_EACH,
    ])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b, m, n, k| output(m * n, |c| call!(matmul(a, b, c, m, n, k))))
}

const ONE_THREAD_EACH: Target = Target::at_least(
    "threads per element of C",
    1.0,
    |report, size| report.counters.threads as f64 / outputs(size),
    "launch a thread for each element of C, so that a large GPU has enough to do",
);

const ONE_COPY_EACH: Target = Target::at_most(
    "bytes copied per byte of A, B and C",
    1.0,
    |Report { counters, .. }, size| {
        let cost = matmul::cost(size);
        (counters.bytes_to_device + counters.bytes_to_host) as f64
            / (cost.input_bytes + cost.output_bytes)
    },
    "copy A and B in once and C out once; `DeviceBuffer::zeroed` makes room for C without a copy",
);
