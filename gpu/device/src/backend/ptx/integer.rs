//! Integer instructions on a GPU.

#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

/// Each row is a function of 32-bit operands, the register class of its result, and its instruction.
macro_rules! instructions {
    ($($name:ident($($operand:ident: $type:ty),*) -> $result:ty, $class:ident = $ptx:literal;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: $type),*) -> $result {
            let result: $result;
            // SAFETY: it is arithmetic on registers.
            unsafe {
                asm!($ptx, out($class) result, $(in(reg32) $operand,)* options(nostack, nomem, pure));
            }
            result
        }
    )*};
}

instructions! {
    mul_wide(a: u32, b: u32) -> u64, reg64 = "mul.wide.u32 {}, {}, {};";
    mul_high(a: u32, b: u32) -> u32, reg32 = "mul.hi.u32 {}, {}, {};";
    dp4a(a: u32, b: u32, sum: i32) -> i32, reg32 = "dp4a.s32.s32 {}, {}, {}, {};";
    dp4a_unsigned(a: u32, b: u32, sum: u32) -> u32, reg32 = "dp4a.u32.u32 {}, {}, {}, {};";
    byte_perm(low: u32, high: u32, selector: u32) -> u32, reg32 = "prmt.b32 {}, {}, {}, {};";
}
