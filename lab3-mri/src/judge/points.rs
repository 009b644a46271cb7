//! The sums at any points, with several voxels for each thread.

use common::Judge;
use common::cpp::Source;

use super::targets::{global_accesses, on_chip_loads, threads_per_voxel};
use super::task::Mri;
use crate::given::code::{AtPoints, Code};

pub fn judge(sum: AtPoints) -> Judge {
    Judge::new(Mri::new(Code::Points(sum))).with_goal([
        global_accesses(),
        on_chip_loads(1.5, "let a thread own at least four voxels, and use each sample for them all"),
        threads_per_voxel(
            "a small image leaves most SMs idle; let several blocks share the samples of the same voxels",
        ),
    ]
    )
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(super::cpp_host::AT_POINTS)
}
