//! The size of a problem.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An extent along each of a task's axes, such as M, N and K.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Size(pub Vec<usize>);

impl Size {
    /// The extents, for `let [m, n, k] = size.extents();`.
    ///
    /// # Panics
    ///
    /// If there are not `N` of them. The runner gives a task one for each of its axes.
    pub fn extents<const N: usize>(&self) -> [usize; N] {
        self.0.as_slice().try_into().expect("a size has one extent for each of its task's axes")
    }

    /// Orders sizes by their work. Empty ones come last: a fault that shows only there is a special case.
    pub fn rank(&self) -> (bool, usize) {
        (
            self.contains(&0),
            self.iter().fold(1, |volume, &extent| volume.saturating_mul(extent.max(1))),
        )
    }
}

impl Deref for Size {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl<const N: usize> From<[usize; N]> for Size {
    fn from(extents: [usize; N]) -> Self {
        Self(extents.into())
    }
}

/// As `--size` takes it.
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(usize::to_string).collect::<Vec<_>>().join("x"))
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let extents = text.split(['x', 'X', '×']).map(|part| {
            let extent = match part.trim().strip_prefix("2^") {
                Some(power) => power.parse().ok().and_then(|power| 2usize.checked_pow(power)),
                None => part.trim().replace('_', "").parse().ok(),
            };
            extent.ok_or_else(|| format!("`{part}` is not a whole number below 2^64; write a size as 256, 2^20 or 100x200x300"))
        });
        extents.collect::<Result<_, _>>().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_each_spelling() {
        assert_eq!("3x4×5".parse(), Ok(Size::from([3, 4, 5])));
        assert_eq!("2^20".parse(), Ok(Size::from([1 << 20])));
        assert_eq!("1_000".parse(), Ok(Size::from([1000])));
        for bad in ["", "3x", "-1", "1.5", "2^64", "99999999999999999999"] {
            assert!(bad.parse::<Size>().is_err(), "{bad}");
        }
    }
}
