//! The blocks that a whole program has from `malloc`, and so from `new` and the containers of C++.
//!
//! The runtime shares that heap. A copy that overruns a block would ruin it, and the report with it.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use libc::FILE;
use warplab_emulator::{Finding, Kind, Site};

use super::{call, lines};

/// The length of each block, by its address.
type Blocks = BTreeMap<u64, usize>;

static BLOCKS: OnceLock<Mutex<Blocks>> = OnceLock::new();

/// Keeps track of the blocks from now on.
pub fn follow() {
    BLOCKS.get_or_init(Mutex::default);
}

fn blocks() -> Option<MutexGuard<'static, Blocks>> {
    Some(BLOCKS.get()?.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The bytes from `address` to the end of its block, if it is in one.
pub fn room_at(address: u64) -> Option<usize> {
    let (&start, &len) = blocks()?.range(..=address).next_back()?;
    len.checked_sub((address - start) as usize).filter(|&room| room > 0)
}

fn note(block: *mut c_void, len: usize) -> *mut c_void {
    if let Some(mut blocks) = blocks().filter(|_| !block.is_null()) {
        blocks.insert(block.addr() as u64, len);
    }
    block
}

/// Whether the block was known. This comes before its release, after which another thread may get its address.
fn forget(block: *mut c_void) -> bool {
    blocks().is_some_and(|mut blocks| blocks.remove(&(block.addr() as u64)).is_some())
}

pub extern "C" fn malloc(len: usize) -> *mut c_void {
    // SAFETY: it has no pointer.
    note(unsafe { libc::malloc(len) }, len)
}

pub extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: it has no pointer.
    note(unsafe { libc::calloc(count, size) }, count.saturating_mul(size))
}

pub unsafe extern "C" fn realloc(block: *mut c_void, len: usize) -> *mut c_void {
    forget(block);
    // SAFETY: these are the caller's arguments.
    note(unsafe { libc::realloc(block, len) }, len)
}

pub unsafe extern "C" fn reallocarray(
    block: *mut c_void,
    count: usize,
    size: usize,
) -> *mut c_void {
    // SAFETY: these are the caller's arguments. A length that overflows is refused.
    unsafe { realloc(block, count.saturating_mul(size)) }
}

/// The C library may replace the line's block, and would not tell.
pub unsafe extern "C" fn getdelim(
    line: *mut *mut c_char,
    len: *mut usize,
    end: c_int,
    file: *mut FILE,
) -> isize {
    unsafe extern "C" {
        fn getdelim(line: *mut *mut c_char, len: *mut usize, end: c_int, file: *mut FILE) -> isize;
    }
    // SAFETY: these are the caller's arguments.
    unsafe {
        if let Some(block) = line.as_ref() {
            forget(block.cast());
        }
        getdelim(line, len, end, file)
    }
}

pub unsafe extern "C" fn getline(
    line: *mut *mut c_char,
    len: *mut usize,
    file: *mut FILE,
) -> isize {
    // SAFETY: these are the caller's arguments.
    unsafe { getdelim(line, len, b'\n'.into(), file) }
}

pub unsafe extern "C" fn free(block: *mut c_void) {
    if block.is_null() || forget(block) || !report_if_the_runtimes(block.addr() as u64) {
        // SAFETY: this is the caller's argument.
        unsafe { libc::free(block) };
    }
}

/// Adds a finding if the runtime has allocated what a whole program is about to free.
fn report_if_the_runtimes(address: u64) -> bool {
    BLOCKS.get().is_some()
        && call::in_progress().is_none()
        && call::locked("free", |state, device| {
            let found = state.allocation_at(address).filter(|(found, _)| !found.is_registered);
            let Some((allocation, _)) = found else { return false };
            let message = format!("`free` or `delete` was given memory from `{}`", allocation.call);
            let finding = Finding::new(Kind::OutOfBounds, message)
                .label(
                    lines::current().map(Site::from),
                    "the host's heap does not know this pointer",
                )
                .label(allocation.caller.map(Site::from), "allocated here")
                .help(format!("give it back with `{}`", allocation.release()));
            device.report_finding(finding);
            true
        })
}
