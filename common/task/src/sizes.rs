//! The sizes that a task allows, and those that it is tried at.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use crate::case::Case;
use crate::size::Size;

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

    pub fn allows(&self, extent: usize) -> bool {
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
    pub fn allows(&self, size: &Size) -> bool {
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
    pub fn accept(&self, given: &Size) -> Result<Size> {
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
