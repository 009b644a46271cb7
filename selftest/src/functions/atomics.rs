//! Atomics and fences, in global and in shared memory.

use std::fmt::Debug;

use warplab::cust::memory::DeviceCopy;
use warplab::prelude::*;
use warplab::{AtomicInteger, Buffer, Writable};

super::checks!(arithmetic_atomics, bitwise_atomics, messages_between_warps_and_blocks);

const THREADS: usize = 96;

/// Slots 0 to 2 get the sum, the least and the most. Of all the exchanges in slot 3 and the swaps in
/// slot 4, exactly one must find the first value, which slots 5 and 6 count.
#[device]
fn combine<T: Atomic>(mut slots: Buffer<T, impl Writable>, value: T, first: T, one: T) {
    slots.atomic_add(0, value);
    slots.atomic_min(1, value);
    slots.atomic_max(2, value);
    if slots.atomic_exchange(3, one) == first {
        slots.atomic_add(5, one);
    }
    if slots.atomic_compare_exchange(4, first, one) == first {
        slots.atomic_add(6, one);
    }
}

#[kernel(instances(<u32>, <i32>, <u64>, <i64>, <usize>, <isize>, <f32>, <f64>))]
fn arithmetic<T: Atomic>(
    x: Global<T>,
    first: T,
    one: T,
    mut global: Global<T>,
    mut copy: Global<T>,
) {
    let mut slots = shared!([T; 7]);
    let t = thread_idx().x;
    if t < 7 {
        slots[t] = first;
    }
    sync_threads();
    combine(global, x[t], first, one);
    combine(slots, x[t], first, one);
    sync_threads();
    if t < 7 {
        copy[t] = slots[t];
    }
}

/// The threads bring `lowest` and the numbers above it, shuffled.
fn combines<T: Atomic + DeviceCopy + Debug>(lowest: i64, number: fn(i64) -> T) -> Result<()> {
    let values: Vec<_> = (0..THREADS as i64).map(|t| lowest + t * 37 % 96).collect();
    let x =
        DeviceBuffer::from_slice(&values.iter().map(|&value| number(value)).collect::<Vec<_>>())?;
    let first = lowest + 50;
    let (mut global, mut copy) = (
        DeviceBuffer::from_slice(&[number(first); 7])?,
        DeviceBuffer::from_slice(&[number(0); 7])?,
    );
    arithmetic::<T>(Launch::new(1, THREADS), &x, number(first), number(1), &mut global, &mut copy)?;
    let expected =
        [first + values.iter().sum::<i64>(), lowest, lowest + 95, 1, 1, first + 1, first + 1]
            .map(number);
    assert_eq!([global.as_host_vec()?, copy.as_host_vec()?], [expected; 2]);
    Ok(())
}

fn arithmetic_atomics() -> Result<()> {
    // The unsigned ranges cross the sign bit, and the signed ones zero.
    combines((1 << 31) - 40, |value| value as u32)?;
    combines(-40, |value| value as i32)?;
    combines(1 << 40, |value| value as u64)?;
    combines(-40, |value| value)?;
    combines(1 << 40, |value| value as usize)?;
    combines(-40, |value| value as isize)?;
    combines(-40, |value| value as f32 / 4.0)?;
    combines(-40, |value| value as f64 / 4.0)
}

#[device]
fn flip<T: AtomicInteger>(mut slots: Buffer<T, impl Writable>, bits: T) {
    slots.atomic_and(0, bits);
    slots.atomic_or(1, bits);
    slots.atomic_xor(2, bits);
}

#[kernel]
fn bitwise(mut wide: Global<u64>, mut narrow: Global<u32>) {
    let mut slots = shared!([u32; 3]);
    for i in 0..3 {
        slots[i] = 0b1100;
    }
    flip(wide, 0b1010 << 40);
    flip(slots, 0b1010);
    for i in 0..3 {
        narrow[i] = slots[i];
    }
}

fn bitwise_atomics() -> Result<()> {
    let (mut wide, mut narrow) =
        (DeviceBuffer::from_slice(&[0b1100 << 40; 3])?, DeviceBuffer::zeroed(3)?);
    bitwise(Launch::new(1, 1), &mut wide, &mut narrow)?;
    assert_eq!(wide.as_host_vec()?, [0b1000 << 40, 0b1110 << 40, 0b0110 << 40]);
    assert_eq!(narrow.as_host_vec()?, [0b1000, 0b1110, 0b0110]);
    Ok(())
}

/// A value goes from warp 0 to warp 1 of block 0 to warp 2, and on to blocks 1 and 2: by each way of
/// ordering in turn.
#[kernel]
fn relay(mut flags: Global<u64>, mut value: Global<u32>) {
    let mut near = shared!([u32; 3]);
    if thread_idx().x < 3 {
        near[thread_idx().x] = 0;
    }
    sync_threads();
    match (block_idx().x, thread_idx().x) {
        (0, 0) => {
            near[0] = 1;
            near.store_release(1, 1);
        }
        (0, 32) => {
            while near.load_acquire(1) == 0 {}
            near[0] += 20;
            thread_fence_block();
            near.atomic_exchange(2, 1);
        }
        (0, 64) => {
            while near.atomic_add(2, 0) == 0 {}
            thread_fence_block();
            value[0] = near[0] + 300;
            flags.store_release(0, 1);
        }
        (1, 0) => {
            while flags.load_acquire(0) == 0 {}
            value[0] += 4000;
            thread_fence();
            flags.atomic_exchange(1, 1);
        }
        (2, 0) => {
            while flags.atomic_add(1, 0) == 0 {}
            thread_fence();
            value[0] += 50_000;
        }
        _ => {}
    }
}

fn messages_between_warps_and_blocks() -> Result<()> {
    let mut value = DeviceBuffer::zeroed(1)?;
    let mut flags = DeviceBuffer::zeroed(2)?;
    relay(Launch::new(3, THREADS), &mut flags, &mut value)?;
    assert_eq!(value.as_host_vec()?, [54_321]);
    Ok(())
}
