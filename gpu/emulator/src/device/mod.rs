//! The emulated device, as the host sees it.

mod allocations;
mod at_once;
mod copies;
mod downloads;
mod execute;
mod host_functions;
mod queries;
mod refusals;
pub mod remote;
mod streams;
mod timeline;
mod visits;

pub use host_functions::in_host_function;

use std::collections::{BTreeMap, VecDeque};
use std::panic::Location;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use self::refusals::Queries;
use self::remote::{Command, FromGuest, Mirror, ToGuest};
pub use self::timeline::{Contents, Errand, Errands, Region};
use self::timeline::{Timeline, Visitor};
use crate::caller::Caller;
use crate::footprint::{Footprint, Touch};
use crate::memory::{Memory, MemoryKind};
use crate::panic;
use crate::queue::{Queue, Queued};
use crate::site::Origin;
use crate::trace::Tracer;
use crate::transfer::Transfer;
use crate::{
    Config, Error, ErrorCode, Finding, FrontEnd, Job, Kind, Launch, Operation, Report, StreamId,
    Unsupported, Waits,
};

/// The steps charged for queueing anything, so that an endless host loop meets the step limit.
const STEPS_PER_CALL: u64 = 2_000;

/// The process's one emulated device.
pub fn device() -> MutexGuard<'static, Device> {
    static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(Mutex::default);
    DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
}

enum Work {
    Kernel(Launch, FrontEnd),
    Transfer {
        transfer: Transfer,
        /// Whether it is between host and device.
        crosses_bus: bool,
        /// The digest of a pinned source when the copy was queued.
        promised: Option<u64>,
    },
    /// An allocation in stream order. It counts as a write, which leaves the bytes undefined.
    Allocate(Touch),
    Free(u64),
    Visit(Visitor),
    HostFunction(HostFunction),
}

type Function = Box<dyn FnOnce(&mut Device) + Send>;

struct HostFunction {
    function: Function,
    since: Instant,
}

#[derive(Default)]
struct HostFunctions {
    is_watched: bool,
    /// The program has been seen to wait by its own means, so later functions do not keep it waiting.
    run_at_once: bool,
}

/// A guest's way to its witness.
struct Remote {
    exchange: Box<dyn Fn(FromGuest) -> ToGuest + Send>,
    /// The host functions that are queued, by their numbers.
    functions: BTreeMap<u64, Function>,
    /// Of a copy in one message.
    most_bytes: usize,
}

/// Where work runs as soon as it is queued: what has happened, and the host is not to know before it waits.
#[derive(Default)]
struct AtOnce {
    unawaited_fault: Option<Error>,
    awaited_prints: String,
    shares_atomics: bool,
}

/// Sees the report while it is made, so that what is in it need not wait for an end that may never come.
pub trait Observer: Send {
    /// An operation has run, or was refused. What kernels printed may be taken out.
    fn report_grew(&mut self, report: &mut Report);
    /// The run is over.
    fn run_ended(&mut self, report: &Report);
}

/// Memory, streams and events, and the report on what was done with them.
#[derive(Default)]
pub struct Device {
    config: Config,
    memory: Memory,
    queue: Queue<Work>,
    /// Operations that have run, and that some operation to come may not be ordered after.
    history: VecDeque<Footprint>,
    at_once: Option<AtOnce>,
    queries: Queries,
    host_functions: HostFunctions,
    /// The line of the host's call in progress, unless the stack has to say.
    caller: Option<Caller>,
    /// Where plain copies and fills go.
    plain_stream: StreamId,
    host_visible: Vec<(String, Origin)>,
    pageable_copies: Vec<(String, Origin)>,
    /// A kernel's fault. As on a GPU, every later call fails with it.
    fault: Option<Error>,
    tracer: Tracer,
    timeline: Option<Timeline>,
    report: Report,
    observer: Option<Box<dyn Observer>>,
    /// Set in a guest, which keeps only the memory that its host can reach.
    remote: Option<Remote>,
    mirror: Mirror,
}

impl Device {
    /// Starts a run: an empty report, and no fault. Allocations and streams stay valid.
    pub fn start(&mut self, config: Config) {
        self.finish();
        self.queue.start_run();
        self.memory.starts_with_zeros = config.is_dry;
        self.config = config;
    }

    /// Runs what is still queued, and ends the run.
    pub fn finish(&mut self) -> Report {
        // A fault is in the report, which is where the caller looks.
        let _ = self.wait_for_all();
        (self.fault, self.queries) = Default::default();
        let mut report = std::mem::take(&mut self.report);
        report.buffers = self.memory.take_usage();
        std::mem::take(&mut self.tracer).finish(&mut report.trace);

        // Finding a line on the stack is slow, so only a run that hunts a missing wait does it.
        let hunting = self.config.waits != Waits::AsWritten;
        report.host_visible = (self.host_visible.drain(..))
            .map(|(description, origin)| Operation {
                description,
                site: hunting.then(|| origin.site()).flatten(),
            })
            .collect();
        report.pageable_copies = (self.pageable_copies.drain(..))
            .map(|(description, origin)| Operation { description, site: origin.site() })
            .collect();
        self.observer.iter_mut().for_each(|observer| observer.run_ended(&report));
        report
    }

    /// Sets who sees the reports of this run and of later ones.
    pub fn observe(&mut self, observer: Option<Box<dyn Observer>>) {
        self.observer = observer;
    }

    fn tell_observer(&mut self) {
        self.observer.iter_mut().for_each(|observer| observer.report_grew(&mut self.report));
    }

