//! An error that the launch itself returns.

use warplab::prelude::*;

// Your task: a kernel that doubles each element in place.

/// Doubles `values`, which is not empty. Returns the driver's refusal of the first try, if any.
pub fn double(values: &mut DeviceSlice<f32>) -> Result<Option<Error>> {
    // Your task: first try one block with a thread for each element, however many there are. If the
    // driver refuses that, keep its error, and get the work done with a launch that it accepts.
    todo!("provoke the error, and recover")
}
