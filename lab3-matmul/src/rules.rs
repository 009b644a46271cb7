//! How each level is judged.

use common::matmul::multiply_adds;
use common::matmul::tuned::{Code, Tuned};
use common::{Exercise, Size, Target};
use warplab::emulator::{Counters, Report};

use crate::given::knobs::Knobs;

/// `spare` gives [`spare_registers`] of the chosen knobs: the emulator has no registers to count.
pub fn basic(name: &'static str, code: Code, spare: fn(&Report, &Size) -> f64) -> Exercise {
    let goal = [
        Target::at_most(
            GLOBAL_LOADS,
            0.04,
            global_loads,
            "a larger TILE uses each value more often",
        ),
        Target::at_most(
            "values loaded from shared memory per multiply-add",
            0.5,
            |report, size| values(product(report).shared_loads.bytes) / multiply_adds(size),
            "with more OUTPUTS, a thread uses each value more often",
        ),
        Target::at_least(
            "registers left beside a thread's sums and factors",
            24.0,
            spare,
            "raise REGISTERS, or addresses and counts will push sums out to memory",
        ),
    ];
    Exercise::new(name, Tuned::new(code)).with_goal(goal.into())
}

pub fn intermediate(name: &'static str, code: Code, arch: &'static str) -> Exercise {
    let goal = [
        LARGE_TILES,
        Target::at_least(
            "bytes in each load from global memory",
            16.0,
            |report, _| {
                let loads = product(report).global_loads;
                loads.bytes as f64 / loads.lanes.max(1) as f64
            },
            "fetch four values at once, with `pipeline::copy4` or `load4`",
        ),
        Target::at_most(
            WAVEFRONTS,
            4.0,
            wavefronts,
            "give a thread at least 8×8 outputs, read its factors with `load4`, and place the lanes so that they read the same in twos",
        ),
        Target::at_least(
            "multiply-adds for each barrier",
            200_000.0,
            |report, size| multiply_adds(size) / product(report).barriers.max(1) as f64,
            "keep several stages of the tiles, so that one barrier in a step is enough",
        ),
        NO_CONFLICTS,
    ];
    Exercise::new(name, Tuned::new(code).needing(arch)).with_goal(goal.into())
}

pub fn tensor_cores(name: &'static str, code: Code) -> Exercise {
    let few_loads = Target::at_most(
        WAVEFRONTS,
        2.0,
        wavefronts,
        "give a warp at least 32×32 of C, and use each result of `load_matrices` for a whole row or column of its tiles",
    );
    let goal = [ON_TENSOR_CORES, THREE_PRODUCTS, LARGE_TILES, few_loads, NO_CONFLICTS];
    Exercise::new(name, Tuned::split(code).needing("sm_80")).with_goal(goal.into())
}

pub fn warpgroups(name: &'static str, code: Code) -> Exercise {
    let large_instructions = Target::at_least(
        "tensor multiply-adds for each warp operation",
        8192.0,
        |report, _| {
            let counters = product(report);
            counters.tensor_multiply_adds as f64 / counters.warp_operations.max(1) as f64
        },
        "multiply with `warpgroup::Accumulator`, straight from shared memory",
    );
    let goal = [ON_TENSOR_CORES, THREE_PRODUCTS, LARGE_TILES, large_instructions];
    Exercise::new(name, Tuned::split(code).needing("sm_90a")).with_goal(goal.into())
}

/// What the cap leaves when a thread holds its sums, and its factors for one k.
pub fn spare_registers(Knobs { outputs, registers, .. }: Knobs) -> f64 {
    registers as f64 - (outputs * outputs + 2 * outputs) as f64
}

const GLOBAL_LOADS: &str = "values loaded from global memory per multiply-add";
const WAVEFRONTS: &str = "wavefronts of shared loads per 1,024 multiply-adds";
const TENSOR_WORK: &str = "tensor multiply-adds per multiply-add";

const LARGE_TILES: Target =
    Target::at_most(GLOBAL_LOADS, 0.02, global_loads, "let a block own at least 128×128 of C");

const NO_CONFLICTS: Target = Target::at_most(
    "bank conflicts",
    0.0,
    |report, _| product(report).bank_conflicts() as f64,
    "`--report` draws each access on the banks; pad the tile, or place the lanes otherwise",
);

const ON_TENSOR_CORES: Target =
    Target::at_least(TENSOR_WORK, 1.0, tensor_work, "multiply the parts on tensor cores");

const THREE_PRODUCTS: Target = Target::at_most(
    TENSOR_WORK,
    3.0,
    tensor_work,
    "three products are enough: that of the two low parts is too small to matter",
);

/// The counts of the kernel that multiplies, without those of a pre-pass: it reads the most.
fn product(report: &Report) -> Counters {
    let kernels = report.kernels.iter().map(|kernel| kernel.counters);
    let bytes_read = |counters: &Counters| (counters.global_loads + counters.shared_loads).bytes;
    kernels.max_by_key(bytes_read).unwrap_or_default()
}

pub fn global_loads(report: &Report, size: &Size) -> f64 {
    values(product(report).global_loads.bytes) / multiply_adds(size)
}

pub fn wavefronts(report: &Report, size: &Size) -> f64 {
    1024.0 * product(report).shared_loads.cost as f64 / multiply_adds(size)
}

fn tensor_work(report: &Report, size: &Size) -> f64 {
    report.counters.tensor_multiply_adds as f64 / multiply_adds(size)
}

/// A 16-byte access counts as four.
fn values(bytes: u64) -> f64 {
    bytes as f64 / size_of::<f32>() as f64
}
