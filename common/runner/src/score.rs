//! The score of `--checklist`.

use lab_schema::State;
use serde::{Deserialize, Serialize};

/// The verdict on one line, and what it rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    /// The verdict.
    pub state: State,
    /// What was seen, in words.
    pub measurement: String,
}

impl Mark {
    /// A mark with this verdict.
    pub fn new(state: State, measurement: impl Into<String>) -> Self {
        Self { state, measurement: measurement.into() }
    }

    pub(crate) fn met_if(is_met: bool, measurement: String) -> Self {
        Self::new(if is_met { State::Met } else { State::Missed }, measurement)
    }
}

/// One practice, and how the code stands on it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// "Memory", "Execution" or "Code quality".
    pub group: &'static str,
    /// The practice.
    pub name: &'static str,
    /// The verdict.
    #[serde(flatten)]
    pub mark: Mark,
    /// The page of the appendix that helps, from the course's root on.
    pub page: String,
}

/// All lines for one exercise.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checklist {
    /// How many are met.
    pub score: usize,
    /// How many there are.
    pub out_of: usize,
    /// In the order of their groups.
    pub lines: Vec<Line>,
}
