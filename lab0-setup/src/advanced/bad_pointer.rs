//! An error that comes late, and stays.

use warplab::prelude::*;

use crate::tasks::bad_pointer::Aftermath;

// Your task: a kernel that writes to the buffer that it is given.

/// Lets a kernel write through a null pointer, and keeps what each call returns from then on.
pub fn provoke() -> Aftermath {
    // Your task: make a `DeviceSlice` that points nowhere. Launch your kernel on it, wait for the
    // kernel, and then allocate a small buffer. Return the three results, whatever they are.
    todo!("provoke the error")
}

/// Whether the device can still be used, just after some call has failed.
pub fn can_go_on() -> bool {
    // Your task: tell an error that has passed from one that stays.
    todo!("handle the error")
}
