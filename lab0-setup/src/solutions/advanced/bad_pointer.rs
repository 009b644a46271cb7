//! An error that comes late, and stays.

use warplab::cust::memory::DevicePointer;
use warplab::prelude::*;

use crate::tasks::bad_pointer::Aftermath;

#[kernel]
fn write_one(mut target: Global<f32>) {
    target[0] = 1.0;
}

/// Lets a kernel write through a null pointer, and keeps what each call returns from then on.
pub fn provoke() -> Aftermath {
    // SAFETY: the host never reads through it. The kernel does fault, which is the purpose, and a
    // null pointer leads to no one's data.
    let mut nowhere = unsafe { DeviceSlice::from_raw_parts(DevicePointer::null(), 1) };
    let launch = write_one(Launch::new(1, 1), &mut nowhere);
    let wait = synchronize();
    let allocation = DeviceBuffer::<f32>::zeroed(1).map(drop).map_err(Error::from);
    Aftermath { launch, wait, allocation }
}

/// Whether the device can still be used, just after some call has failed.
pub fn can_go_on() -> bool {
    // A wait asks for nothing new, so it fails only if a kernel has faulted.
    synchronize().is_ok()
}
