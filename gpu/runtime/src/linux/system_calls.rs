//! The functions of the C library that the shim intercepts.
//!
//! The system raises no signal for a page that the guard has closed. It fails the call, or moves fewer bytes.
//! So input and output are checked here, and then run with their pages open. So are `memcpy` and its kin, of
//! whose bytes a signal would tell only the first of each instruction.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;

use libc::{FILE, iovec, off_t};

use super::failure::Failure;
use super::{call, guard, heap, lines};

macro_rules! intercept {
    (
        [$($other:literal => $function:path,)*]
        $($name:ident($($argument:ident: $ty:ty),*) -> $result:ty, $buffers:expr;)*
    ) => {
        $(
            unsafe extern "C-unwind" fn $name($($argument: $ty),*) -> $result {
                // SAFETY: these are the caller's arguments.
                unsafe { with_open_pages(|| $buffers, || libc::$name($($argument),*)) }
            }
        )*

        pub const NAMES: &[&str] = &[$(stringify!($name),)* $($other,)*];

        pub fn find(name: &str) -> Option<*const c_void> {
            match name {
                $(stringify!($name) => Some($name as *const c_void),)*
                $($other => Some($function as *const c_void),)*
                _ => None,
            }
        }
    };
}

/// Memory of the program's that a call uses.
struct Buffer {
    addresses: Range<u64>,
    is_written: bool,
}

fn reads(start: *const c_void, len: usize) -> Buffer {
    let start = start.addr() as u64;
    Buffer { addresses: start..start.saturating_add(len as u64), is_written: false }
}

fn fills(start: *mut c_void, len: usize) -> Buffer {
    Buffer { is_written: true, ..reads(start, len) }
}

intercept! {
    [
        "dlopen" => dlopen,
        "malloc" => heap::malloc,
        "calloc" => heap::calloc,
        "realloc" => heap::realloc,
        "reallocarray" => heap::reallocarray,
        "free" => heap::free,
        "getline" => heap::getline,
        "getdelim" => heap::getdelim,
        "__getdelim" => heap::getdelim,
    ]
    read(file: c_int, to: *mut c_void, len: usize) -> isize, [fills(to, len)];
    pread(file: c_int, to: *mut c_void, len: usize, offset: off_t) -> isize, [fills(to, len)];
    fread(to: *mut c_void, size: usize, count: usize, file: *mut FILE) -> usize,
        [fills(to, size.saturating_mul(count))];
    write(file: c_int, from: *const c_void, len: usize) -> isize, [reads(from, len)];
    pwrite(file: c_int, from: *const c_void, len: usize, offset: off_t) -> isize, [reads(from, len)];
    fwrite(from: *const c_void, size: usize, count: usize, file: *mut FILE) -> usize,
        [reads(from, size.saturating_mul(count))];
    writev(file: c_int, parts: *const iovec, count: c_int) -> isize,
        (0..count.max(0) as usize).map(|i| *parts.add(i)).map(|part| reads(part.iov_base, part.iov_len));
    memcpy(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void, [reads(from, len), fills(to, len)];
    memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void, [reads(from, len), fills(to, len)];
    memset(to: *mut c_void, value: c_int, len: usize) -> *mut c_void, [fills(to, len)];
    memcmp(a: *const c_void, b: *const c_void, len: usize) -> c_int, [reads(a, len), reads(b, len)];
}

fn with_open_pages<B: IntoIterator<Item = Buffer>, R>(
    buffers: impl Fn() -> B,
    function: impl FnOnce() -> R,
) -> R {
    let is_guarded = |buffer: Buffer| !guard::read().pages_in(&buffer.addresses).is_empty();
    if !guard::is_closed()
        || call::in_progress().is_some()
        || !buffers().into_iter().any(is_guarded)
    {
        return function();
    }
    let (buffers, caller) = (Vec::from_iter(buffers()), lines::current());
    call::locked("the C library", |_, device| {
        for Buffer { addresses, is_written } in &buffers {
            if device.host_touches(addresses.clone(), *is_written, caller) {
                guard::write().close(device);
            }
        }
        buffers.iter().for_each(|buffer| guard::write().open_pages(&buffer.addresses));
    });
    let result = function();
    // SAFETY: the pointer is to this thread's own variable.
    unsafe {
        let error = *libc::__errno_location();
        call::locked("the C library", |_, _| guard::write().close_again());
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
