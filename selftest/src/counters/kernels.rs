//! Small kernels whose every access survives compilation, so that the hardware counts what is written.

use warplab::prelude::*;

/// A lane with this place takes no part.
pub const IDLE: u32 = u32::MAX;

#[kernel]
pub fn strided(x: Global<f32>, mut y: Global<f32>, first: usize, stride: usize) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    y[i] = x[first + i * stride];
}

#[kernel]
pub fn scatter(x: Global<f32>, mut y: Global<f32>, stride: usize) {
    let t = thread_idx().x;
    y[t * stride] = x[t];
}

#[kernel(instances(<u8, 1>, <f64, 1>, <f32, 2>, <f32, 4>))]
pub fn copy<T: Element, const N: usize>(x: Global<T>, mut y: Global<T>, first: usize) {
    let i = thread_idx().x * N;
    y.store_wide::<N>(i, x.load_wide(first + i));
}

/// A block of 16×16 puts two rows in each warp.
#[kernel]
pub fn two_rows_a_warp(x: Global<f32>, mut y: Global<f32>, width: usize) {
    let i = thread_idx().y * width + thread_idx().x;
    y[i] = x[i];
}

#[kernel(instances(<32>, <33>))]
pub fn transpose<const PITCH: usize>(x: Global<f32>, mut y: Global<f32>) {
    let mut tile = shared!([[f32; PITCH]; 32]);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    tile[(ty, tx)] = x[ty * 32 + tx];
    sync_threads();
    y[ty * 32 + tx] = tile[(tx, ty)];
}

/// A lane that sits out one pass must not be grouped with the others' next.
#[kernel]
pub fn lane_dependent_loop(x: Global<f32>, mut y: Global<f32>, passes: usize) {
    let mut slots = shared!([[f32; 32]; 32]);
    let t = thread_idx().x;
    let mut sum = 0.0;
    for pass in 0..passes {
        if t <= pass {
            slots[(pass, t)] = 1.0;
        }
        if t >= pass {
            sum += x[pass * 32 + t];
        }
    }
    y[t] = sum;
}

/// A tree whose active threads are ever further apart in shared memory.
#[kernel]
pub fn interleaved_tree(x: Global<f32>, mut y: Global<f32>) {
    let mut sums = shared!([f32; 256]);
    let t = thread_idx().x;
    sums[t] = x[t];
    let mut gap = 1;
    while gap < block_dim().x {
        sync_threads();
        let i = 2 * gap * t;
        if i < 256 {
            sums[i] += sums[i + gap];
        }
        gap *= 2;
    }
    if t == 0 {
        y[0] = sums[0];
    }
}

/// Fills shared memory without a conflict; then each lane loads the `N` floats of its place.
#[kernel(instances(<1>, <2>, <4>))]
pub fn shared_load<const N: usize>(places: [u32; 32], mut y: Global<f32>) {
    let mut slots = shared!([f32; 1024]);
    let t = thread_idx().x;
    slots[t] = t as f32;
    sync_threads();
    if t < 32 && places[t] != IDLE {
        y[t] = slots.load_wide::<N>(places[t] as usize * N).iter().sum();
    }
}

/// Each lane stores `N` floats at its place.
#[kernel(instances(<1>, <2>, <4>))]
pub fn shared_store<const N: usize>(places: [u32; 32], mut y: Global<f32>) {
    let mut slots = shared!([f32; 1024]);
    let t = thread_idx().x;
    if places[t] != IDLE {
        slots.store_wide(places[t] as usize * N, [t as f32; N]);
    }
    sync_threads();
    if t == 0 {
        y[0] = slots[places[0] as usize * N];
    }
}
