//! The three reductions.

/// What a reduction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// 0 for no values.
    Sum,
    /// +∞ for no values.
    Min,
    /// −∞ for no values.
    Max,
}
