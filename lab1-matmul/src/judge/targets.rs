//! What several exercises ask for, and at which sizes.

use common::{Size, Sizes, Target};

/// Kernels without tiles are slow, in the emulator and on a GPU, so they get smaller sizes.
pub fn untiled(sizes: &mut Sizes) {
    sizes.measured = [96, 128, 64].into();
    sizes.bench = [256, 512, 1024, 2048, 4096].map(|extent| Size::from([extent; 3])).into();
}

pub const BUSY_LANES: Target = Target::at_least(
    "lanes at work in each load request",
    16.0,
    |report, _| report.counters.global_loads.lanes_per_request(),
    "give every thread an element of C of its own, in blocks of at least 32 threads",
);

pub const ONE_STORE: Target = Target::at_most(
    "stores per element of C",
    1.0,
    |report, size| report.counters.global_stores.lanes as f64 / outputs(size),
    "keep the sum in a local variable, and store it once",
);

pub fn outputs(size: &Size) -> f64 {
    let [m, n, _] = size.extents();
    (m * n) as f64
}
