//! The numbers that atomics work on, and what they do to them.

use crate::Element;

/// How an atomic reads the bits of its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

/// What an atomic does with its operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
}

/// A number of 32 or 64 bits: what atomics and shuffles work on.
#[diagnostic::on_unimplemented(
    message = "atomics and shuffles cannot work on a `{Self}`",
    note = "they take integers and floats of 32 or 64 bits"
)]
pub trait Atomic: Element {
    #[doc(hidden)]
    const CLASS: Class;

    /// What `update` makes of `self` and `operand`.
    #[doc(hidden)]
    fn updated(self, update: Update, operand: Self) -> Self;
}

/// An integer of 32 or 64 bits.
pub trait AtomicInteger: Atomic {}

macro_rules! integers {
    ($class:ident: $($integer:ty)*) => {$(
        impl AtomicInteger for $integer {}

        impl Atomic for $integer {
            const CLASS: Class = Class::$class;

            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self.wrapping_add(operand),
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::And => self & operand,
                    Update::Or => self | operand,
                    Update::Xor => self ^ operand,
                    Update::Exchange => operand,
                }
            }
        }
    )*};
}
integers!(Unsigned: u32 u64 usize);
integers!(Signed: i32 i64 isize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Atomic for $float {
            const CLASS: Class = Class::Float;

            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self + operand,
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::Exchange => operand,
                    Update::And | Update::Or | Update::Xor => unreachable!("only for integers"),
                }
            }
        }
    )*};
}
floats!(f32 f64);
