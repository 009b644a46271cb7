//! Asynchronous copies on a GPU.

use super::{InGlobal, InShared};
#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

#[inline(always)]
pub fn copy_async(to: InShared, from: InGlobal, bytes: usize) {
    macro_rules! copy {
        ($cache:literal, $bytes:literal) => {
            // SAFETY: `Buffer` keeps both addresses in bounds, and Rust holds no reference to either.
            unsafe {
                asm!(
                    concat!(
                        "{{ .reg .b64 source; cvta.to.global.u64 source, {}; ",
                        "cp.async.", $cache, ".shared.global [{}], [source], ", $bytes, "; }}"
                    ),
                    in(reg64) from.0, in(reg64) to.0, options(nostack),
                )
            }
        };
    }
    // Only the widest copy can go past the L1 cache.
    match bytes {
        4 => copy!("ca", 4),
        8 => copy!("ca", 8),
        _ => copy!("cg", 16),
    }
}

#[inline(always)]
pub fn commit_copies() {
    // SAFETY: it changes no value.
    unsafe { asm!("cp.async.commit_group;", options(nostack)) }
}

#[inline(always)]
pub fn wait_for_copies<const PENDING: usize>() {
    // SAFETY: it only waits.
    unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
}
