//! Checks an exercise: in the emulator, and then on a GPU if there is one.

mod batch;
mod builds;
mod confirm;
mod estimates;
mod explain;
mod goals;
mod host_work;
mod meter;
mod outcome;
mod pace;
mod plan;
mod provenance;
mod run;
mod search;
mod settings;
mod shuffles;
mod trial;
mod trials;
mod waits;
mod writer;

pub(crate) use confirm::confirm_time;
pub(crate) use goals::measured_cases;
pub use lab_schema::Status;
pub use outcome::{Failure, GpuRun, Outcome};
pub use pace::Pace;
pub use plan::{Inputs, Plan};
pub use run::check;
pub(crate) use run::check_estimates;
pub use settings::{Gpu, Settings};
pub use trial::{Place, Trial};
pub use trials::Trials;
