//! Flawed answers to the exercises about kernels.

use warplab::prelude::*;

use super::super::basic::{hello, saxpy, vector_add};
use super::super::intermediate::{clamp, grey};
use super::{Flawed, failed, slow};
use crate::tasks::clamp::Clamp;
use crate::tasks::elementwise::Elementwise::{Add, Product, Saxpy};
use crate::tasks::global_index::GlobalIndex;
use crate::tasks::grey::Grey;
use crate::tasks::hello::{Hello, Promises};

const WASTE: &str = "bytes that memory moved";
const NO_KERNEL: &str = "no kernel computed it";

pub fn answers() -> Vec<Flawed> {
    let greeting = |hello| Hello { hello, promises: hello::promises };
    let clamping = || Clamp { clamp: clamp::clamp, on_cpu: clamp::on_cpu, on_gpu: clamp::on_gpu };
    vec![
        failed("hello::one_block", greeting(|_, threads| hello::hello(1, threads)), "of block 1"),
        failed(
            "hello::twice",
            greeting(|blocks, threads| {
                hello::hello(blocks, threads).and(hello::hello(blocks, threads))
            }),
            "2 lines were printed",
        ),
        failed(
            "hello::trusts_blocks",
            Hello {
                hello: hello::hello,
                promises: || Promises { blocks_run_in_order: true, ..hello::promises() },
            },
            "blocks_run_in_order",
        ),
        failed("global-index::on_the_host", GlobalIndex(|len| Ok((0..len).collect())), NO_KERNEL),
        slow("vector-add::one_thread", Add(|a, b| add_in_chunks(1, 1, a, b)), "threads for each"),
        slow(
            "vector-add::blocks_of_one",
            Add(|a, b| add_in_chunks(a.len().max(1), 1, a, b)),
            WASTE,
        ),
        failed("saxpy::swapped", Saxpy(|a, x, y| saxpy::saxpy(a, y, x)), "`y`"),
        slow("grid-stride::thread_each", Add(vector_add::add), "blocks for each SM"),
        slow(
            "grid-stride::one_block",
            Add(|a, b| add_in_chunks(1, 256, a, b)),
            "blocks for each SM",
        ),
        slow("grid-stride::chunks", Add(|a, b| add_in_chunks(4 * sm_count()?, 256, a, b)), WASTE),
        slow(
            "elementwise-product::flat",
            Product(|a, b, rows, columns| multiply((256, 1), a, b, rows, columns)),
            "y axis",
        ),
        slow(
            "elementwise-product::rows_along_x",
            Product(|a, b, rows, columns| multiply((32, 2), a, b, rows, columns)),
            WASTE,
        ),
        slow("grey::sends_floats", Grey(grey_after_sending_floats), "bytes copied"),
        failed("grey::blue_first", Grey(grey_of_bgr), "`grey"),
        failed("clamp::keeps_nan", Clamp { clamp: f32::clamp, ..clamping() }, "for the value NaN"),
        failed(
            "clamp::on_the_host",
            Clamp {
                on_gpu: |values, low, high| Ok(clamp::on_cpu(values, low, high)),
                ..clamping()
            },
            NO_KERNEL,
        ),
    ]
}

/// Each thread takes a run of neighbouring elements.
#[kernel]
fn add_chunk(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    let chunk = c.len().div_ceil(grid_dim().x * block_dim().x);
    let first = (block_idx().x * block_dim().x + thread_idx().x) * chunk;
    for i in first..c.len().min(first + chunk) {
        c[i] = a[i] + b[i];
    }
}

fn add_in_chunks(blocks: usize, threads: usize, a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let mut c = DeviceBuffer::zeroed(a.len())?;
    add_chunk(Launch::new(blocks, threads), &a, &b, &mut c)?;
    Ok(c.as_host_vec()?)
}

/// Neighbouring threads take neighbouring rows.
#[kernel]
fn multiply_down(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, rows: usize, columns: usize) {
    let row = block_idx().x * block_dim().x + thread_idx().x;
    let column = block_idx().y * block_dim().y + thread_idx().y;
    if row < rows && column < columns {
        let i = row * columns + column;
        c[i] = a[i] * b[i];
    }
}

fn multiply(
    block: (usize, usize),
    a: &[f32],
    b: &[f32],
    rows: usize,
    columns: usize,
) -> Result<Vec<f32>> {
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let mut c = DeviceBuffer::zeroed(a.len())?;
    let grid = (rows / block.0 + 1, columns / block.1 + 1);
    multiply_down(Launch::new(grid, block), &a, &b, &mut c, rows, columns)?;
    Ok(c.as_host_vec()?)
}

fn grey_after_sending_floats(rgb: &[u8]) -> Result<Vec<u8>> {
    let floats: Vec<_> = rgb.iter().copied().map(f32::from).collect();
    DeviceBuffer::from_slice(&floats)?;
    grey::to_grey(rgb)
}

fn grey_of_bgr(rgb: &[u8]) -> Result<Vec<u8>> {
    let bgr: Vec<_> = rgb.chunks(3).flat_map(|pixel| pixel.iter().rev()).copied().collect();
    grey::to_grey(&bgr)
}
