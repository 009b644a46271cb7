//! Lets the lab see the launches, copies and allocations of host code on a GPU, as it sees Rust's.
//!
//! That code runs on NVIDIA's own runtime, which does not call `gpu/driver`. So the linker sends those calls
//! through `watched.cpp`, and that comes here.

use std::ffi::{CStr, c_char, c_void};
use std::fs;
use std::path::Path;

use cust::sys::{CUfunction, CUstream};
use warplab_runtime::Build;

use crate::{Result, timing};

const WRAPPED: [&str; 6] = [
    "__cudaRegisterFunction",
    "__cudaGetKernel",
    "__cudaLaunchKernel",
    "cudaLaunchKernel",
    "cudaMalloc",
    "cudaMemcpy",
];

/// A call that C++ has made ready.
#[repr(C)]
struct Work {
    run: extern "C" fn(*mut c_void) -> u32,
    arguments: *mut c_void,
}

#[repr(C)]
struct Launch {
    name: *const c_char,
    function: CUfunction,
    threads: usize,
    shared_bytes: usize,
    stream: CUstream,
}

#[repr(C)]
struct Watcher {
    launch: extern "C" fn(&Launch, &Work) -> u32,
    copy: extern "C" fn(&Work) -> u32,
    poisons: extern "C" fn() -> bool,
}

pub fn add_to(build: &mut Build, folder: &Path) -> Result<()> {
    build.files.push(folder.join("watched.cpp"));
    fs::write(folder.join("watched.cpp"), include_str!("watched.cpp"))?;
    build.nvcc_options.extend(["-O2", "-lineinfo"].map(str::to_owned));
    build.nvcc_options.extend(WRAPPED.map(|name| format!("-Xlinker=--wrap={name}")));
    Ok(())
}

pub fn connect(library: &libloading::Library) -> Result<()> {
    // SAFETY: this is the signature in `watched.cpp`.
    unsafe { library.get::<extern "C" fn(&Watcher)>("warplab_watch") }?(&Watcher {
        launch,
        copy,
        poisons,
    });
    Ok(())
}

/// If the timing fails, the device has failed, and the code hears of that from its next call.
extern "C" fn launch(launch: &Launch, work: &Work) -> u32 {
    let Launch { name, function, threads, shared_bytes, stream } = *launch;
    let marks = timing::before_launch(stream).unwrap_or_default();
    let status = (work.run)(work.arguments);
    if let Some(marks) = marks.filter(|_| status == 0) {
        // SAFETY: `watched.cpp` keeps each name for as long as the library is loaded, which is for good.
        let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default();
        let _ = timing::after_launch(marks, stream, name, function, (threads, shared_bytes));
    }
    status
}

extern "C" fn copy(work: &Work) -> u32 {
    warplab_driver::timed_copy(|| (work.run)(work.arguments))
}

extern "C" fn poisons() -> bool {
    warplab_driver::poisons_allocations()
}
