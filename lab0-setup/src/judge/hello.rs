//! Judges the greetings as a set, because they may come in any order.

use common::cpp::{Source, call};
use std::collections::BTreeSet;

use common::compare::Mismatch;
use common::{Answer, Axis, Case, Cost, Judge, Size, Sizes, Task, Values};
use warplab::{Result, WARP_SIZE};

use super::packing::{pack, unpack};
use super::sizes::cost_per_element;
use crate::given::hello::Promises;

pub fn judge(hello: fn(usize, usize) -> Result<()>, promises: fn() -> Promises) -> Judge {
    Judge::new(Hello { hello, promises })
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(
        |blocks, threads| call!(hello(blocks, threads)),
        || {
            // Each starts as the wrong answer. If the call fails, that is reported as a compile error.
            let [mut blocks, mut warps, mut launches] = [true, true, false];
            let _ = call!(promises(
            blocks_run_in_order = &mut blocks,
            warps_of_a_block_run_in_order = &mut warps,
            launches_run_in_order = &mut launches,
        ) -> ());
            Promises {
                blocks_run_in_order: blocks,
                warps_of_a_block_run_in_order: warps,
                launches_run_in_order: launches,
            }
        },
    )
}

pub struct Hello {
    pub hello: fn(usize, usize) -> Result<()>,
    pub promises: fn() -> Promises,
}

impl Task for Hello {
    fn sizes(&self) -> Sizes {
        Sizes {
            // A GPU keeps only so many lines until the host waits.
            axes: vec![
                Axis::new("blocks", 4).within(1..=16),
                Axis::new("threads", 70).within(1..=128),
            ],
            edges: [[1, 1], [1, 2], [2, 1], [1, 33], [3, 65]].map(Size::from).into(),
            measured: [3, 2].into(),
            large: Vec::new(),
            timed: None,
            bench: Vec::new(),
        }
    }

    fn cost(&self, size: &Size) -> Cost {
        cost_per_element(size, 0.0, 0.0, 0.0)
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn is_about_printing(&self) -> bool {
        true
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let [blocks, threads] = case.size.extents();
        (self.hello)(blocks, threads)?;
        pack(&(self.promises)())
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        Ok(wrong_greeting(&case.size, &answer.printed).or(wrong_promise(&unpack(answer)?)))
    }
}

fn greeting(block: usize, thread: usize) -> String {
    format!("Hello from thread {thread} of block {block}, in warp {}", thread / WARP_SIZE)
}

fn wrong_greeting(size: &Size, printed: &str) -> Option<Mismatch> {
    let [blocks, threads] = size.extents();
    let all: Vec<_> = (0..blocks * threads).map(|i| greeting(i / threads, i % threads)).collect();
    let lines: BTreeSet<_> = printed.lines().collect();
    let count = printed.lines().count();
    let message = match all.iter().find(|line| !lines.contains(line.as_str())) {
        Some(missing) => format!("no thread printed the line `{missing}`"),
        None if count > all.len() => {
            format!("{count} lines were printed, and should be {}", all.len())
        }
        None => return None,
    };
    let help =
        "let each thread call `gpu_printf!` once, with exactly these words and a closing `\\n`";
    Some(Mismatch::new(message).with_help(help))
}

fn wrong_promise(promises: &Promises) -> Option<Mismatch> {
    let (field, options) = if promises.blocks_run_in_order {
        ("blocks_run_in_order", "--grid 4 --block 1")
    } else if promises.warps_of_a_block_run_in_order {
        ("warps_of_a_block_run_in_order", "--grid 1 --block 96")
    } else if !promises.launches_run_in_order {
        ("launches_run_in_order", "--launches 3")
    } else {
        return None;
    };
    let help = format!(
        "run `cargo run -p lab0-setup -- hello {options} --backend emulator --seed 1`, and then with other seeds"
    );
    // Only this case's greetings have been judged, so the message says nothing of them.
    Some(Mismatch::new(format!("`{field}` is not what CUDA promises")).with_help(help))
}
