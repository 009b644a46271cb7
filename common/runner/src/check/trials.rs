//! Runs cases in workers, and judges what comes back.

use std::sync::Arc;

use anyhow::{Result, bail};
use indicatif::HumanBytes;
use warplab::cpp::Target;
use warplab::emulator::{Config, Disguise, Finding, Kind};
use warplab::estimate::Estimate;
use warplab::{NoEstimate, SampledCode};

use super::meter::Meter;
use super::{Place, Settings, Trial, explain, host_work};
use crate::exercise::Exercise;
use crate::worker::{Built, Ended, Ending, Mode, Order, Reply, Request, Worker, witnessed};
use lab_task::compare::Mismatch;
use lab_task::{Case, Cost, Secret};

/// An estimate, and the kernels that it is of.
pub(super) type Sampled = Result<(Estimate, Vec<SampledCode>), NoEstimate>;

/// Runs the cases of one exercise, in workers that it starts as they are needed.
pub struct Trials<'a> {
    pub(super) exercise: &'a Exercise,
    pub(super) settings: &'a Settings,
    /// How the emulator is set up, but for the seed and the limits.
    pub config: Config,
    /// Whether the C++ kernels are launched only in name.
    mutes_cuda: bool,
    /// For the emulator, and for the GPU.
    workers: [Option<Worker>; 2],
    /// Whether the devices are in witnesses, and the witness of each worker that has one.
    is_witnessed: bool,
    witnesses: [Option<Worker>; 2],
    /// Those so far, each with its card's key. A goal and the report often want the same.
    pub(super) estimates: Vec<(&'static str, Case, Sampled)>,
}

impl<'a> Trials<'a> {
    /// Starts no worker yet.
    pub fn new(exercise: &'a Exercise, settings: &'a Settings) -> Self {
        Self {
            exercise,
            settings,
            config: Config { is_judged: true, ..Config::default() },
            mutes_cuda: false,
            workers: [None, None],
            is_witnessed: false,
            witnesses: [None, None],
            estimates: Vec::new(),
        }
    }

    /// The same, for runs that believe nothing of the student's process.
    pub(crate) fn witnessed(exercise: &'a Exercise, settings: &'a Settings) -> Self {
        Self { is_witnessed: true, ..Self::new(exercise, settings) }
    }

    /// Gives back the memory that its workers hold, on the host and on the GPU.
    pub(super) fn end_workers(&mut self) {
        (self.workers, self.witnesses) = Default::default();
    }

    /// Runs `cases` in the emulator, up to and including the first that does not pass.
    pub fn until_one_fails(&mut self, cases: &[Case]) -> Result<Vec<Trial>> {
        let mut trials: Vec<Trial> = Vec::new();
        for case in cases {
            if trials.last().is_none_or(Trial::passed) {
                trials.push(self.run(case, Place::Emulator)?);
            }
        }
        Ok(trials)
    }

    /// Runs `case`, and judges it. The error is a [`Lack`](lab_schema::report::Lack) if this machine cannot run
    /// the code.
    pub fn run(&mut self, case: &Case, place: Place) -> Result<Trial> {
        let first = self.run_once(case, place, case.seed)?;
        let mut first = self.judge_shuffles(first)?;
        if place != Place::Emulator
            && !first.findings.is_empty()
            && self.settings.is_witnessed
            && let Some(gpu) = &self.settings.gpu
        {
            // In marking, a fault of the card must not be the student's. So their own memory is given back first.
            self.end_workers();
            gpu.check_health(&self.exercise.task.cost(&case.size))?;
        }
        if place != Place::Emulator || !first.passed() {
            return Ok(first);
        }
        for turn in 1..self.exercise.task.schedules(case) {
            let other = self.run_once(case, place, case.seed.wrapping_add(turn))?;
            if !other.passed() {
                return Ok(other);
            }
            let [bits, other_bits] =
                [&first, &other].map(|trial| trial.answer.as_ref().map(|answer| &answer.bytes));
            if bits != other_bits {
                first.findings.push(explain::varying_bits());
                break;
            }
        }
        Ok(first)
    }

    /// Runs `case` without its C++ kernels. If it passes, they had no part in the answer, which is a fault.
    pub(super) fn idle_cuda(&mut self, case: &Case, place: Place) -> Result<Option<Trial>> {
        self.mutes_cuda = true;
        let trial = self.run(case, place);
        self.mutes_cuda = false;
        let finding = explain::idle_cuda(&self.exercise.file);
        Ok(Some(trial?)
            .filter(Trial::passed)
            .map(|trial| Trial { findings: vec![finding], ..trial }))
    }

