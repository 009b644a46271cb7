//! The functions of the C library that the shim intercepts.
//!
//! The system raises no signal for a page that the guard has closed. It fails the call, or moves fewer bytes.
//! So input and output are checked here, and then run with all pages open.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use libc::{FILE, iovec, off_t};

use super::failure::Failure;
use super::{call, lines};

macro_rules! intercept {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty, $access:ident $buffers:expr;)*) => {
        $(
            unsafe extern "C-unwind" fn $name($($argument: $ty),*) -> $result {
                // SAFETY: these are the caller's arguments.
                unsafe { with_open_pages($access, || $buffers, || libc::$name($($argument),*)) }
            }
        )*

        pub const NAMES: &[&str] = &[$(stringify!($name),)* "dlopen"];

        pub fn find(name: &str) -> Option<*const c_void> {
            match name {
                $(stringify!($name) => Some($name as *const c_void),)*
                "dlopen" => Some(dlopen as *const c_void),
                _ => None,
            }
        }
    };
}

/// What a call does to the program's memory.
const FILLS: bool = true;
const READS: bool = false;

intercept! {
    read(file: c_int, to: *mut c_void, len: usize) -> isize, FILLS [(to.addr(), len)];
    pread(file: c_int, to: *mut c_void, len: usize, offset: off_t) -> isize, FILLS [(to.addr(), len)];
    fread(to: *mut c_void, size: usize, count: usize, file: *mut FILE) -> usize,
        FILLS [(to.addr(), size.saturating_mul(count))];
    write(file: c_int, from: *const c_void, len: usize) -> isize, READS [(from.addr(), len)];
    pwrite(file: c_int, from: *const c_void, len: usize, offset: off_t) -> isize, READS [(from.addr(), len)];
    fwrite(from: *const c_void, size: usize, count: usize, file: *mut FILE) -> usize,
        READS [(from.addr(), size.saturating_mul(count))];
    writev(file: c_int, parts: *const iovec, count: c_int) -> isize,
        READS slice::from_raw_parts(parts, count.max(0) as usize).iter().map(|part| (part.iov_base.addr(), part.iov_len));
}

fn with_open_pages<B: IntoIterator<Item = (usize, usize)>, R>(
    is_write: bool,
    buffers: impl FnOnce() -> B,
    system_call: impl FnOnce() -> R,
) -> R {
    if !call::is_guarded() || call::in_progress().is_some() {
        return system_call();
    }
    let caller = lines::current();
    call::locked("input or output", |state, device| {
        state.guard.iter_mut().for_each(|guard| guard.open());
        for (start, len) in buffers() {
            device.host_touches(start as u64..start.saturating_add(len) as u64, is_write, caller);
        }
    });
    let result = system_call();
    // SAFETY: the pointer is to this thread's own variable.
    unsafe {
        let error = *libc::__errno_location();
        call::enter("input or output", None, |_| ());
        *libc::__errno_location() = error;
    }
    result
}

/// Parts of libcu++ load the driver themselves. They would find none, or a GPU that knows nothing of this memory.
unsafe extern "C" fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller gives a C string or null.
    if !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"libcuda.so") {
        call::answer("dlopen", |_| {
            Err(Failure::Unsupported("the driver API (libcuda)".to_owned()))
        });
        return std::ptr::null_mut();
    }
    // SAFETY: these are the caller's arguments.
    unsafe { libc::dlopen(name, flags) }
}
