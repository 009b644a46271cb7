//! Shuffles and votes.

use std::fmt::Debug;

use warplab::cust::memory::DeviceCopy;
use warplab::prelude::*;

super::checks!(shuffles, votes, operations_among_some_lanes);

#[kernel(instances(<i32>, <f32>, <u64>, <f64>))]
fn shuffle_each_way<T: Atomic>(x: Global<T>, mut out: Global<T>) {
    let t = thread_idx().x;
    let value = x[t];
    out[4 * t] = warp::shuffle(FULL_MASK, value, 5 * t);
    out[4 * t + 1] = warp::shuffle_up(FULL_MASK, value, 3);
    out[4 * t + 2] = warp::shuffle_down(FULL_MASK, value, 3);
    out[4 * t + 3] = warp::shuffle_xor(FULL_MASK, value, 21);
}

fn shuffles_of<T: Atomic + DeviceCopy + Debug>(value: fn(usize) -> T) -> Result<()> {
    let x = DeviceBuffer::from_slice(&(0..64).map(value).collect::<Vec<_>>())?;
    let mut out = DeviceBuffer::from_slice(&[T::default(); 256])?;
    shuffle_each_way::<T>(Launch::new(1, 64), &x, &mut out)?;
    for (t, got) in out.as_host_vec()?.chunks(4).enumerate() {
        let lane = t % WARP_SIZE;
        let sources = [
            5 * t % 32,
            if lane < 3 { lane } else { lane - 3 },
            if lane > 28 { lane } else { lane + 3 },
            lane ^ 21,
        ];
        assert_eq!(got, sources.map(|source| value(t - lane + source)));
    }
    Ok(())
}

fn shuffles() -> Result<()> {
    shuffles_of(|t| 10 - t as i32)?;
    shuffles_of(|t| t as f32 / 7.0)?;
    shuffles_of(|t| u64::MAX / (t as u64 + 1))?;
    shuffles_of(|t| t as f64 / 7.0)
}

#[kernel]
fn vote(mut out: Global<u32>) {
    let t = thread_idx().x;
    let (any, all) = (warp::any(FULL_MASK, t == 40), warp::all(FULL_MASK, t != 40));
    out.store4(4 * t, [warp::ballot(FULL_MASK, t % 4 == 1 && t < 48), any.into(), all.into(), 0]);
}

fn votes() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(256)?;
    vote(Launch::new(1, 64), &mut out)?;
    assert_eq!(
        out.as_host_vec()?,
        [[[0x2222_2222, 0, 1, 0]; 32], [[0x2222, 1, 0, 0]; 32]].concat().concat()
    );
    Ok(())
}

/// The even and the odd lanes of a short warp each keep to themselves.
#[kernel]
fn two_groups(mut out: Global<u32>) {
    let mut slots = shared!([u32; 20]);
    let t = thread_idx().x;
    let mask = 0x5_5555 << (t % 2);
    slots[t] = t as u32;
    sync_warp(mask);
    let (ballot, all) = (warp::ballot(mask, t >= 16), warp::all(mask, t % 2 == 1));
    out.store4(4 * t, [slots[t ^ 2], warp::shuffle(mask, t as u32, 6 + t % 2), ballot, all.into()]);
}

fn operations_among_some_lanes() -> Result<()> {
    let mut out = DeviceBuffer::zeroed(80)?;
    two_groups(Launch::new(1, 20), &mut out)?;
    let expected = (0..20).flat_map(|t| [t ^ 2, 6 + t % 2, 0x5_0000 << (t % 2), t % 2]);
    assert_eq!(out.as_host_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}
