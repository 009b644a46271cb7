//! Histograms that load a byte at a time, with at most one set of bins for each block.

use common::attempt::Attempt;
use common::attempt::Verdict::{Fails, Misses, Passes};
use warplab::emulator::Kind::{DataRace, UninitializedRead, WrongResult};
use warplab::prelude::*;

use crate::judge::histogram::judge;

const BINS: usize = 256;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    GlobalAtomics,
    ShortBlocks,
    OneBlockCounts,
    StartsSmall,
    VisitsTheHost,
    PlainAddition,
    NeverCleared,
    WholeWordsOnly,
    CountsPadding,
    ByteCounters,
}

/// A block has a thread for each bin.
#[kernel]
fn count(x: Global<u8>, mut counts: Global<u32>, flaw: Flaw) {
    let mut bins = shared!([u32; BINS]);
    let t = thread_idx().x;
    bins[t] = 0;
    sync_threads();
    let end = match flaw {
        Flaw::WholeWordsOnly => x.len() / 4 * 4,
        Flaw::CountsPadding => x.len().next_multiple_of(4),
        _ => x.len(),
    };
    for i in (block_idx().x * BINS + t..end).step_by(grid_dim().x * BINS) {
        let bin = if i < x.len() { usize::from(x[i]) } else { 0 };
        match flaw {
            Flaw::GlobalAtomics => _ = counts.atomic_add(bin, 1),
            Flaw::PlainAddition => bins[bin] += 1,
            _ => _ = bins.atomic_add(bin, 1),
        }
    }
    sync_threads();
    if bins[t] > 0 {
        counts.atomic_add(t, if flaw == Flaw::ByteCounters { bins[t] % 256 } else { bins[t] });
    }
}

/// A block for each bin.
#[kernel]
fn clear(mut counts: Global<u32>) {
    counts[block_idx().x] = 0;
}

pub fn all() -> Vec<Attempt> {
    let attempt = |name, flaw, verdict| {
        let task = judge(move |x, counts| {
            match flaw {
                Flaw::NeverCleared => {}
                Flaw::OneBlockCounts => clear(Launch::new(BINS, 1), counts)?,
                _ => counts.set_zero()?,
            }
            if flaw == Flaw::VisitsTheHost {
                counts.as_host_vec()?;
            }
            if flaw == Flaw::StartsSmall {
                count(Launch::new(1, BINS), &x.index(..0), counts, flaw)?;
            }
            let most = match flaw {
                Flaw::ShortBlocks => usize::MAX,
                Flaw::OneBlockCounts => 1,
                _ => 8 * sm_count()?,
            };
            count(Launch::new(x.len().div_ceil(2 * BINS).clamp(1, most), BINS), x, counts, flaw)
        });
        Attempt::judged("histogram", name, task, verdict)
    };
    vec![
        attempt("one-set-of-bins", Flaw::None, Passes),
        attempt("global-atomics", Flaw::GlobalAtomics, Misses("atomics")),
        attempt("short-blocks", Flaw::ShortBlocks, Misses("atomics")),
        attempt("a-small-launch-first", Flaw::StartsSmall, Passes),
        attempt("one-block-counts", Flaw::OneBlockCounts, Misses("blocks per SM")),
        attempt("downloads-the-counts", Flaw::VisitsTheHost, Misses("copied to the host")),
        attempt("plain-addition", Flaw::PlainAddition, Fails(DataRace, "bins")),
        attempt("counts-not-cleared", Flaw::NeverCleared, Fails(UninitializedRead, "counts")),
        attempt("whole-words-only", Flaw::WholeWordsOnly, Fails(WrongResult, "up to 0, for a")),
        attempt("counts-padding", Flaw::CountsPadding, Fails(WrongResult, "up to 4, for a")),
        attempt("byte-counters", Flaw::ByteCounters, Fails(WrongResult, "should be 256")),
    ]
}