    fn check(&self) -> Result<(), Error> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// The kernel's fault with which every call now fails, if there is one.
    pub fn status(&self) -> Result<(), Error> {
        self.check()
    }

    /// The report of this run so far.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Adds a fault of the host's code to the report.
    pub fn report_finding(&mut self, finding: Finding) {
        self.report.add_finding(finding);
        self.tell_observer();
    }

    /// Adds a warning to the report.
    pub fn warn(&mut self, warning: Finding) {
        self.report.add_warning(warning);
    }

    /// Notes that the host's code needs what the emulator does not have.
    pub fn lacks(&mut self, unsupported: Unsupported) {
        self.report.unsupported.get_or_insert(unsupported);
    }

    /// Names the line that makes the calls from now on. `None` leaves it to the stack, which knows only Rust.
    pub fn set_caller(&mut self, caller: Option<Caller>) {
        self.caller = caller;
    }

    /// Sends plain copies and fills to this stream from now on, in place of the default one.
    pub fn set_plain_stream(&mut self, stream: StreamId) {
        // It cannot fail.
        let _ = self.relay(Command::SetPlainStream(stream));
        self.plain_stream = stream;
    }

    fn origin(&self) -> Origin {
        self.caller.map_or_else(Origin::from_stack, Origin::Known)
    }

    /// Announces a driver call that [`crate::Trace::calls`] lists. It fails if this run is to test that.
    pub fn begin_call(
        &mut self,
        name: &str,
        caller: Option<&'static Location<'static>>,
    ) -> Result<(), Error> {
        self.begin_call_at(name, caller.map(Caller::from).or(self.caller))
    }

    fn begin_call_at(&mut self, name: &str, caller: Option<Caller>) -> Result<(), Error> {
        if self.config.traces {
            self.tracer.begin(name, caller);
        }
        match self.config.failing_call {
            Some(position) if self.tracer.current() == Some(position) => {
                Err(ErrorCode::LaunchFailed.because("it was made to fail, as a test"))
            }
            _ => Ok(()),
        }
    }

    /// Queues a native kernel.
    pub fn launch(&mut self, launch: Launch, stream: StreamId) -> Result<(), Error> {
        let front_end = FrontEnd::native(&launch);
        self.launch_from(front_end, launch, stream)
    }

    /// Queues a kernel of any front end.
    pub fn launch_from(
        &mut self,
        front_end: FrontEnd,
        launch: Launch,
        stream: StreamId,
    ) -> Result<(), Error> {
        self.begin_call_at("cuLaunchKernel", Some(front_end.caller))?;
        self.tracer.describe(Job::Kernel);
        self.check()?;
        if let Some(finding) = launch.refusal_in(front_end) {
            let error = ErrorCode::InvalidValue.because(&finding.message);
            self.report.add_finding(finding);
            self.tell_observer();
            return Err(error);
        }
        panic::set_hook();
        let what = format!("the launch of `{}`", launch.name);
        self.enqueue(
            stream,
            &what,
            Origin::Known(front_end.caller),
            Work::Kernel(launch, front_end),
        )
    }

    fn enqueue(
        &mut self,
        stream: StreamId,
        what: &str,
        origin: Origin,
        work: Work,
    ) -> Result<(), Error> {
        self.charge_call(&origin)?;
        let queued = self.place(stream, what, origin)?;
        if self.at_once.is_some() && !matches!(work, Work::HostFunction(_)) {
            self.wait_for_functions(|clock, _| queued.clock.covers(clock));
            self.run_ahead(queued, work);
            return Ok(());
        }
        let mut wait = false;
        if self.at_once.is_none() && self.is_host_visible(&work) {
            let this = Some(self.host_visible.len());
            wait = matches!(self.config.waits, Waits::AfterEveryCall { except } if except != this);
            self.host_visible.push((queued.description.clone(), queued.origin.clone()));
        }
        self.queue.push(queued, work);
        if wait { self.wait_for_stream(stream) } else { Ok(()) }
    }

    fn place(&mut self, stream: StreamId, what: &str, origin: Origin) -> Result<Queued, Error> {
        let queued = self.queue.place(stream, what, origin)?;
        self.timeline.iter_mut().for_each(|timeline| timeline.place(&queued));
        Ok(Queued { call: self.tracer.current(), ..queued })
    }

    fn charge_call(&mut self, origin: &Origin) -> Result<(), Error> {
        self.check()?;
        self.report.steps += STEPS_PER_CALL;
        if self.report.steps > self.config.step_limit {
            let finding = Finding::new(Kind::Timeout, "the host code keeps queueing work")
                .label(origin.site(), "it was still calling this when the step limit was reached")
                .help("check that the loop around it moves towards its end on every pass");
            self.fault = Some(ErrorCode::LaunchTimeout.because(&finding.message));
            self.report.add_finding(finding);
            self.tell_observer();
        }
        self.check()
    }

    fn is_host_visible(&mut self, work: &Work) -> bool {
        let mut is_shared_with_host = |address| {
            self.memory.find(address).is_some_and(|(found, _)| found.kind != MemoryKind::Device)
        };
        match work {
            Work::Kernel(launch, _) => {
                launch.buffers.iter().any(|b| is_shared_with_host(b.address))
            }
            Work::Transfer { transfer, .. } => is_shared_with_host(transfer.to),
            Work::HostFunction(_) => true,
            Work::Allocate(_) | Work::Free(_) | Work::Visit(_) => false,
        }
    }
}
