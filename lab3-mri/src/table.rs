//! How each exercise is judged.

use common::Exercise;

use crate::goals;
use crate::task::{Code, Mri};

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        Exercise::new("gather", Mri::new(Code::Points(super::basic::sum)).against_scatter())
            .with_goal(goals::gather()),
        #[cfg(any(test, level = "intermediate"))]
        Exercise::new("sample-tiles", Mri::new(Code::Points(super::intermediate::sum)))
            .with_goal(goals::sample_tiles()),
        #[cfg(any(test, level = "advanced"))]
        Exercise::new("points", Mri::new(Code::Points(super::advanced::points::sum)))
            .with_goal(goals::points()),
        #[cfg(any(test, level = "advanced"))]
        Exercise::new("grid", Mri::new(Code::Grid(super::advanced::grid::sum)))
            .with_goal(goals::grid()),
    ]
}
