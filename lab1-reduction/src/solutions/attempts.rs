//! Other answers that students give, and the verdict that each must get.

use common::attempt::Attempt;
use common::attempt::Verdict::{Fails, Misses, Passes};
use common::reduction::{Operation, Reduction, sizes};
use warplab::emulator::Kind;
use warplab::prelude::*;

use super::intermediate;

const THREADS: usize = 1024;

type Reduce = fn(&DeviceSlice<f32>, &mut DeviceSlice<f32>) -> Result<()>;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Tree {
    /// That of the basic level.
    Interleaved,
    /// The same pairs, added by the first threads.
    Strided,
    Folded,
    /// No barrier once a single warp is left.
    Lockstep,
    /// Threads beyond the end leave their slots alone.
    UnfilledSlots,
    /// Threads beyond the end return at once.
    EarlyReturn,
    UnguardedSecondLoad,
}

#[kernel]
fn tree_sum(tree: Tree, x: Global<f32>, mut result: Global<f32>) {
    let mut sums = dynamic_shared!(f32);
    let t = thread_idx().x;
    if t < x.len() {
        let has_second = t + THREADS < x.len() || tree == Tree::UnguardedSecondLoad;
        sums[t] = x[t] + if has_second { x[t + THREADS] } else { 0.0 };
    } else if tree != Tree::UnfilledSlots {
        sums[t] = 0.0;
        if tree == Tree::EarlyReturn {
            return;
        }
    }
    for step in 0..THREADS.ilog2() {
        let (stride, half) = (1 << step, THREADS >> (step + 1));
        if tree != Tree::Lockstep || half >= WARP_SIZE {
            sync_threads();
        }
        let (is_active, slot, distance) = match tree {
            Tree::Interleaved => (t.is_multiple_of(2 * stride), t, stride),
            Tree::Strided => (t < half, 2 * stride * t, stride),
            _ => (t < half, t, half),
        };
        if is_active {
            sums[slot] += sums[slot + distance];
        }
    }
    if t == 0 {
        result[0] = sums[0];
    }
}

fn by_tree(tree: Tree, x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    tree_sum(Launch::new(1, THREADS).shared_bytes(THREADS * size_of::<f32>()), tree, x, result)
}

#[kernel]
fn lone_sum(x: Global<f32>, mut result: Global<f32>) {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i];
    }
    result[0] = sum;
}

#[kernel]
fn atomic_sum(x: Global<f32>, mut result: Global<f32>) {
    result.atomic_add(0, x[thread_idx().x]);
}

/// One warp, whose lanes all begin with `start`. Unless `all_stay`, those without a value leave.
#[kernel]
fn warp_extreme(x: Global<f32>, mut result: Global<f32>, is_min: bool, start: f32, all_stay: bool) {
    let pick = |a: f32, b: f32| if is_min { a.min(b) } else { a.max(b) };
    if !all_stay && lane_id() >= x.len() {
        return;
    }
    let mut value = start;
    for i in (lane_id()..x.len()).step_by(WARP_SIZE) {
        value = pick(value, x[i]);
    }
    for distance in [16, 8, 4, 2, 1] {
        value = pick(value, warp::shuffle_down(FULL_MASK, value, distance));
    }
    if lane_id() == 0 {
        result[0] = value;
    }
}

pub fn all() -> Vec<Attempt> {
    let basic = |name, sum: Reduce, verdict| {
        Attempt::new(
            "tree",
            name,
            Reduction::new(Operation::Sum, sizes::exactly(512), sum),
            verdict,
        )
    };
    let any_length = |at, operation| {
        move |name, reduce: Reduce, verdict| {
            Attempt::new(at, name, Reduction::new(operation, sizes::one_block(), reduce), verdict)
        }
    };
    let intermediate = any_length("any-length", Operation::Sum);
    let sum = any_length("warp-sum", Operation::Sum);
    let min = any_length("warp-min", Operation::Min);
    let max = any_length("warp-max", Operation::Max);
    vec![
        basic("one-thread", |x, r| lone_sum(Launch::new(1, 1), x, r), Misses("load requests")),
        basic(
            "atomics",
            |x, r| {
                r.set_zero()?;
                atomic_sum(Launch::new(1, x.len()), x, r)
            },
            Misses("atomics"),
        ),
        basic("on-the-host", on_the_host, Fails(Kind::WrongResult, "no kernel computed it")),
        basic(
            "overwrites-the-input",
            |x, r| {
                intermediate::sum(x, r)?;
                lone_sum(Launch::new(1, 1), x, &mut x.index(0))
            },
            Fails(Kind::WrongResult, "`x` was changed"),
        ),
        basic("a-better-tree", intermediate::sum, Passes),
        intermediate("basic-tree", |x, r| by_tree(Tree::Interleaved, x, r), Misses("idle lanes")),
        intermediate("strided", |x, r| by_tree(Tree::Strided, x, r), Misses("bank conflicts")),
        intermediate("fixed-block", |x, r| by_tree(Tree::Folded, x, r), Passes),
        intermediate(
            "lockstep",
            |x, r| by_tree(Tree::Lockstep, x, r),
            Fails(Kind::DataRace, "sums"),
        ),
        intermediate(
            "unfilled-slots",
            |x, r| by_tree(Tree::UnfilledSlots, x, r),
            Fails(Kind::UninitializedRead, "sums"),
        ),
        intermediate(
            "early-return",
            |x, r| by_tree(Tree::EarlyReturn, x, r),
            Fails(Kind::BarrierDivergence, "barrier"),
        ),
        intermediate(
            "unguarded-second-load",
            |x, r| by_tree(Tree::UnguardedSecondLoad, x, r),
            Fails(Kind::OutOfBounds, "index 1024 is outside `x`"),
        ),
        intermediate(
            "no-shared-bytes",
            |x, r| tree_sum(Launch::new(1, THREADS), Tree::Folded, x, r),
            Fails(Kind::OutOfBounds, "sums"),
        ),
        sum("intermediate-tree", intermediate::sum, Misses("stored to shared memory")),
        min(
            "min-from-zero",
            |x, r| warp_extreme(Launch::new(1, WARP_SIZE), x, r, true, 0.0, true),
            Fails(Kind::WrongResult, "is 0.0, and should be 0."),
        ),
        max(
            "max-from-zero",
            |x, r| warp_extreme(Launch::new(1, WARP_SIZE), x, r, false, 0.0, true),
            Fails(Kind::WrongResult, "is 0.0, and should be -0."),
        ),
        min(
            "lanes-leave",
            |x, r| warp_extreme(Launch::new(1, WARP_SIZE), x, r, true, f32::INFINITY, false),
            Fails(Kind::WarpMisuse, "lane"),
        ),
    ]
}

fn on_the_host(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    Ok(result.copy_from(&[x.as_host_vec()?.iter().sum()])?)
}
