//! The sums at any points, with a thread for each voxel.

use common::cpp::Source;
use common::{Judge, Target};

use super::sizes::voxels;
use super::targets::{threads_per_voxel, values};
use super::task::Mri;
use crate::given::code::{AtPoints, Code};

pub fn judge(sum: AtPoints) -> Judge {
    Judge::new(Mri::new(Code::Points(sum)).against_scatter()).with_goal([
        Target::at_most(
            "values written to global memory per voxel",
            2.0,
            |report, size| {
                values(report.counters.global_stores + report.counters.global_atomics)
                    / voxels(size)
            },
            "give each voxel to one thread, sum in local variables, and store them once",
        ),
        threads_per_voxel("launch a thread for each voxel"),
    ])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(super::cpp_host::AT_POINTS)
}
