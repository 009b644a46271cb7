//! Chooses the back end for a stretch of host code.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cust::CudaFlags;
use cust::context::Context;
use cust::device::Device;
use warplab_driver::{
    Backend, Failure, describe_as, leave_reports_to_program, poison_allocations, pretend, select,
};
use warplab_emulator::{Config, Report, device};
use warplab_estimate::Card;
use warplab_ptx::{beside, sample};

use crate::interpreted::{self, Interpreted};
use crate::{DeviceInfo, Result, RustPtx};

/// A process has one back end at a time.
static EXCLUSIVE: Mutex<()> = Mutex::new(());
static CHECKS_BOUNDS: AtomicBool = AtomicBool::new(true);

/// Which of a kernel's two builds a GPU runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BoundsChecks {
    /// An index out of bounds ends the launch, and new device memory is filled with NaNs.
    On,
    /// Neither: for timing.
    Off,
}

pub(crate) fn bounds_checks() -> BoundsChecks {
    if CHECKS_BOUNDS.load(Relaxed) { BoundsChecks::On } else { BoundsChecks::Off }
}

/// While it lives, this thread's `cust` calls and launches go to one back end. Other threads wait to
/// start theirs. Drop all buffers, streams and events before it.
pub struct Session {
    backend: Backend,
    dry: Option<Dry>,
    interpreting: Option<Interpreting>,
    _exclusive: MutexGuard<'static, ()>,
}

/// Ends a dry session.
struct Dry;

impl Drop for Dry {
    fn drop(&mut self) {
        device().finish();
        sample::stop(&mut device());
        pretend(None);
    }
}

/// Ends a session that interprets Rust kernels. It holds how they ran before that.
struct Interpreting(Interpreted);

impl Drop for Interpreting {
    fn drop(&mut self) {
        interpreted::replace(self.0.take());
    }
}

impl Session {
    /// A run in the emulator.
    pub fn emulated(config: Config) -> Result<Self> {
        let session = Self::start(Backend::Emulator, 0)?;
        device().start(config);
        Ok(session)
    }

    /// The same, with each Rust kernel run from the PTX that a GPU would time.
    pub fn interpreted(config: Config, ptx: RustPtx) -> Result<Self> {
        let mut session = Self::emulated(config)?;
        let before = interpreted::replace(Some((ptx, BTreeMap::new())));
        session.interpreting = Some(Interpreting(before));
        Ok(session)
    }

    /// A run that only [estimates](crate::estimate()) times. The emulator says that it has the SMs of `card`, and runs
    /// a sample of each launch from its PTX, so no result means anything.
    pub fn dry(card: &'static Card, ptx: RustPtx) -> Result<Self> {
        let config = Config { is_dry: true, memory_bytes: 64 << 30, ..Config::default() };
        let mut session = Self::interpreted(config, ptx)?;
        session.dry = Some(Dry);
        pretend(Some(card));
        sample::start(&mut device(), card, sample::Mode::Dry);
        Ok(session)
    }

    /// A run whose calls go to a [`Witness`](crate::Witness) on a GPU. The device describes itself as that GPU.
    pub fn guest() -> Result<Self> {
        let session = Self::emulated(Config::default())?;
        let attributes = device().become_guest_of_gpu();
        describe_as(attributes.map_err(|error| Failure::emulated("cuDeviceGetAttribute", error))?);
        Ok(session)
    }

    /// A run on the GPU with this number.
    pub fn gpu(ordinal: u32, checks: BoundsChecks) -> Result<Self> {
        warplab_system::Gpu::numbered(ordinal)?;
        let session = Self::start(Backend::Gpu, ordinal)?;
        session.set_checks(checks);
        Ok(session)
    }

    fn start(backend: Backend, ordinal: u32) -> Result<Self> {
        let exclusive = EXCLUSIVE.lock().unwrap_or_else(PoisonError::into_inner);
        leave_reports_to_program();
        select(backend);
        cust::init(CudaFlags::empty())?;
        // Making a GPU's context takes most of a second, so it is kept for the next session.
        std::mem::forget(Context::new(Device::get_device(ordinal)?)?);
        beside::give_up(&mut device(), "the program starts sessions of its own");
        Ok(Self { backend, dry: None, interpreting: None, _exclusive: exclusive })
    }

    /// Chooses the build for later launches on a GPU.
    pub fn set_checks(&self, checks: BoundsChecks) {
        CHECKS_BOUNDS.store(checks == BoundsChecks::On, Relaxed);
        poison_allocations(checks == BoundsChecks::On);
    }

    /// Runs what is still queued in the emulator, and says what it saw. A GPU's report is empty.
    pub fn finish(self) -> Report {
        match self.backend {
            Backend::Emulator => device().finish(),
            Backend::Gpu => Report::default(),
        }
    }
}

/// The GPU with this number, if it and its driver are new enough for the kernels.
pub fn usable_gpu(ordinal: u32) -> Result<DeviceInfo> {
    // The session comes first, so that the context is made only once.
    let _session = Session::gpu(ordinal, BoundsChecks::On)?;
    warplab_system::usable_gpu(ordinal)?;
    DeviceInfo::current()
}
