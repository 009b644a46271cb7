//! What an access does to memory.

use std::fmt;

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Action {
    Read,
    Write,
    Atomic,
}

impl Action {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Atomic];

    /// Whether two such accesses to one element need an order.
    #[inline]
    pub fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic => "atomically accesses",
        })
    }
}
