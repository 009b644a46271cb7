//! The general product, which must be coalesced however its inputs are transposed.

use common::cpp::{Source, call};
use common::matmul::gemm::{Code, Gemm, Problem};
use common::matmul::{self, multiply_adds};
use common::{Judge, Target};
use warplab::emulator::Report;

use super::targets::untiled;

pub fn judge(gemm: Code) -> Judge {
    Judge::new(Gemm::new(gemm).with_sizes(untiled)).with_goal([COALESCED, STAYS_ON_DEVICE])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b, c, Problem { m, n, k, alpha, beta, a_is_transposed, b_is_transposed }| {
        call!(gemm(a, b, c, m, n, k, alpha, beta, a_is_transposed, b_is_transposed))
    })
}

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
