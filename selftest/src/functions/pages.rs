//! The code that the manuals and `docs/rust-for-c.md` show. They quote it line for line, so it is laid
//! out for them, and not by rustfmt.

use warplab::prelude::*;

super::checks![
    the_first_program_reverses,
    a_block_reverses_through_shared_memory,
    the_host_code_doubles,
    the_variables_have_their_types,
    the_loops_run_as_in_c,
    tuples_and_arrays_come_apart,
];

#[kernel]
fn reverse(from: Global<f32>, mut to: Global<f32>, last: usize) {
    let t = thread_idx().x;
    to[t] = from[last - t];
}

fn reversed(values: &[f32]) -> Result<Vec<f32>> {
    let len = values.len();
    let from = DeviceBuffer::from_slice(values)?;
    let mut to = DeviceBuffer::zeroed(len)?;
    reverse(Launch::new(1, len), &from, &mut to, len - 1)?;
    Ok(to.as_host_vec()?)
}

fn the_first_program_reverses() -> Result<()> {
    for len in [1, 1024] {
        assert!(reversed(&counting(len))?.iter().eq(counting(len).iter().rev()));
    }
    Ok(())
}

#[kernel]
fn reverse_block(x: Global<f32>, mut y: Global<f32>) {
    let mut slots = shared!([f32; 64]);
    let t = thread_idx().x;
    slots[t] = x[t];
    sync_threads(); // Without it, thread 0 might read slot 63 before thread 63 has filled it.
    y[t] = slots[63 - t];
}

fn a_block_reverses_through_shared_memory() -> Result<()> {
    let (x, mut y) = (DeviceBuffer::from_slice(&counting(64))?, DeviceBuffer::zeroed(64)?);
    reverse_block(Launch::new(1, 64), &x, &mut y)?;
    assert!(y.as_host_vec()?.iter().eq(counting(64).iter().rev()));
    Ok(())
}

#[kernel]
fn twice(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn double(x: &[f32]) -> Result<Vec<f32>> {
    let x = DeviceBuffer::from_slice(x)?;   // a new `x`, which hides the old one
    let mut y = DeviceBuffer::zeroed(x.len())?;
    twice(Launch::new(x.len().div_ceil(256), 256), &x, &mut y)?;
    Ok(y.as_host_vec()?)
}

fn the_host_code_doubles() -> Result<()> {
    assert_eq!(double(&[1.0, -2.5])?, [2.0, -5.0]);
    Ok(())
}

fn the_variables_have_their_types() -> Result<()> {
    let n = 256;                // cannot change; its type is inferred
    let mut sum = 0.0;          // can change
    let scale: f32 = 1.5;
    const TILE: usize = 16;     // like #define, with a type

    sum += scale * (n / TILE) as f32;
    assert_eq!(sum, 24.0);
    Ok(())
}

#[device]
fn distance(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}

fn the_loops_run_as_in_c() -> Result<()> {
    let (x, n, i, first, stride) = ([3.0, 4.0, 5.0], 3, 1, 0, 2);
    let (mut sum, mut count, mut half) = (0.0, 0, 4);

    if i < n { sum += x[i]; }                   // no parentheses; always braces
    let v = if i < n { x[i] } else { 0.0 };     // C's  i < n ? x[i] : 0

    for i in 0..n { sum += x[i]; }              // 0 to n - 1
    for i in (first..n).step_by(stride) {       // for (i = first; i < n; i += stride)
        sum += x[i];
    }
    for step in [4, 2, 1] { count += step; }
    while half > 0 { half /= 2; }

    assert_eq!((sum, distance(3.0, v), count, half), (24.0, 5.0, 7, 0));
    Ok(())
}

#[kernel]
fn sum_of_four(x: Global<f32>, mut y: Global<f32>, i: usize, width: usize) {
    let mut tile = shared!([[f32; 3]; 2]);

    let (row, column) = (i / width, i % width);
    let [a, b, c, d] = x.load4(i);
    tile[(row, column)] = a + b + c + d;        // one index, which is a pair

    y[0] = tile[(1, 1)];
}

fn tuples_and_arrays_come_apart() -> Result<()> {
    let (x, mut y) = (DeviceBuffer::from_slice(&counting(8))?, DeviceBuffer::zeroed(1)?);
    sum_of_four(Launch::new(1, 1), &x, &mut y, 4, 3)?;
    assert_eq!(y.as_host_vec()?, [22.0]);
    Ok(())
}

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|i| i as f32).collect()
}
