//! The sums at any points, with the samples in on-chip memory.

use common::Judge;
use common::cpp::Source;

use super::targets::{global_accesses, threads_per_voxel};
use super::task::Mri;
use crate::given::code::{AtPoints, Code};

pub fn judge(sum: AtPoints) -> Judge {
    Judge::new(Mri::new(Code::Points(sum)))
        .with_goal([global_accesses(), threads_per_voxel("launch a thread for each voxel")])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(super::cpp_host::AT_POINTS)
}
