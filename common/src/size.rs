//! The sizes of a problem.

use std::fmt;
use std::ops::{Deref, RangeInclusive};
use std::str::FromStr;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::Case;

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
    pub(crate) fn rank(&self) -> (bool, usize) {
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

/// One dimension of a task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Axis {
    /// Such as "K".
    pub name: &'static str,
    /// Where random extents are drawn from.
    pub drawn: RangeInclusive<usize>,
    /// The extents that the exercise must handle.
    pub allowed: RangeInclusive<usize>,
    /// Every extent is a multiple of this.
    pub step: usize,
}

impl Axis {
    /// An axis of any extent, with random cases up to `most_drawn`.
    pub fn new(name: &'static str, most_drawn: usize) -> Self {
        Self { name, drawn: 1..=most_drawn, allowed: 0..=usize::MAX, step: 1 }
    }

    /// Allows only these extents.
    #[must_use]
    pub fn within(self, allowed: RangeInclusive<usize>) -> Self {
        let drawn = *allowed.start().max(self.drawn.start())..=*allowed.end().min(self.drawn.end());
        Self { drawn, allowed, ..self }
    }

    /// Allows only the positive multiples of `step`.
    #[must_use]
    pub fn multiples_of(self, step: usize) -> Self {
        let allowed = step.max(*self.allowed.start())..=*self.allowed.end();
        Self { step, ..self.within(allowed) }
    }

    pub(crate) fn allows(&self, extent: usize) -> bool {
        self.allowed.contains(&extent) && extent.is_multiple_of(self.step)
    }
}

/// The sizes that an exercise is tried at.
#[derive(Clone, Debug)]
pub struct Sizes {
    /// The dimensions.
    pub axes: Vec<Axis>,
    /// Always tried: 0, 1, a tile less and more one, several blocks. Those that the axes do not allow
    /// are left out.
    pub edges: Vec<Size>,
    /// Where the emulator's counters are taken, and the goal is judged.
    pub measured: Size,
    /// Tried on a GPU alone.
    pub large: Vec<Size>,
    /// Where the default command times the code on a GPU; `None` if its time means nothing.
    pub timed: Option<Size>,
    /// Where `bench` times it.
    pub bench: Vec<Size>,
}

impl Sizes {
    pub(crate) fn allows(&self, size: &Size) -> bool {
        self.axes.iter().zip(size.iter()).all(|(axis, &extent)| axis.allows(extent))
    }

    /// Such as "M×N×K = 3×4×5".
    pub fn describe(&self, size: &Size) -> String {
        format!("{} = {}", self.names("×"), size.to_string().replace('x', "×"))
    }

    /// The case's size, and its variant if it has one.
    pub fn describe_case(&self, case: &Case) -> String {
        let variant = case.variant.as_ref().map(|variant| format!(", variant {variant}"));
        self.describe(&case.size) + &variant.unwrap_or_default()
    }

    fn names(&self, between: &str) -> String {
        self.axes.iter().map(|axis| axis.name).collect::<Vec<_>>().join(between)
    }

    /// A size that the user gave, with a lone number standing for every axis.
    pub(crate) fn accept(&self, given: &Size) -> Result<Size> {
        let size =
            if given.len() == 1 { Size(vec![given[0]; self.axes.len()]) } else { given.clone() };
        ensure!(
            size.len() == self.axes.len(),
            "its size is one number, or {}; {given} has {} parts",
            self.names("x"),
            given.len()
        );
        for (Axis { name, allowed, step, .. }, extent) in self.axes.iter().zip(size.iter()) {
            ensure!(
                extent.is_multiple_of(*step),
                "{name} must be a multiple of {step}, and {extent} is not"
            );
            ensure!(
                extent >= allowed.start(),
                "{name} must be at least {}, not {extent}",
                allowed.start()
            );
            ensure!(
                extent <= allowed.end(),
                "{name} must be at most {}, not {extent}",
                allowed.end()
            );
        }
        Ok(size)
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
