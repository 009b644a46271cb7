//! Runs cases in workers, and judges what comes back.

use anyhow::Result;
use indicatif::HumanBytes;
use warplab::cpp::{Refusal, Replacement};
use warplab::emulator::{Config, Finding, Kind, Report};

use super::meter::Meter;
use super::{Place, Settings, Trial, explain};
use crate::exercise::Exercise;
use crate::worker::{Ended, Ending, Mode, Reply, Request, Worker};
use lab_task::Case;
use lab_task::compare::Mismatch;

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
}

impl<'a> Trials<'a> {
    /// Starts no worker yet.
    pub fn new(exercise: &'a Exercise, settings: &'a Settings) -> Self {
        Self {
            exercise,
            settings,
            config: Config::default(),
            mutes_cuda: false,
            workers: [None, None],
        }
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

    /// Runs `case`, and judges it.
    pub fn run(&mut self, case: &Case, place: Place) -> Result<Trial> {
        let mut first = self.run_once(case, place, case.seed)?;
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
    pub(super) fn idle_cuda(&mut self, case: &Case) -> Result<Option<Trial>> {
        self.mutes_cuda = true;
        let trial = self.run(case, Place::CheckedGpu);
        self.mutes_cuda = false;
        let finding = explain::idle_cuda(&self.exercise.file);
        Ok(Some(trial?)
            .filter(Trial::passed)
            .map(|trial| Trial { findings: vec![finding], ..trial }))
    }

    fn run_once(&mut self, case: &Case, place: Place, schedule: u64) -> Result<Trial> {
        let (Exercise { name, code, task, file, .. }, limits) =
            (self.exercise, &self.settings.limits);
        let cost = task.cost(&case.size);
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
            Place::CheckedGpu | Place::FastGpu => {
                Mode::Gpu { device, checks_bounds: place == Place::CheckedGpu }
            }
            Place::TimedGpu { with_peer } => Mode::Timed { device, with_peer },
        };
        // A GPU gives no sign of progress, and first has to start up and compile the PTX.
        let patience =
            limits.patience(&cost).saturating_mul(if place == Place::Emulator { 1 } else { 6 });

        let slot = &mut self.workers[usize::from(place != Place::Emulator)];
        let mut worker =
            slot.take().map_or_else(|| Worker::start(limits.memory_bytes() as u64), Ok)?;
        let title = format!("{name} at {}", task.sizes().describe(&case.size));
        let mut meter = self.settings.shows_progress.then(|| Meter::new(title));
        let cuda = self.settings.cuda.clone().filter(|_| place != Place::Emulator).map(|source| {
            Replacement { rust_file: file.clone(), source, is_muted: self.mutes_cuda }
        });
        let request =
            Request { exercise: (*name).to_owned(), code: *code, case: case.clone(), mode, cuda };
        let ended = worker.ask(&request, patience, |progress| {
            meter.iter_mut().for_each(|meter| meter.show(progress))
        })?;
        drop(meter);

        let mut trial = Trial {
            case: case.clone(),
            place,
            cuda: request.cuda.map(|cuda| cuda.source.path),
            findings: Vec::new(),
            todo: None,
            report: Report::default(),
            answer: None,
            printed: worker.take_printed(),
            map: None,
            timing: None,
            is_out_of_memory: matches!(ended, Ended::OutOfMemory(_)),
        };
        match ended {
            Ended::Replied(reply) => {
                // A fault leaves a GPU's context useless, and so may one that the exercise provokes.
                let is_sound = place == Place::Emulator
                    || matches!(reply.ending, Ending::Answered(..)) && !task.ruins_context();
                *slot = is_sound.then_some(worker);
                self.judge(*reply, &mut trial)?;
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
        match ending {
            Ending::Todo(site) => trial.todo = Some(site),
            Ending::Refused(Refusal::Unfinished(site)) => trial.todo = Some(Some(site)),
            Ending::Refused(Refusal::Faulty(findings)) => trial.findings = findings,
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
            Ending::Answered(mut answer, timing) => {
                answer.printed = kernels_printed;
                let mismatch = match answer.breach.clone() {
                    Some(breach) => Some(Mismatch::new(breach)),
                    None => task.judge(&trial.case, &answer)?,
                };
                explain::answer(trial, mismatch, &task.cost(&trial.case.size));
                (trial.answer, trial.timing) = (Some(answer), timing);
            }
        }
        Ok(())
    }
}
