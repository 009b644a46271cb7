//! `gpu_printf!` gives the same text on both back ends.

use common::compare::{Mismatch, Output};
use common::{Answer, Axis, Case, Cost, Size, Sizes, Task};
use warplab::prelude::*;

const EXPECTED: &str = "plain 100% {braces}\n\
                        -7 255 18446744073709551615 1 1.500000 -0.125000\n\
                        [   42] [00042] [  3.14] [-001.5] [ff] [0000beef] é\n";

#[kernel]
fn print(answer: i32) {
    gpu_printf!("plain 100% {{braces}}\n");
    gpu_printf!("{} {} {} {} {} {}\n", -7i8, 255u8, u64::MAX, true, 1.5f32, -0.125f64);
    gpu_printf!("[{answer:5}] [{answer:05}] [{:6.2}] [{:06.1}] ", std::f32::consts::PI, -1.5f32);
    gpu_printf!("[{:x}] [{:08x}] é\n", 255usize, 0xBEEFu32);
}

pub struct Printing;

impl Task for Printing {
    fn sizes(&self) -> Sizes {
        let (axes, one) = (vec![Axis::new("threads", 1).within(1..=1)], Size::from([1]));
        Sizes {
            axes,
            edges: vec![one.clone()],
            measured: one,
            large: Vec::new(),
            timed: None,
            bench: Vec::new(),
        }
    }

    fn cost(&self, _: &Size) -> Cost {
        Cost::default()
    }

    fn run(&self, _: &Case) -> Result<Answer> {
        print(Launch::new(1, 1), 42)?;
        Ok(Answer::default())
    }

    fn judge(&self, _: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        Ok(Output::vector("text", 1)
            .equal_to(&[answer.printed.replace("\r\n", "\n").as_str()], &[EXPECTED]))
    }
}
