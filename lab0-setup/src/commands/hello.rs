//! The `hello` command.

use std::process::{Command, ExitCode};

use anyhow::ensure;
use clap::Args;
use common::{Context, Size, render};
use serde_json::json;
use warplab::Backend;
use warplab::cust::context::{CurrentContext, ResourceLimit};
use warplab::emulator::Shape;
use warplab::emulator::limits::{MAX_BLOCK, MAX_THREADS_PER_BLOCK};
use warplab::prelude::*;

const MAX_LINES: usize = 8192;
/// A GPU holds what kernels print until the host waits, and drops the oldest text if it runs out.
const PRINT_BUFFER_BYTES: usize = 1024 * MAX_LINES;

#[derive(Args)]
pub struct Options {
    /// The blocks, such as 2, 2x2 or 2x2x2
    #[arg(long, default_value = "2", value_parser = shape)]
    grid: Shape,

    /// The threads in each block, such as 8, 2x2 or 2x2x2
    #[arg(long, default_value = "8", value_parser = shape)]
    block: Shape,

    /// Launch the kernel this many times, without waiting in between
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    launches: u16,
}

fn shape(text: &str) -> Result<Shape, String> {
    let extents: Size = text.parse()?;
    if extents.len() > 3 || extents.contains(&0) {
        return Err("a shape is X, XxY or XxYxZ, and each of them is at least 1".to_owned());
    }
    Ok(Shape(std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1))))
}

/// Each line is one call, because the calls of different threads may interleave.
#[kernel]
fn say_where(launch: u16) {
    let (block, thread, size) = (block_idx(), thread_idx(), block_dim());
    let warp = ((thread.z * size.y + thread.y) * size.x + thread.x) / WARP_SIZE;
    gpu_printf!(
        "launch {launch}  block ({}, {}, {})  thread ({}, {}, {})  warp {warp}\n",
        block.x,
        block.y,
        block.z,
        thread.x,
        thread.y,
        thread.z
    );
}

pub fn run(options: &Options, context: &Context<'_>) -> anyhow::Result<ExitCode> {
    options.check()?;
    if context.json {
        let printed = match &context.settings.gpu {
            Some(gpu) => options.capture_on_gpu(gpu.ordinal)?,
            None => options.launch(context)?,
        };
        let lines: Vec<_> = printed.lines().filter(|line| line.starts_with("launch ")).collect();
        let fields = [
            ("grid", json!(options.grid)),
            ("block", json!(options.block)),
            ("lines", json!(lines)),
        ];
        render::print(&render::json::object(&context.heading, context.settings.seed, fields));
        return Ok(ExitCode::SUCCESS);
    }

    let place = match &context.settings.gpu {
        Some(gpu) => format!("on {}", gpu.info.name),
        None => format!("in the emulator, in the order of `--seed {}`", context.settings.seed),
    };
    render::print(&format!("A grid of {} with blocks of {}, {place}", options.grid, options.block));
    if let Some(why) = &context.heading.why_no_gpu {
        render::print(&format!("No GPU is used, because {why}"));
    }
    render::print("");
    options.launch(context)?.lines().for_each(render::print);
    Ok(ExitCode::SUCCESS)
}

impl Options {
    /// A GPU would say only "invalid argument".
    fn check(&self) -> anyhow::Result<()> {
        let (threads, depth) = (self.block.count(), self.block.0[2]);
        ensure!(
            threads <= MAX_THREADS_PER_BLOCK,
            "a block has at most {MAX_THREADS_PER_BLOCK} threads, not {}; use more blocks",
            self.block
        );
        ensure!(depth <= MAX_BLOCK[2], "a block's z is at most {}, not {depth}", MAX_BLOCK[2]);
        let lines = self.grid.count().saturating_mul(threads * usize::from(self.launches));
        ensure!(
            lines <= MAX_LINES,
            "that would print more than the limit of {MAX_LINES} lines; use fewer threads"
        );
        Ok(())
    }

    /// What the emulator printed. A GPU's driver writes straight to standard output instead.
    fn launch(&self, context: &Context<'_>) -> anyhow::Result<String> {
        let session = context.session()?;
        if warplab::backend() == Backend::Gpu {
            CurrentContext::set_resource_limit(ResourceLimit::PrintfFifoSize, PRINT_BUFFER_BYTES)?;
        }
        let [grid, block] = [self.grid, self.block].map(|Shape([x, y, z])| Dim3 { x, y, z });
        (0..self.launches)
            .try_for_each(|launch| say_where(Launch::new(grid, block), launch))
            .and_then(|()| synchronize())
            .map_err(Error::into_anyhow)?;
        Ok(session.finish().printed)
    }

    /// Runs the command in a process of its own, to keep the driver's text out of the JSON.
    fn capture_on_gpu(&self, ordinal: u32) -> anyhow::Result<String> {
        let output = Command::new(std::env::current_exe()?)
            .args(["hello", "--backend=gpu", &format!("--device={ordinal}")])
            .args([format!("--grid={}", self.grid), format!("--block={}", self.block)])
            .arg(format!("--launches={}", self.launches))
            .output()?;
        ensure!(
            output.status.success(),
            "the launch failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
