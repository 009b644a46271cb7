//! How each level is judged: its sizes and its goal.

#![allow(dead_code, reason = "a build uses only the levels that its features name")]

use common::matmul::gemm::{self, Gemm};
use common::matmul::{self, Matmul, OnHost, multiply_adds};
use common::{Exercise, Size, Sizes, Target};
use warplab::emulator::Report;

pub fn basic(name: &'static str, code: OnHost) -> Exercise {
    Exercise::new(name, Matmul::on_host(code).with_sizes(untiled).multiples_of(16))
        .with_goal([BUSY_LANES, ONE_STORE].into())
}

pub fn intermediate(name: &'static str, code: OnHost) -> Exercise {
    Exercise::new(name, Matmul::on_host(code).with_sizes(untiled))
        .with_goal([BUSY_LANES, ONE_STORE, ONE_THREAD_EACH, ONE_COPY_EACH].into())
}

pub fn advanced(name: &'static str, code: gemm::Code) -> Exercise {
    Exercise::new(name, Gemm::new(code).with_sizes(untiled))
        .with_goal([COALESCED, STAYS_ON_DEVICE].into())
}

/// Kernels without tiles are slow, in the emulator and on a GPU, so they get smaller sizes.
fn untiled(sizes: &mut Sizes) {
    sizes.measured = [96, 128, 64].into();
    sizes.bench = [256, 512, 1024, 2048, 4096].map(|extent| Size::from([extent; 3])).into();
}

const BUSY_LANES: Target = Target::at_least(
    "lanes at work in each load request",
    16.0,
    |report, _| report.counters.global_loads.lanes_per_request(),
    "give every thread an element of C of its own, in blocks of at least 32 threads",
);

const ONE_STORE: Target = Target::at_most(
    "stores per element of C",
    1.0,
    |report, size| report.counters.global_stores.lanes as f64 / outputs(size),
    "keep the sum in a local variable, and store it once",
);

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

/// A warp that reads one value of A and 32 neighbours in B takes 5 sectors for 32 multiply-adds, or
/// 0.156. The rest is room for C and for a copy. Lanes that stride through both inputs take at least 12.
const COALESCED: Target = Target::at_most(
    "sectors of global memory per multiply-add",
    0.2,
    |Report { counters, .. }, size| {
        let traffic = counters.global_loads + counters.global_stores + counters.global_atomics;
        traffic.cost as f64 / multiply_adds(size)
    },
    "in the loop over K, let a warp's lanes load the same element or neighbouring ones; if an input's layout forbids that, change the layout first",
);

/// The runner itself copies C back, once.
const STAYS_ON_DEVICE: Target = Target::at_most(
    "bytes that the code copies to the host",
    0.0,
    |report, size| report.counters.bytes_to_host as f64 - matmul::cost(size).output_bytes,
    "rearrange a matrix with a kernel, not on the host",
);

fn outputs(size: &Size) -> f64 {
    let [m, n, _] = size.extents();
    (m * n) as f64
}
