//! Lets a debugger stop in one thread, and find the memory that it sees.
//!
//! The names that are not mangled are what the scripts of `cargo lab debug` look for.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Launch;
use crate::Shape;

/// The most launches of different kernels or shapes that a message lists.
const MAX_LISTED: usize = 8;
/// The most buffers of one memory space that a debugger can find.
const MAX_BUFFERS: usize = 512;

/// The thread to stop in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Focus {
    /// Its block's index in the grid.
    pub block: [usize; 3],
    /// Its index in that block.
    pub thread: [usize; 3],
    /// The kernel whose launches count; with none, all do.
    pub kernel: Option<String>,
    /// Which of them, counted from 1; with none, the first that has such a thread.
    pub launch: Option<usize>,
}

struct Search {
    focus: Focus,
    /// The launches that have counted so far.
    counted: usize,
    /// Each kernel and shape that was launched, as a line of a message.
    seen: Vec<String>,
}

fn search() -> MutexGuard<'static, Option<Search>> {
    static SEARCH: Mutex<Option<Search>> = Mutex::new(None);
    SEARCH.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// Set on the system's thread that runs the chosen one.
    pub(super) static IS_CHOSEN: Cell<bool> = const { Cell::new(false) };
}

/// Where the bytes of each global buffer start, and of each shared array, by the number in an `Address`.
/// A debugger reads these, because calling a function of a stopped program fails on some processors.
#[unsafe(no_mangle)]
static WARPLAB_GLOBAL: [AtomicUsize; MAX_BUFFERS] = [const { AtomicUsize::new(0) }; MAX_BUFFERS];
#[unsafe(no_mangle)]
static WARPLAB_SHARED: [AtomicUsize; MAX_BUFFERS] = [const { AtomicUsize::new(0) }; MAX_BUFFERS];

pub(super) fn show_global(buffer: usize, start: *const u8) {
    WARPLAB_GLOBAL.get(buffer).inspect(|place| place.store(start.addr(), Relaxed));
}

pub(super) fn show_shared(buffer: usize, start: *const u8) {
    WARPLAB_SHARED.get(buffer).inspect(|place| place.store(start.addr(), Relaxed));
}

/// Makes that thread call [`warplab_stop`] when it starts.
pub fn choose(focus: Focus) {
    *search() = Some(Search { focus, counted: 0, seen: Vec::new() });
}

/// Whether the running thread is the chosen one. `#[kernel]` asks before a kernel's first statement.
#[inline]
pub fn is_chosen() -> bool {
    IS_CHOSEN.get()
}

/// A place for a breakpoint.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn warplab_stop() {
    // Something of its own to do, or the linker could merge it with other empty functions.
    std::hint::black_box(&WARPLAB_SHARED);
}

/// Why the chosen thread has not run, if one is chosen and has not.
pub fn why_never_run() -> Option<String> {
    let Search { focus, counted, seen } = search().take()?;
    let Focus { block, thread, kernel, launch } = focus;
    let name = |index: [usize; 3]| {
        let rank = index.iter().rposition(|&along| along != 0).map_or(1, |last| last + 1);
        index[..rank].iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    };
    let of_kernel = kernel.map(|kernel| format!(" of `{kernel}`")).unwrap_or_default();
    let why = match launch {
        _ if counted == 0 => format!("there was no launch{of_kernel}"),
        Some(launch) if launch > counted => {
            format!("there was no launch {launch}{of_kernel}, only {counted}")
        }
        Some(launch) => {
            format!("launch {launch}{of_kernel} has no such thread, or a fault came first")
        }
        None => format!("no launch{of_kernel} has such a thread, or a fault came first"),
    };
    Some(format!(
        "thread {} of block {} never ran: {why}{}",
        name(thread),
        name(block),
        seen.concat()
    ))
}

/// The numbers of the chosen block and thread, if this is their launch.
pub(super) fn chosen_in(launch: &Launch) -> Option<(usize, usize)> {
    let mut search = search();
    let Search { focus, counted, seen } = search.as_mut()?;
    let Launch { name, grid, block, .. } = launch;
    let line = format!("\n  `{name}` ran with a grid of {grid} and blocks of {block}");
    if seen.len() < MAX_LISTED && !seen.contains(&line) {
        seen.push(line);
    }
    if focus.kernel.as_ref().is_some_and(|kernel| kernel != name) {
        return None;
    }
    *counted += 1;
    let is_its_turn = focus.launch.is_none_or(|launch| launch == *counted);
    number(focus.block, *grid).zip(number(focus.thread, *block)).filter(|_| is_its_turn)
}

/// Ends the search.
pub(super) fn found() {
    *search() = None;
}

fn number([x, y, z]: [usize; 3], Shape([width, height, depth]): Shape) -> Option<usize> {
    (x < width && y < height && z < depth).then(|| (z * height + y) * width + x)
}
