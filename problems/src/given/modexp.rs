//! What the `modexp` problem is told besides its numbers.

/// How a product is brought below the modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Method {
    /// With `%`.
    Remainder,
    /// By an estimate of the quotient.
    Barrett,
    /// By an exact division by 2^32. The modulus is odd.
    Montgomery,
}
