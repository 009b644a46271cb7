//! The device operations as PTX.
//!
//! Without `rust-src` this is compiled for the host instead, only so that kernels can be type-checked
//! against it. The one thing that the host's compiler cannot read is PTX, so `asm!` is emptied then.

#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

#[cfg(not(target_arch = "nvptx64"))]
macro_rules! asm {
    ($($ptx:tt)*) => {
        unreachable!("this build is only type-checked")
    };
}

mod atomic;
mod bulk;
mod integer;
mod math;
mod memory;
mod pipeline;
mod print;
mod tensor;
#[cfg(target_arch = "nvptx64")]
mod trig;
mod warpgroup;

pub use bulk::*;
pub use integer::*;
pub use math::{FloatMath, approximate};
pub use memory::{InConstant, InGlobal, InShared};
pub use pipeline::*;
pub use tensor::*;
pub use warpgroup::*;

use super::Shuffle;

pub const CHECKS_BOUNDS: bool = cfg!(warplab_checked);

// LLVM knows that it must not copy these intrinsics into the arms of a branch. It would copy `asm!`.
#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    safe fn barrier(number: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_barrier(mask: u32);
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(mask: u32, value: u32, source: u32, limit: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(mask: u32, value: u32, delta: u32, limit: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(mask: u32, value: u32, delta: u32, limit: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(mask: u32, value: u32, flipped: u32, limit: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(mask: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn lane_register() -> u32;
}

macro_rules! special_registers {
    ($($name:ident: $x:literal $y:literal $z:literal)*) => {$(
        #[inline(always)]
        pub fn $name() -> [usize; 3] {
            unsafe extern "C" {
                #[link_name = $x]
                safe fn x() -> u32;
                #[link_name = $y]
                safe fn y() -> u32;
                #[link_name = $z]
                safe fn z() -> u32;
            }
            [x() as usize, y() as usize, z() as usize]
        }
    )*};
}

special_registers! {
    thread_idx: "llvm.nvvm.read.ptx.sreg.tid.x" "llvm.nvvm.read.ptx.sreg.tid.y" "llvm.nvvm.read.ptx.sreg.tid.z"
    block_dim: "llvm.nvvm.read.ptx.sreg.ntid.x" "llvm.nvvm.read.ptx.sreg.ntid.y" "llvm.nvvm.read.ptx.sreg.ntid.z"
    block_idx: "llvm.nvvm.read.ptx.sreg.ctaid.x" "llvm.nvvm.read.ptx.sreg.ctaid.y" "llvm.nvvm.read.ptx.sreg.ctaid.z"
    grid_dim: "llvm.nvvm.read.ptx.sreg.nctaid.x" "llvm.nvvm.read.ptx.sreg.nctaid.y" "llvm.nvvm.read.ptx.sreg.nctaid.z"
}

#[inline(always)]
pub fn lane_id() -> usize {
    lane_register() as usize
}

#[inline(always)]
pub fn sync_threads() {
    barrier(0);
}

#[inline(always)]
pub fn sync_warp(mask: u32) {
    warp_barrier(mask);
}

#[inline(always)]
pub fn fence_device() {
    // SAFETY: a fence changes no value.
    unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) }
}

#[inline(always)]
pub fn fence_block() {
    // SAFETY: a fence changes no value.
    unsafe { asm!("fence.acq_rel.cta;", options(nostack)) }
}

#[inline(always)]
pub fn shuffle(how: Shuffle, _: crate::update::Class, mask: u32, value: u32, operand: u32) -> u32 {
    // The last argument is the farthest lane that can be a source.
    match how {
        Shuffle::Index => shuffle_index(mask, value, operand, 31),
        Shuffle::Up => shuffle_up(mask, value, operand, 0),
        Shuffle::Down => shuffle_down(mask, value, operand, 31),
        Shuffle::Xor => shuffle_xor(mask, value, operand, 31),
    }
}

#[inline(always)]
pub fn ballot(_name: &'static str, mask: u32, vote: bool) -> u32 {
    vote_ballot(mask, vote)
}

/// What the code that `#[kernel]` generates calls.
pub mod generated {
    pub use super::bulk::MapParameter;
    pub use super::print::{Argument, Template, print};
}