    /// Runs `case` while kernels see other numbers than the host does. Its answer is not judged.
    pub(super) fn in_disguise(&mut self, case: &Case, disguise: Disguise) -> Result<Trial> {
        self.config.disguise = Some(disguise);
        let trial = self.run_once(case, Place::Emulator, case.seed);
        self.config.disguise = None;
        trial
    }

    /// The C++ code as it is compiled for `target`, if there is any.
    pub(super) fn cuda_for(&self, target: Target) -> Result<Option<Arc<Built>>> {
        let Settings { cuda, builds, limits, .. } = self.settings;
        cuda.as_ref().map(|source| builds.of(self.exercise, source, target, limits)).transpose()
    }

    pub(super) fn run_once(&mut self, case: &Case, place: Place, schedule: u64) -> Result<Trial> {
        let (Exercise { name, code, task, .. }, limits) = (self.exercise, &self.settings.limits);
        let mut trial = Trial::new(case, place, self.settings);
        let built =
            self.cuda_for(match self.settings.gpu.as_ref().filter(|_| place != Place::Emulator) {
                Some(gpu) if self.is_witnessed => {
                    Target::Witness { sm_version: gpu.info.sm_version() }
                }
                Some(gpu) => Target::Gpu { sm_version: gpu.info.sm_version() },
                None => Target::Emulator,
            })?;
        let cuda = match built.as_deref().map(Result::as_ref).transpose() {
            Ok(cuda) => cuda,
            Err(refusal) => {
                trial.refuse(refusal.clone());
                return Ok(trial);
            }
        };
        let cost = task.cost_of(case);
        let device = self.settings.gpu.as_ref().map_or(0, |gpu| gpu.ordinal);
        let mode = match place {
            Place::Emulator => Mode::Emulated(Config {
                seed: schedule,
                step_limit: limits.step_limit(&cost),
                memory_bytes: self
                    .config
                    .memory_bytes
                    .max(2 * (cost.input_bytes + cost.output_bytes) as usize),
                ..self.config.clone()
            }),
            _ if self.is_witnessed => Mode::WitnessedOnGpu {
                device,
                is_timed: matches!(place, Place::TimedGpu { .. }),
                times_copies: task.times_copies(),
            },
            Place::CheckedGpu | Place::FastGpu => {
                Mode::Gpu { device, checks_bounds: place == Place::CheckedGpu }
            }
            Place::TimedGpu { with_peer } => Mode::Timed { device, with_peer },
        };
        // A GPU gives no sign of progress, and first has to start up and compile the PTX.
        let patience =
            limits.patience(&cost).saturating_mul(if place == Place::Emulator { 1 } else { 6 });

        let side = usize::from(place != Place::Emulator);
        let slot = &mut self.workers[side];
        let is_first = slot.is_none();
        let mut worker =
            slot.take().map_or_else(|| Worker::start(limits.memory_bytes() as u64), Ok)?;
        let title = format!("{name} at {}", task.sizes().describe(&case.size));
        let mut meter = self.settings.shows_progress.then(|| Meter::new(title));
        let rust_ptx = if self.is_witnessed { &self.settings.ptx } else { &self.settings.rust_ptx };
        let request = Request {
            exercise: (*name).to_owned(),
            code: *code,
            case: case.clone(),
            mode,
            cuda: cuda.filter(|_| is_first).cloned(),
            rust_ptx: rust_ptx.clone().filter(|_| is_first),
            mutes_cuda: self.mutes_cuda,
            is_guest: false,
        };
        let mut secret = Secret::of(&**task, case);
        let ended = if self.is_witnessed {
            // A witness holds its guest's modules and memory, so a new guest gets a new one.
            let witness = self.witnesses[side].take().filter(|_| !is_first);
            let witness =
                witness.map_or_else(|| Worker::start_witness(limits.memory_bytes() as u64), Ok)?;
            witnessed::run(
                &mut worker,
                self.witnesses[side].insert(witness),
                &**task,
                request,
                secret.as_mut(),
                patience,
            )?
        } else {
            worker.ask(&Order::Run(Box::new(request)), patience, |progress| {
                meter.iter_mut().for_each(|meter| meter.show(progress))
            })?
        };
        drop(meter);

        let ended = ended.unless_killed_in_marking()?;
        trial.printed = worker.take_printed();
        trial.printed.extend(self.witnesses[side].as_mut().map(Worker::take_printed));
        trial.is_out_of_memory = matches!(ended, Ended::OutOfMemory(_));
        match ended {
            Ended::Replied(reply) => {
                let has_answered = matches!(reply.ending, Ending::Answered(..));
                self.judge(*reply, &mut trial)?;
                let answer = trial.answer.as_ref().filter(|_| trial.passed());
                let doubt = secret.zip(answer).and_then(|(secret, answer)| secret.doubt(&answer.bytes));
                trial.findings.extend(doubt.map(|why| host_work::finding(&trial.report, why)));
                let is_sound = match (place, cuda) {
                    (Place::Emulator, None) => true,
                    // C++ has variables that outlive a case. A fault may leave them in any state, and they
                    // may point to leaked memory, which has now been freed.
                    (Place::Emulator, Some(_)) => trial.passed() && trial.report.warnings.is_empty(),
                    // A fault leaves a GPU's context useless, and so may one that the exercise provokes.
                    _ => has_answered && !task.ruins_context(),
                };
                self.workers[side] = is_sound.then_some(worker);
            }
            Ended::Compiled(_) | Ended::Called(_) | Ended::Answered(_) | Ended::Garbled => {
                trial.findings.push(Finding::new(Kind::Panic, "the program gave no answer"))
            }
            Ended::Crashed(status) => trial.findings.push(
                Finding::new(Kind::Panic, format!("the program crashed ({status})"))
                    .help("look for recursion without end, a very large local array, a call of `exit`, or `unsafe` code"),
            ),
            Ended::Hung(patience) => trial.findings.push(
                Finding::new(Kind::Timeout, format!("the code made no progress for {} s", patience.as_secs()))
                    .help("check that each loop in the host code ends; on a very slow machine, raise `--timeout`"),
            ),
            Ended::OutOfMemory(bytes) => trial.findings.push(
                Finding::new(Kind::Panic, format!("the program was stopped while holding {} of memory", HumanBytes(bytes)))
                    .help("look for a loop that allocates without end; if the machine has more, raise `--max-memory`"),
            ),
        }
        // A student who writes C++ is sent to a needed file's twin, not to its Rust.
        let in_rust = trial.todo.clone().flatten();
        if let Some(refusal) =
            cuda.zip(in_rust).and_then(|(cuda, site)| cuda.refusal_of(&site.file))
        {
            trial.todo = None;
            trial.refuse(refusal.clone());
        }
        Ok(trial)
    }

