//! What all checks of one run share.

use anyhow::Result;
use lab_schema::report::Lack;
use lab_task::{Cost, Task};
use warplab::estimate::Card;
use warplab::prelude::DeviceBuffer;
use warplab::{BoundsChecks, DeviceInfo, RustPtx, Session, cpp};

use super::builds::Builds;
use crate::exercise::Exercise;
use crate::limits::Limits;

/// A GPU that can run the kernels.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// Its number for the driver.
    pub ordinal: u32,
    /// What it is.
    pub info: DeviceInfo,
}

impl Gpu {
    /// Fails with a [`Lack`] unless it works, and has room for a run of this cost. Another job may have taken it.
    pub(super) fn check_health(&self, cost: &Cost) -> Result<()> {
        // An answer may have scratch space as large as its data.
        let bytes = 2 * (cost.input_bytes + cost.output_bytes) as usize;
        let try_it = || {
            let _session = Session::gpu(self.ordinal, BoundsChecks::Off)?;
            let _room = DeviceBuffer::<u8>::zeroed(bytes.clamp(1, self.info.memory_bytes / 2))?;
            warplab::synchronize()
        };
        try_it().map_err(|why| {
            Lack::of_resources(format!("the GPU is full or does not work: {:#}", why.cause()))
                .into()
        })
    }
}

/// What all checks of one run share.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Decides the random sizes, the numbers and the emulator's schedule.
    pub seed: u64,
    /// The GPU to use after the emulator.
    pub gpu: Option<Gpu>,
    /// C++ in place of the exercise's kernels, or of all its code.
    pub cuda: Option<cpp::Source>,
    /// Set if the emulator is to run Rust kernels from their PTX, and not as native code.
    pub rust_ptx: Option<RustPtx>,
    /// Where that PTX is, if there is any. Estimates need it.
    pub ptx: Option<RustPtx>,
    /// Whether a right answer must be confirmed by a witness, as in marking.
    pub is_witnessed: bool,
    /// The card that reports estimate times for.
    pub card: &'static Card,
    /// How much a run may take.
    pub limits: Limits,
    /// Whether a long case shows its progress on standard error.
    pub shows_progress: bool,
    pub(crate) builds: Builds,
}

impl Settings {
    /// The seed of a run that names none.
    pub const DEFAULT_SEED: u64 = 1;

    /// Settings for the emulator alone.
    pub fn new(limits: Limits) -> Self {
        Self {
            seed: Self::DEFAULT_SEED,
            gpu: None,
            cuda: None,
            rust_ptx: None,
            ptx: None,
            is_witnessed: false,
            card: &Card::H100,
            limits,
            shows_progress: false,
            builds: Builds::default(),
        }
    }

    /// How much of the code of `exercise` is C++, if any is.
    pub(crate) fn cpp_part(&self, exercise: &Exercise) -> Option<cpp::Part> {
        let has_host = exercise.host_in(self.cuda.as_ref()?).is_some();
        Some(if has_host { cpp::Part::All } else { cpp::Part::Kernels })
    }

    /// Why the GPU cannot run `task`, if there is one that cannot.
    pub fn unfit_gpu(&self, task: &dyn Task) -> Option<String> {
        let (info, arch) = (&self.gpu.as_ref()?.info, task.arch()?);
        let refusal = format!("it needs {arch}, and {} is sm_{}", info.name, info.sm_version());
        (!info.runs(arch)).then_some(refusal)
    }

    /// These settings, without a GPU that cannot run `task`.
    pub(super) fn suited_to(&self, task: &dyn Task) -> Self {
        Self { gpu: self.gpu.clone().filter(|_| self.unfit_gpu(task).is_none()), ..self.clone() }
    }
}
