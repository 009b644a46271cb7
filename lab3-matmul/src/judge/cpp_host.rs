//! The product of a C++ file with host code.

use std::ptr;

use common::cpp::{Status, call, callback};
use common::matmul::tuned::Code;

pub const MATMUL: Code = |a, b, c, [m, n, k], scratch| {
    let take = callback!(
        "cudaError_t (*take)(size_t bytes, void** memory)",
        (bytes: usize, memory: *mut u64) -> Status {
            // SAFETY: the caller gives the place of a pointer. If it lies, its own worker crashes.
            let give = |address| unsafe { ptr::write(memory, address) };
            Status::of(scratch.take::<u8>(bytes).map(|taken| give(taken.as_device_ptr().as_raw())))
        }
    );
    call!(matmul(a, b, c, m, n, k, take = &take))
};
