//! Kernels that a plain use of the Rust compiler gets wrong or slow. They are compiled, never run.

#![allow(dead_code, reason = "only their PTX is of interest")]

use warplab::prelude::*;

#[kernel]
fn barrier_between_two_guards(x: Global<f32>, mut y: Global<f32>, n: usize) {
    let mut slots = shared!([f32; 256]);
    let t = thread_idx().x;
    if t < n {
        slots[t] = x[t];
    }
    sync_threads();
    if t < n {
        y[t] = slots[n - 1 - t];
    }
}

#[device]
#[inline(never)]
fn meet_and_swap(value: f32) -> f32 {
    sync_threads();
    warp::shuffle_xor(FULL_MASK, value, 1)
}

#[kernel]
fn barrier_in_a_helper(x: Global<f32>, mut y: Global<f32>, n: usize) {
    let t = thread_idx().x;
    let value = if t < n { x[t] } else { 0.0 };
    let swapped = meet_and_swap(value);
    if t < n {
        y[t] = swapped;
    }
}

/// The fence is an `asm!`, as a tensor-core instruction is.
#[kernel]
fn asm_between_two_guards(mut y: Global<f32>, n: usize) {
    let t = thread_idx().x;
    if t < n {
        y[t] = 1.0;
    }
    thread_fence();
    if t < n {
        y[n + t] = 2.0;
    }
}

#[device]
fn write_wait_read(mut slots: Shared<f32>, mut y: Global<f32>, t: usize) -> f32 {
    slots[t] = 1.0;
    y[t] = 1.0;
    sync_threads();
    sync_threads();
    let seen = slots[t] + y[t];
    slots[t] = 2.0;
    y[t] = 2.0;
    seen
}

#[kernel]
fn accesses_across_barriers(mut y: Global<f32>, mut seen: Global<f32>) {
    let slots = shared!([f32; 256]);
    seen[0] = write_wait_read(slots, y, thread_idx().x);
}

#[kernel]
fn wait_for_a_flag(mut flag: Global<u32>) {
    while flag.load_acquire(0) == 0 {}
    flag.store_release(1, 1);
}

#[kernel]
fn helper_called_twice(mut y: Global<f32>) {
    let slots = shared!([f32; 256]);
    let t = thread_idx().x;
    y[0] = write_wait_read(slots, y, t) + write_wait_read(slots, y, t + 1);
}

#[device]
struct Operands {
    x: Global<f32>,
    y: Global<f32>,
}

#[kernel]
fn buffers_in_a_struct(a: f32, x: Global<f32>, mut y: Global<f32>) {
    let mut operands = Operands { x, y };
    let t = thread_idx().x;
    operands.y[t] += a * operands.x[t];
}

#[constant]
static TABLE: [f32; 16];

#[kernel]
fn every_kind_of_index(mut y: Global<f32>, stage: usize) {
    let mut fixed = shared!([f32; 256]);
    let mut sized = dynamic_shared!(f32);
    let t = thread_idx().x;
    fixed[255 - t] = TABLE[0];
    sized[t] = TABLE[stage];
    sync_threads();
    let chosen = if stage == 0 { fixed } else { sized };
    y[t] = fixed[0] + sized[255 - t] + chosen[t];
}

#[kernel(max_threads = 128, min_blocks = 3)]
fn unrolled(x: Global<f32>, mut y: Global<f32>) {
    let mut values = [[0.0; 4]; 50];
    #[unroll]
    for i in 0..50 {
        values[i] = x.load4(4 * i);
        sync_threads();
    }
    #[unroll]
    for i in 0..50 {
        y.store4(4 * i, values[49 - i]);
    }
}

#[kernel(max_registers = 40)]
fn sines(mut y: Global<f32>) {
    y[0] = fast::sin(y[1]) + y[2].cos();
}

#[device]
#[derive(Clone, Copy)]
pub struct Particle {
    position: [f32; 3],
    is_alive: bool,
}

#[device]
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Aligned(Particle);

#[kernel]
pub fn whole_structs(x: Global<Particle>, mut y: Global<Aligned>) {
    let mut tile = shared!([Aligned; 32]);
    let t = thread_idx().x;
    tile[t] = Aligned(x[t]);
    sync_threads();
    y[t] = tile[31 - t];
}

#[kernel]
pub fn single_fields(mut x: Global<Aligned>, axis: usize) {
    let mut tile = shared!([Particle; 32]);
    let t = thread_idx().x;
    tile[t].position[axis] = x[t].0.position[axis];
    sync_threads();
    x[t].0.is_alive = tile[31 - t].position[axis] > 0.0;
}
