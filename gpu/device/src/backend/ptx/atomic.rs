//! Atomics on a GPU.

use super::{InGlobal, InShared};
use crate::backend::Writable;
use crate::element::{from_bits, to_bits};
use crate::update::{Class, Update};
use crate::{Atomic, Plain};
#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

/// One instruction, `$stem` followed by the width of `T`, from `$input`s to a `T`.
macro_rules! instruction {
    ($address:expr, $stem:expr, $operands:literal $(, $input:expr)*) => {{
        // SAFETY: `Buffer` keeps the address in bounds, and the registers are as wide as the element.
        from_bits(unsafe {
            if size_of::<T>() == 4 {
                let old: u32;
                asm!(
                    concat!($stem, "32 ", $operands),
                    out(reg32) old, in(reg64) $address, $(in(reg32) to_bits($input) as u32,)*
                    options(nostack),
                );
                u64::from(old)
            } else {
                let old: u64;
                asm!(
                    concat!($stem, "64 ", $operands),
                    out(reg64) old, in(reg64) $address, $(in(reg64) to_bits($input),)*
                    options(nostack),
                );
                old
            }
        })
    }};
}

macro_rules! writable {
    ($pointer:ident, $space:literal) => {
        impl Writable for $pointer {
            #[inline(always)]
            fn store<T: Plain, const N: usize>(self, values: [T; N]) {
                self.write(values);
            }

            #[inline(always)]
            fn update<T: Atomic>(self, update: Update, operand: T) -> T {
                macro_rules! atom {
                    ($operation:literal) => {
                        instruction!(self.0, concat!("atom", $space, $operation), "{}, [{}], {};", operand)
                    };
                }
                match (update, T::CLASS) {
                    (Update::Add, Class::Float) => atom!(".add.f"),
                    (Update::Add, _) => atom!(".add.u"),
                    (Update::Min | Update::Max, Class::Float) => update_by_retrying(self, update, operand),
                    (Update::Min, Class::Signed) => atom!(".min.s"),
                    (Update::Min, Class::Unsigned) => atom!(".min.u"),
                    (Update::Max, Class::Signed) => atom!(".max.s"),
                    (Update::Max, Class::Unsigned) => atom!(".max.u"),
                    (Update::And, _) => atom!(".and.b"),
                    (Update::Or, _) => atom!(".or.b"),
                    (Update::Xor, _) => atom!(".xor.b"),
                    (Update::Exchange, _) => atom!(".exch.b"),
                }
            }

            #[inline(always)]
            fn compare_exchange<T: Atomic>(self, expected: T, new: T) -> T {
                instruction!(self.0, concat!("atom", $space, ".cas.b"), "{}, [{}], {}, {};", expected, new)
            }

            #[inline(always)]
            fn load_acquire<T: Atomic>(self) -> T {
                instruction!(self.0, concat!("ld.acquire.gpu", $space, ".b"), "{}, [{}];")
            }

            #[inline(always)]
            fn store_release<T: Atomic>(self, value: T) {
                let (address, bits) = (self.0, to_bits(value));
                // SAFETY: `Buffer` keeps the address in bounds, and the register is as wide as the element.
                unsafe {
                    if size_of::<T>() == 4 {
                        asm!(concat!("st.release.gpu", $space, ".b32 [{}], {};"), in(reg64) address, in(reg32) bits as u32, options(nostack));
                    } else {
                        asm!(concat!("st.release.gpu", $space, ".b64 [{}], {};"), in(reg64) address, in(reg64) bits, options(nostack));
                    }
                }
            }
        }
    };
}
writable!(InGlobal, ".global");
writable!(InShared, ".shared");

/// Any update, built from compare-and-swap.
#[inline(always)]
fn update_by_retrying<T: Atomic>(pointer: impl Writable, update: Update, operand: T) -> T {
    let mut guess: T = pointer.load_acquire();
    loop {
        let new = guess.updated(update, operand);
        if to_bits(new) == to_bits(guess) {
            return guess;
        }
        let found = pointer.compare_exchange(guess, new);
        if to_bits(found) == to_bits(guess) {
            return found;
        }
        guess = found;
    }
}
