//! From a failing case to the smallest one, and to the shapes that pass.

use std::cell::RefCell;

use anyhow::Result;
use proptest::test_runner::TestCaseError;
use warplab::emulator::Kind;

use super::{Place, Trial, Trials};
use lab_task::strategy::{self, SizeTree};
use lab_task::{Size, Sizes};

/// The work that shrinking and probing may each spend: a second or two in the emulator.
const STEP_BUDGET: f64 = 6e7;

/// The smallest case that fails in the same way as `failed`.
pub fn shrink(failed: Trial, trials: &mut Trials<'_>) -> Result<Trial> {
    // A crash or a timeout takes long each time, and the user's own data has no smaller form.
    let is_slow = failed.has(Kind::Timeout)
        || failed.has(Kind::CompileError)
        || failed.answer.is_none() && failed.report.steps == 0;
    if is_slow || !failed.case.files.is_empty() {
        return Ok(failed);
    }
    let task = &*trials.exercise.task;
    let (start, place, kind) = (failed.case.clone(), failed.place, failed.findings[0].kind);
    let budget = if place == Place::Emulator { STEP_BUDGET } else { 1000.0 * STEP_BUDGET };
    let state = RefCell::new((trials, Ok(failed), budget));

    let tree = SizeTree::new(&task.sizes().axes, start.size.clone());
    // The smallest failure is kept on the way, so the runner's own result says nothing new.
    let _ = strategy::runner(start.seed).run_one(tree, |size| {
        let (trials, smallest, budget) = &mut *state.borrow_mut();
        if size == start.size {
            return Err(TestCaseError::fail("it failed before"));
        }
        *budget -= task.cost(&size).steps;
        if *budget < 0.0 || smallest.is_err() {
            return Ok(());
        }
        match trials.run(&start.clone().at_size(size), place) {
            Ok(trial) if !trial.has(kind) => Ok(()),
            failed => {
                *smallest = failed;
                Err(TestCaseError::fail("it fails"))
            }
        }
    });
    state.into_inner().1
}

/// Families of shapes that pass although `failed` does not, in words.
pub fn passing_shapes(failed: &Trial, trials: &mut Trials<'_>) -> Result<Vec<String>> {
    let depends_on_shape =
        [Kind::WrongResult, Kind::OutOfBounds, Kind::UninitializedRead, Kind::Misaligned];
    if failed.place != Place::Emulator
        || !failed.case.files.is_empty()
        || !depends_on_shape.contains(&failed.findings[0].kind)
    {
        return Ok(Vec::new());
    }
    let task = &*trials.exercise.task;
    let (sizes, mut budget) = (task.sizes(), STEP_BUDGET);
    let mut all_pass = |family: Vec<Size>| -> Result<bool> {
        for size in family {
            budget -= task.cost(&size).steps;
            let case = failed.case.clone().at_size(size);
            if !sizes.allows(&case.size)
                || budget < 0.0
                || !trials.run(&case, Place::Emulator)?.passed()
            {
                return Ok(false);
            }
        }
        Ok(true)
    };

    let (mut found, rank) = (Vec::new(), sizes.axes.len());
    let extents = &failed.case.size;
    if extents.iter().any(|&extent| extent != extents[0]) {
        let (step, longest) = (sizes.axes[0].step, extents.iter().copied().max().unwrap_or(0));
        let more = if step == 1 { [0, 3, 36] } else { [0, step, 2 * step] };
        if all_pass(more.map(|more| Size(vec![longest + more; rank])).into())? {
            found.push("the square shapes that were tried".to_owned());
        }
    }
    'tiles: for tile in [4, 8, 16, 32, 64, 128, 256, 512, 1024] {
        // One axis at a time says more than all of them together.
        let singles = (0..rank).filter(|_| rank > 1).map(|axis| vec![axis]);
        for axes in singles.chain([(0..rank).collect()]) {
            let is_ragged = axes.iter().any(|&axis| !extents[axis].is_multiple_of(tile));
            if is_ragged && all_pass(multiples(&sizes, extents, &axes, tile))? {
                let names: Vec<_> = axes.iter().map(|&axis| sizes.axes[axis].name).collect();
                let verb = if names.len() == 1 { "is a multiple" } else { "are multiples" };
                found.push(format!(
                    "the shapes that were tried in which {} {verb} of {tile}",
                    names.join(", ")
                ));
                break 'tiles;
            }
        }
    }
    Ok(found)
}

/// Shapes with multiples of `tile` along `axes`. None is smaller than `failing`, since a small shape may
/// pass merely because it fits in one block.
fn multiples(sizes: &Sizes, failing: &Size, axes: &[usize], tile: usize) -> Vec<Size> {
    let shape = |turn: usize| {
        let extents =
            sizes.axes.iter().zip(failing.iter()).enumerate().map(|(position, (axis, extent))| {
                let choice = if turn == 0 { 0 } else { (position + turn) % 3 };
                if axes.contains(&position) {
                    (extent.div_ceil(tile).max(1) + choice) * tile
                } else {
                    extent + [0, 36, 18][choice] / axis.step * axis.step
                }
            });
        Size(extents.collect())
    };
    let mut shapes: Vec<_> = (0..4).map(shape).collect();
    shapes.sort();
    shapes.dedup();
    shapes
}
