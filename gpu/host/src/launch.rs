//! The shape of a launch.

use cust::context::CurrentContext;
use cust::stream::Stream;
use warplab_emulator::Shape;

use crate::{Dim3, Result};

/// A kernel's first argument: what CUDA C++ writes as `<<<grid, block, shared_bytes, stream>>>`.
#[derive(Clone, Copy, Debug)]
#[must_use = "a launch does nothing until it is passed to a kernel"]
pub struct Launch<'a> {
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) shared_bytes: usize,
    pub(crate) large_shared: bool,
    pub(crate) stream: Option<&'a Stream>,
}

impl<'a> Launch<'a> {
    /// `grid` blocks of `block` threads each, on the default stream. Each is `x`, `(x, y)` or
    /// `(x, y, z)`.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Self {
        Self {
            grid: grid.into(),
            block: block.into(),
            shared_bytes: 0,
            large_shared: false,
            stream: None,
        }
    }

    /// The size, in bytes, of each block's `dynamic_shared!` array.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Lets a block use more than 48 KiB of shared memory, on a card that has it.
    #[doc(alias = "cudaFuncAttributeMaxDynamicSharedMemorySize")]
    pub fn allow_large_shared(self) -> Self {
        Self { large_shared: true, ..self }
    }

    /// Queues the kernel on `stream`.
    pub fn stream(self, stream: &'a Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }
}

/// Waits for all queued work. A kernel's fault comes back here, not from its launch.
#[doc(alias = "cudaDeviceSynchronize")]
#[track_caller]
pub fn synchronize() -> Result<()> {
    Ok(CurrentContext::synchronize()?)
}

pub(crate) fn shape(Dim3 { x, y, z }: Dim3) -> Shape {
    Shape([x, y, z])
}
