//! Checks an exercise: in the emulator, and then on a GPU if there is one.

mod builds;
mod explain;
mod meter;
mod outcome;
mod plan;
mod run;
mod search;
mod settings;
mod trial;
mod trials;
mod waits;

pub use lab_schema::Status;
pub use outcome::{Failure, GpuRun, Outcome};
pub use plan::{Inputs, Plan};
pub use run::check;
pub(crate) use run::measured_cases;
pub use settings::{Gpu, Settings};
pub use trial::{Place, Trial};
pub use trials::Trials;
