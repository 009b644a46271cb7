//! Shows that the emulator's time grows with the accesses, and its memory with the buffers: each
//! kernel runs at one size and at ten times the work.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use common::render::{columns, figure};
use warplab::Session;
use warplab::emulator::Config;
use warplab::prelude::*;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, with a record of the most that was held.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn note_allocation(layout: Layout) {
    PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
}

// SAFETY: every call goes on to `System`, unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note_allocation(layout);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note_allocation(layout);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Each thread reads a row of its block's tile, `passes` times over.
#[kernel]
fn tiles(x: Global<f32>, mut y: Global<f32>, passes: usize) {
    let mut tile = shared!([[f32; 16]; 16]);
    let (t, i) = (thread_idx().x, block_idx().x * 256 + thread_idx().x);
    let mut sum = 0.0;
    for _ in 0..passes {
        tile[(t / 16, t % 16)] = x[i];
        sync_threads();
        for column in 0..16 {
            sum += tile[(t / 16, column)];
        }
        sync_threads();
    }
    y[i] = sum;
}

/// Each lane does something else on each pass, with no barrier to bring the warp together.
#[kernel]
fn divergent(x: Global<f32>, mut y: Global<f32>, passes: usize) {
    let i = block_idx().x * 256 + thread_idx().x;
    for pass in 0..passes * (1 + i % 8) {
        if (i + pass).is_multiple_of(3) {
            y[i] += x[(i * pass) % x.len()];
        }
    }
}

/// Each block publishes its values and takes a ticket, and the last one reads a value of each.
#[kernel]
fn tickets(x: Global<f32>, mut y: Global<f32>, _passes: usize) {
    let (t, i) = (thread_idx().x, block_idx().x * 256 + thread_idx().x);
    if t > 0 {
        y[i] = x[i];
    }
    sync_threads();
    if t == 0 {
        thread_fence();
        if y.atomic_add(0, 1.0) as usize + 1 == grid_dim().x {
            y[256] = (0..grid_dim().x).map(|block| y[block * 256 + 1]).sum();
        }
    }
}

/// Every thread races with every other.
#[kernel]
fn racy(x: Global<f32>, mut y: Global<f32>, passes: usize) {
    for _ in 0..passes {
        y[0] += x[thread_idx().x];
    }
}

type Kernel = fn(Launch<'_>, &DeviceBuffer<f32>, &mut DeviceBuffer<f32>, usize) -> Result<()>;

/// Accesses, the least seconds of three runs, and the most bytes held.
fn measure(kernel: Kernel, blocks: usize, passes: usize) -> Result<[f64; 3]> {
    let (mut accesses, mut seconds) = (0, f64::INFINITY);
    PEAK.store(0, Relaxed);
    for _ in 0..3 {
        let (start, session) = (Instant::now(), Session::emulated(Config::default())?);
        let (x, mut y) = (DeviceBuffer::zeroed(blocks * 256)?, DeviceBuffer::zeroed(blocks * 256)?);
        kernel(Launch::new(blocks, 256), &x, &mut y, passes)?;
        synchronize()?;
        drop((x, y));
        accesses =
            session.finish().counters.traffic().iter().map(|(_, _, traffic)| traffic.lanes).sum();
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    Ok([accesses as f64, seconds, PEAK.load(Relaxed) as f64])
}

fn main() -> Result<()> {
    let experiments: [(&str, Kernel, [usize; 2], [usize; 2]); 6] = [
        ("tiles, 10× the blocks", tiles, [256, 8], [2560, 8]),
        ("tiles, 10× the passes", tiles, [256, 8], [256, 80]),
        ("divergent, 10× the blocks", divergent, [64, 30], [640, 30]),
        ("divergent, 10× the passes", divergent, [16, 200], [16, 2000]),
        ("tickets, 10× the blocks", tickets, [1000, 1], [10_000, 1]),
        ("racy, 10× the passes", racy, [64, 10], [64, 100]),
    ];
    let mut table =
        vec![["", "ns an access", "at 10×", "MiB", "at 10×"].map(str::to_owned).to_vec()];
    for (name, kernel, small, large) in experiments {
        let runs = [measure(kernel, small[0], small[1])?, measure(kernel, large[0], large[1])?];
        let times = runs.map(|[accesses, seconds, _]| figure(seconds / accesses * 1e9));
        let memory = runs.map(|[.., bytes]| figure(bytes / f64::from(1 << 20)));
        table.push([name.to_owned()].into_iter().chain(times).chain(memory).collect());
    }
    println!("{}", columns(&table).join("\n"));
    Ok(())
}
