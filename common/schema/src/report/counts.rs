//! The counts in a report, which both a run and an estimate have.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Counts by name. `docs/counters.md` lists them.
pub type Counters = Map<String, Value>;

/// The counts of one line that are not 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// The file.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Its counts.
    pub counters: Counters,
}
