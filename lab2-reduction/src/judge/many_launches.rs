//! A sum of any length, in as many launches as it takes.

use common::Judge;
use common::cpp::{Source, call};
use common::reduction::{Reduction, sizes};
use warplab::prelude::*;

use super::targets::{FILLS_THE_DEVICE, STAYS_ON_THE_DEVICE};

pub fn judge(sum: fn(&DeviceSlice<f32>) -> Result<f32>) -> Judge {
    Judge::new(Reduction::returning(sizes::unlimited(), sum))
        .with_goal([FILLS_THE_DEVICE, STAYS_ON_THE_DEVICE])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|x| {
        let mut total = f32::NAN;
        call!(sum(x, len = x.len(), total = &mut total)).map(|()| total)
    })
}
