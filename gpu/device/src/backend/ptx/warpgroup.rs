//! Warpgroup products on a GPU.

use super::InShared;
#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

/// A GPU needs no record of its groups.
#[derive(Clone, Copy, Default)]
pub struct ProductGroup(());

/// Calls `$macro` with the positions of all sums but the first.
macro_rules! with_positions {
    ($macro:ident) => {
        $macro!(
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
            33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
        )
    };
}

/// Keeps LLVM from moving a use of the sums across the instructions before and after this one. It
/// cannot know that a product goes on writing them after its own instruction.
#[inline(always)]
fn pin(sums: &mut [f32; 64]) {
    macro_rules! mention {
        ($($i:tt)*) => {
            // SAFETY: it is a comment.
            unsafe {
                asm!(
                    concat!("// {0}", $(" {", $i, "}"),*),
                    inout(reg32) sums[0], $(inout(reg32) sums[$i],)* options(nostack),
                )
            }
        };
    }
    with_positions!(mention)
}

/// Says where an operand's matrices of 8×8 lie, in units of 16 bytes: the first, the step to the next
/// along K, and the step to the next eight lines. The zeros in the top bits mean "not swizzled".
#[inline(always)]
fn descriptor([first, second]: [InShared; 2]) -> u64 {
    let field = |bytes: usize| u64::from((bytes as u32 & 0x3_FFFF) >> 4);
    let gap = second.0.addr().wrapping_sub(first.0.addr());
    field(first.0.addr()) | field(gap) << 16 | field(128) << 32
}

#[inline(always)]
pub fn begin_products(sums: &mut [f32; 64]) {
    pin(sums);
    // SAFETY: a fence changes no value.
    unsafe { asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

#[inline(always)]
pub fn start_product(sums: &mut [f32; 64], a: [InShared; 2], b: [InShared; 2], keeps: bool) {
    macro_rules! product {
        ($($i:tt)*) => {
            // SAFETY: `Operand` keeps both operands in bounds, and any bits make floats.
            unsafe {
                asm!(
                    concat!(
                        "{{ .reg .pred keeps; setp.ne.b32 keeps, {keeps}, 0; ",
                        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {{{0}", $(", {", $i, "}",)*
                        "}}, {a}, {b}, keeps, 1, 1, 0, 0; }}"
                    ),
                    inout(reg32) sums[0], $(inout(reg32) sums[$i],)*
                    a = in(reg64) descriptor(a),
                    b = in(reg64) descriptor(b),
                    keeps = in(reg32) u32::from(keeps),
                    options(nostack),
                )
            }
        };
    }
    with_positions!(product)
}

#[inline(always)]
pub fn commit_products() -> ProductGroup {
    // SAFETY: it changes no value.
    unsafe { asm!("wgmma.commit_group.sync.aligned;", options(nostack)) };
    ProductGroup(())
}

#[inline(always)]
pub fn wait_for_products<const PENDING: usize>() {
    // SAFETY: it only waits.
    unsafe { asm!("wgmma.wait_group.sync.aligned {};", const PENDING, options(nostack)) }
}

#[inline(always)]
pub fn take_sums(sums: &mut [f32; 64], _: ProductGroup) {
    pin(sums);
}

#[inline(always)]
pub fn publish_operands() {
    // SAFETY: a fence changes no value.
    unsafe { asm!("fence.proxy.async.shared::cta;", options(nostack)) }
}
