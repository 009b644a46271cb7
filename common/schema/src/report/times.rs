//! The times in a report: those that a GPU measured, and those that were estimated.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::counts::{Counters, Line};

/// What happened on a GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OnGpu {
    /// How many cases passed there.
    pub cases: usize,
    /// The timed run, if there was one.
    #[serde(flatten)]
    pub timed: Option<Timed>,
}

/// A run that a GPU timed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timed {
    /// Its size.
    pub size: String,
    /// The milliseconds of all the work that the answer needs.
    pub ms: f64,
    /// Those of the copies, if the code makes them itself.
    pub copy_ms: Option<f64>,
    /// Operations and bytes a second, and their shares of the card's peaks, by name.
    pub rates: Map<String, Value>,
    /// Each kernel's resources.
    pub kernels: Vec<TimedKernel>,
}

/// One kernel on a GPU, summed over its launches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimedKernel {
    /// The name of its PTX entry.
    pub name: String,
    /// How often it was launched.
    pub launches: usize,
    /// The time of those launches together.
    pub milliseconds: f64,
    /// Registers for each thread.
    pub registers: usize,
    /// Local memory for each thread.
    pub local_bytes: usize,
    /// Shared memory for each block.
    pub shared_bytes: usize,
    /// The share of an SM's threads that can be resident.
    pub occupancy: f64,
}

/// A time from a model of a card. It is no measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The milliseconds of all that a GPU would time.
    pub ms: f64,
    /// The size that it is for. A whole program has none.
    pub size: Option<String>,
    /// The card.
    pub device: String,
    /// Whether the card's constants were measured, and not taken from its data sheet.
    pub is_calibrated: bool,
    /// What limits the time, such as "shared memory".
    pub bound_by: String,
    /// The file that has most to do with that.
    pub file: Option<String>,
    /// The line in it.
    pub line: Option<u32>,
    /// Whether the sample of blocks was poorer than usual.
    pub is_rough: bool,
    /// The estimate of the run before, for the same exercise, language, card and size.
    pub previous_ms: Option<f64>,
    /// Each kernel's part.
    pub kernels: Vec<EstimatedKernel>,
}

/// What a thread of a kernel gets from the assembler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Its registers.
    pub registers: usize,
    /// Its local memory: arrays and spills together.
    pub local_bytes: usize,
    /// What the instructions that spill registers store.
    pub spill_store_bytes: usize,
    /// And what they load.
    pub spill_load_bytes: usize,
}

/// One kernel of an [`Estimate`], summed over its launches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EstimatedKernel {
    /// Its name.
    pub name: String,
    /// How often it is launched.
    pub launches: usize,
    /// The time of those launches together.
    pub ms: f64,
    /// By name, the milliseconds that each limit would take alone.
    pub bounds: Map<String, Value>,
    /// The share of an SM's threads that can be resident.
    pub occupancy: f64,
    /// What `ptxas` says of it, if that is found and is quick enough.
    pub ptxas: Option<Resources>,
    /// Its counts at that size.
    pub counters: Counters,
    /// The same by line.
    pub lines: Vec<Line>,
}
