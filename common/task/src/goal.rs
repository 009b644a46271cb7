//! What a right answer must also achieve, in the emulator's counters.

use serde::Serialize;
use warplab::emulator::Report;

use crate::case::Case;
use crate::size::Size;

/// Reads one figure off a run at the task's measured size.
pub type Measure = fn(&Report, &Size) -> f64;

/// The targets of an exercise. A right answer that misses one is `slow`.
#[derive(Clone, Default)]
pub struct Goal(pub Vec<Target>);

impl<const N: usize> From<[Target; N]> for Goal {
    fn from(targets: [Target; N]) -> Self {
        Self(targets.into())
    }
}

/// A bound on one figure.
#[derive(Clone, Copy)]
pub struct Target {
    name: &'static str,
    figure: Figure,
    bound: f64,
    is_upper_bound: bool,
    advice: &'static str,
    size: Option<&'static [usize]>,
}

#[derive(Clone, Copy)]
enum Figure {
    Measured(Measure),
    Known(f64),
}

impl Target {
    /// The figure called `name` must not exceed `bound`. `advice` is shown if it does.
    pub const fn at_most(
        name: &'static str,
        bound: f64,
        measure: Measure,
        advice: &'static str,
    ) -> Self {
        let figure = Figure::Measured(measure);
        Self { name, figure, bound, is_upper_bound: true, advice, size: None }
    }

    /// The figure called `name` must reach `bound`. `advice` is shown if it does not.
    pub const fn at_least(
        name: &'static str,
        bound: f64,
        measure: Measure,
        advice: &'static str,
    ) -> Self {
        let figure = Figure::Measured(measure);
        Self { name, figure, bound, is_upper_bound: false, advice, size: None }
    }

    /// Like [`Self::at_least`], for a `value` that follows from the code's constants and needs no run.
    pub const fn known_at_least(
        name: &'static str,
        bound: f64,
        value: f64,
        advice: &'static str,
    ) -> Self {
        Self {
            name,
            figure: Figure::Known(value),
            bound,
            is_upper_bound: false,
            advice,
            size: None,
        }
    }

    /// Judges this target at `size`, in the task's first variant, and not at the task's measured size.
    #[must_use]
    pub const fn at(self, size: &'static [usize]) -> Self {
        Self { size: Some(size), ..self }
    }

    /// The size from [`Self::at`].
    pub fn own_size(&self) -> Option<Size> {
        self.size.map(|size| Size(size.to_vec()))
    }

    /// How the run of `case` did.
    pub fn measure(&self, report: &Report, case: &Case) -> Measured {
        let Self { name, bound, is_upper_bound, advice, .. } = *self;
        let value = match self.figure {
            Figure::Measured(measure) => measure(report, &case.size),
            Figure::Known(value) => value,
        };
        let met = if is_upper_bound { value <= bound } else { value >= bound };
        Measured {
            name,
            value,
            relation: if is_upper_bound { "at most" } else { "at least" },
            bound,
            met,
            advice,
            size: case.size.clone(),
            variant: case.variant.clone(),
        }
    }

    /// Whether `one` is further from the bound than `other`.
    pub fn is_worse(&self, one: &Measured, other: &Measured) -> bool {
        let is_further =
            if self.is_upper_bound { one.value > other.value } else { one.value < other.value };
        is_further || other.met && !one.met
    }
}

/// How a run did against a [`Target`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// The figure's name.
    pub name: &'static str,
    /// What the run had.
    pub value: f64,
    /// "at most" or "at least".
    pub relation: &'static str,
    /// What it should have.
    pub bound: f64,
    /// Whether it does.
    pub met: bool,
    /// How to get there.
    pub advice: &'static str,
    /// Where it was measured.
    pub size: Size,
    /// The variant that did worst, and whose value this is, if the task has variants.
    pub variant: Option<String>,
}
