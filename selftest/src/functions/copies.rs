//! Asynchronous copies into shared memory.

use warplab::prelude::*;

super::checks!(copies_of_each_width);

pub const MISUSES: &[super::Misuse] = &[
    ("a_copy_is_not_waited_for", "a copy to it may still be on its way", || misuse(NO_WAIT)),
    ("a_copy_is_not_committed", "a copy to it may still be on its way", || misuse(NO_COMMIT)),
    ("a_wait_leaves_the_newest_copy", "a copy to it may still be on its way", || {
        misuse(SHORT_WAIT)
    }),
    ("a_wait_comes_after_the_barrier", "`tile[", || misuse(LATE_WAIT)),
];

const NO_WAIT: u32 = 0;
const NO_COMMIT: u32 = 1;
const SHORT_WAIT: u32 = 2;
const LATE_WAIT: u32 = 3;

/// Reverses each of three rows of 64 groups of `N`, with two rows still on their way at the first.
#[kernel(arch = "sm_80", instances(<1>, <2>, <4>))]
fn reverse_rows<const N: usize>(x: Global<u32>, mut out: Global<u32>) {
    let mut tile = shared!([[u32; 256]; 3]);
    let t = thread_idx().x;
    for row in 0..3 {
        pipeline::copy::<u32, N, 2, 1>(&mut tile, (row, N * t), x, N * (64 * row + t));
        pipeline::commit();
    }
    for row in 0..3 {
        pipeline::wait::<2>();
        sync_threads();
        out.store_wide::<N>(N * (64 * row + t), tile.load_wide((row, N * (63 - t))));
        pipeline::commit();
    }
}

fn copies_of<const N: usize>() -> Result<()> {
    let x: Vec<_> = (0..3 * 64 * N as u32).map(|i| 7 * i + 1).collect();
    let mut out = DeviceBuffer::zeroed(x.len())?;
    reverse_rows::<N>(Launch::new(1, 64), &DeviceBuffer::from_slice(&x)?, &mut out)?;
    let expected = x.chunks(64 * N).flat_map(|row| row.chunks(N).rev().flatten().copied());
    assert_eq!(out.as_host_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

fn copies_of_each_width() -> Result<()> {
    copies_of::<1>()?;
    copies_of::<2>()?;
    copies_of::<4>()
}

#[kernel(arch = "sm_80")]
fn read_too_early(x: Global<u32>, mut out: Global<u32>, mistake: u32) {
    let mut tile = shared!([u32; 256]);
    let t = thread_idx().x;
    pipeline::copy4(&mut tile, 4 * t, x, 4 * t);
    if mistake != NO_COMMIT {
        pipeline::commit();
    }
    match mistake {
        NO_COMMIT => pipeline::wait::<0>(),
        SHORT_WAIT => pipeline::wait::<1>(),
        _ => {}
    }
    sync_threads();
    if mistake == LATE_WAIT {
        pipeline::wait::<0>();
    }
    // Only the late wait needs another thread's copy to go wrong.
    out[t] = tile[4 * if mistake == LATE_WAIT { 63 - t } else { t }];
}

fn misuse(mistake: u32) -> Result<()> {
    let (x, mut out) = (DeviceBuffer::from_slice(&[1; 256])?, DeviceBuffer::zeroed(64)?);
    read_too_early(Launch::new(1, 64), &x, &mut out, mistake)?;
    synchronize()
}
