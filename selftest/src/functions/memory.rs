//! Loads and stores of every width, in every kind of memory.

use std::fmt::Debug;

use warplab::cust::memory::DeviceCopy;
use warplab::prelude::*;

super::checks!(
    every_element_and_width,
    views_of_shared_memory,
    large_shared_memory,
    constant_memory,
    unified_memory,
    alignment_of_a_slice
);

/// Reverses 32 groups of `N` elements, through shared memory.
#[kernel(instances(
    <u8, 1>, <i8, 2>, <u8, 4>, <u8, 16>, <i16, 1>, <u16, 4>, <i32, 1>, <u32, 2>, <f32, 4>, <i64, 1>, <u64, 2>, <f64, 1>, <f64, 2>
))]
fn reverse<T: Element, const N: usize>(x: Global<T>, mut y: Global<T>) {
    let mut groups = shared!([[T; N]; 32]);
    let t = thread_idx().x;
    groups.store_wide::<N>((t, 0), x.load_wide(t * N));
    sync_threads();
    y.store_wide::<N>(t * N, groups.load_wide((31 - t, 0)));
}

fn reverses<T: Element + DeviceCopy + Debug, const N: usize>(value: fn(usize) -> T) -> Result<()> {
    let x: Vec<T> = (0..32 * N).map(value).collect();
    let mut y = DeviceBuffer::from_slice(&vec![T::default(); x.len()])?;
    reverse::<T, N>(Launch::new(1, 32), &DeviceBuffer::from_slice(&x)?, &mut y)?;
    assert_eq!(y.as_host_vec()?, x.chunks(N).rev().flatten().copied().collect::<Vec<_>>());
    Ok(())
}

fn every_element_and_width() -> Result<()> {
    reverses::<u8, 1>(|i| 255 - i as u8)?;
    reverses::<i8, 2>(|i| i as i8 - 30)?;
    reverses::<u8, 4>(|i| (i * 2) as u8)?;
    reverses::<u8, 16>(|i| (i % 251) as u8)?;
    reverses::<i16, 1>(|i| -1000 * i as i16)?;
    reverses::<u16, 4>(|i| 500 * i as u16)?;
    reverses::<i32, 1>(|i| -(i as i32) << 20)?;
    reverses::<u32, 2>(|i| u32::MAX - i as u32)?;
    reverses::<f32, 4>(|i| i as f32 / 3.0)?;
    reverses::<i64, 1>(|i| -(i as i64) << 40)?;
    reverses::<u64, 2>(|i| u64::MAX / (i as u64 + 1))?;
    reverses::<f64, 1>(|i| 1e300 / i as f64)?;
    reverses::<f64, 2>(|i| (i as f64).sqrt())
}

#[kernel]
fn views(mut out: Global<u32>) {
    let mut cube = shared!([[[u32; 4]; 4]; 2]);
    let all = dynamic_shared!(u32);
    let (mut square, mut floats) = (all.slice(..32).matrix(4, 8), all.slice(32..).cast::<f32>());
    let t = thread_idx().x;
    cube[(t / 16, t / 4 % 4, t % 4)] = t as u32;
    square[(t % 4, t / 4)] = 100 * t as u32;
    floats[t] = 1.0;
    sync_warp(FULL_MASK);
    let sizes =
        (all.len() + cube.len() + square.shape()[1]) as u32 + u32::from(all.slice(5..5).is_empty());
    out.store4(4 * t, [cube.flat()[31 - t], all[t], all[32 + t], sizes]);
    let [a, b, c, d] = cube.load4((1, 2, 0));
    out[128 + t] = a + b + c + d;
}

fn views_of_shared_memory() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(160)?;
    views(Launch::new(1, 32).shared_bytes(4 * 70), &mut out)?;
    let each =
        (0..32).flat_map(|t| [31 - t, 100 * (t % 8 * 4 + t / 8), 1f32.to_bits(), 70 + 32 + 8 + 1]);
    assert_eq!(out.as_host_vec()?, each.chain([24 + 25 + 26 + 27; 32]).collect::<Vec<_>>());
    Ok(())
}

#[kernel]
fn use_last_slot(mut out: Global<usize>) {
    let mut slots = dynamic_shared!(usize);
    let last = slots.len() - 1;
    slots[last] = last;
    out[0] = slots[last];
}

fn large_shared_memory() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(1)?;
    use_last_slot(Launch::new(1, 1).shared_bytes(60_000).allow_large_shared(), &mut out)?;
    assert_eq!(out.as_host_vec()?, [7499]);
    Ok(())
}

#[constant]
static WEIGHTS: [f32; 8];

#[kernel]
fn weigh(mut out: Global<f32>) {
    let t = thread_idx().x;
    let [_, _, third, _] = WEIGHTS.buffer().load4(4);
    out[t] += WEIGHTS[t % WEIGHTS.len()] + third;
}

fn constant_memory() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(9)?;
    WEIGHTS.copy_from(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 70.0, 8.0])?;
    weigh(Launch::new(1, 9), &mut out)?;
    // The first launch must still see the old values.
    WEIGHTS.copy_from(&[1000.0])?;
    weigh(Launch::new(1, 2), &mut out)?;
    assert_eq!(out.as_host_vec()?, [1141.0, 144.0, 73.0, 74.0, 75.0, 76.0, 140.0, 78.0, 71.0]);
    assert!(WEIGHTS.copy_from(&[0.0; 9]).unwrap_err().to_string().contains("9 values do not fit"));
    Ok(())
}

#[kernel]
fn note_alignment(x: Global<f32>, mut out: Global<u8>) {
    out.store4(
        0,
        [x.is_aligned::<4>(), x.is_aligned::<2>(), x.slice(2..).is_aligned::<4>(), true]
            .map(u8::from),
    );
}

fn unified_memory() -> Result<()> {
    let mut out = UnifiedBuffer::new(&9, 5)?;
    note_alignment(Launch::new(1, 1), &UnifiedBuffer::new(&0.0, 8)?, &mut out)?;
    synchronize()?;
    assert_eq!(*out, [1, 1, 0, 1, 9]);
    Ok(())
}

fn alignment_of_a_slice() -> Result<()> {
    let (x, mut out) = (DeviceBuffer::zeroed(8)?, DeviceBuffer::zeroed(4)?);
    note_alignment(Launch::new(1, 1), &x.index(2..), &mut out)?;
    assert_eq!(out.as_host_vec()?, [0, 1, 1, 1]);
    Ok(())
}