    fn judge(&self, Reply { ending, mut report }: Reply, trial: &mut Trial) -> Result<()> {
        let task = &self.exercise.task;
        trial.findings = std::mem::take(&mut report.findings);
        trial.findings.retain(|finding| !task.expects(finding));
        trial.todo = report.todo.clone().map(Some);
        // On a GPU the kernels' text comes through the same pipe as the host's.
        let kernels_printed =
            if trial.place == Place::Emulator { &report.printed } else { &trial.printed }.clone();
        trial.printed += &report.printed;
        trial.report = report;

        // An error that a finding already explains is only its echo.
        let is_explained = !trial.passed();
        if let Some(unsupported) = &trial.report.unsupported {
            // The run was cut short, so only what was found before that says anything.
            return if is_explained { Ok(()) } else { bail!(explain::lack(unsupported)) };
        }
        match ending {
            Ending::Todo(site) => trial.todo = Some(site),
            Ending::Refused(refusal) => trial.refuse(refusal),
            Ending::Crashed(findings) if !findings.is_empty() => trial.findings = findings,
            Ending::Crashed(_) | Ending::Estimated(..) | Ending::Timed(_) => {
                trial.findings.push(Finding::new(Kind::Panic, "the program crashed"))
            }
            Ending::Failed { .. } | Ending::Panicked { .. } if is_explained => {}
            Ending::Failed { message, site, code } => {
                trial.findings.push(explain::error(message, site, code))
            }
            Ending::Panicked { message, site } => {
                trial.findings.push(
                    Finding::new(Kind::Panic, format!("the host code panicked: {message}"))
                        .label(site, "here"),
                );
            }
            Ending::Answered(answer, _) if self.config.disguise.is_some() => {
                trial.answer = Some(answer)
            }
            Ending::Answered(mut answer, timing) => {
                answer.printed = kernels_printed;
                let mismatch = match answer.breach.clone() {
                    Some(breach) => Some(Mismatch::new(breach)),
                    None => task.judge(&trial.case, &answer)?,
                };
                // Muted kernels are not expected to read or write anything.
                let cost =
                    if self.mutes_cuda { Cost::default() } else { task.cost_of(&trial.case) };
                (trial.answer, trial.timing) = (Some(answer), timing);
                explain::answer(trial, mismatch, &cost);
            }
        }
        Ok(())
    }
}
