//! Determinants by plain Gaussian elimination, with one thread at work on each matrix.

use common::attempt::Attempt;
use common::attempt::Verdict::{self, Fails, Misses};
use warplab::Writable;
use warplab::emulator::Kind::WrongResult;
use warplab::prelude::*;

use crate::judge::determinant::judge;

const THREADS: usize = 32;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    NoSign,
    NoSearch,
    NegativeZero,
    SkipsAColumn,
}

/// Gaussian elimination in place, by one thread.
#[device]
fn gauss<P: Writable>(mut a: warplab::Buffer<u32, P, 2>, p: u64, flaw: Flaw) -> u32 {
    let [n, _] = a.shape();
    let (mut product, mut is_negated) = (1, false);
    for k in 0..n {
        let end = if flaw == Flaw::NoSearch { k + 1 } else { n };
        let Some(found) = (k..end).find(|&i| a[(i, k)] != 0) else {
            product *= u64::from(flaw == Flaw::SkipsAColumn);
            continue;
        };
        is_negated ^= found != k && flaw != Flaw::NoSign;
        for j in k..n {
            let displaced = a[(k, j)];
            a[(k, j)] = a[(found, j)];
            a[(found, j)] = displaced;
        }
        let pivot = u64::from(a[(k, k)]);
        product = product * pivot % p;
        let inverse = (0..31).rev().fold(1, |power: u64, bit| {
            power * power % p * if ((p - 2) >> bit) % 2 == 1 { pivot } else { 1 } % p
        });
        for i in k + 1..n {
            let factor = p - u64::from(a[(i, k)]) * inverse % p;
            for j in k + 1..n {
                a[(i, j)] = ((u64::from(a[(i, j)]) + factor * u64::from(a[(k, j)])) % p) as u32;
            }
        }
    }
    let signed = if is_negated { p - product } else { product };
    (if flaw == Flaw::NegativeZero { signed } else { signed % p }) as u32
}

#[kernel]
fn in_global(mut copy: Global<u32>, mut determinants: Global<u32>, n: usize, prime: u32) {
    let i = block_idx().x * THREADS + thread_idx().x;
    if i < determinants.len() {
        determinants[i] = gauss(copy.slice(i * n * n..).matrix(n, n), prime.into(), Flaw::None);
    }
}

#[kernel]
fn in_shared(
    matrices: Global<u32>,
    mut determinants: Global<u32>,
    n: usize,
    prime: u32,
    flaw: Flaw,
) {
    let mut entries = shared!([u32; 32 * 32]);
    for at in (thread_idx().x..n * n).step_by(THREADS) {
        entries[at] = matrices[block_idx().x * n * n + at];
    }
    sync_threads();
    if thread_idx().x == 0 {
        determinants[block_idx().x] = gauss(entries.matrix(n, n), prime.into(), flaw);
    }
}

fn attempt(name: &'static str, flaw: Flaw, verdict: Verdict) -> Attempt {
    let task = judge(move |matrices, determinants, n, prime| match determinants.len() {
        0 => Ok(()),
        count => in_shared(Launch::new(count, THREADS), matrices, determinants, n, prime, flaw),
    });
    Attempt::judged("determinant", name, task, verdict)
}

pub fn all() -> Vec<Attempt> {
    let in_global_memory = || {
        judge(|matrices, determinants, n, prime| {
            let mut copy = DeviceBuffer::from_slice(&matrices.as_host_vec()?)?;
            let launch = Launch::new(determinants.len() / THREADS + 1, THREADS);
            in_global(launch, &mut copy, determinants, n, prime)
        })
    };
    vec![
        Attempt::judged("determinant", "in-global-memory", in_global_memory(), Misses("sectors")),
        Attempt::judged(
            "determinant",
            "by-way-of-the-host",
            in_global_memory(),
            Misses("to the host"),
        ),
        attempt("in-shared-memory", Flaw::None, Misses("stored to shared memory")),
        attempt("swaps-keep-the-sign", Flaw::NoSign, Fails(WrongResult, "its sign is wrong")),
        attempt("gives-up-at-a-zero", Flaw::NoSearch, Fails(WrongResult, "is not singular")),
        attempt("skips-an-empty-column", Flaw::SkipsAColumn, Fails(WrongResult, "is singular")),
        attempt("negates-zero", Flaw::NegativeZero, Fails(WrongResult, "it is not reduced")),
    ]
}
