//! The runner's side.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use lab_schema::report::Lack;
use warplab::emulator::Progress;
use warplab::emulator::remote::{FromGuest, ToGuest};
use warplab_system::was_killed;

use super::compiling::Built;
use super::protocol::{MARK, Message, Order, Reply, receive, send};

/// Names the command that starts a worker, as a JSON list of words.
const COMMAND: &str = "WARPLAB_WORKER_COMMAND";
/// The same for a witness.
const WITNESS_COMMAND: &str = "WARPLAB_WITNESS_COMMAND";

/// What a run prints beyond this is dropped.
const MAX_PRINTED_BYTES: usize = 1 << 20;

/// How long a worker may take to exit, and the least that it gets to start.
const GRACE: Duration = Duration::from_secs(5);

/// How an order ended. After any but the first four, the worker is gone.
pub enum Ended {
    Replied(Box<Reply>),
    Compiled(Box<Result<Built, Lack>>),
    Called(FromGuest),
    Answered(ToGuest),
    Crashed(ExitStatus),
    /// It closed its pipe, or sent what is no message, and lived on.
    Garbled,
    Hung(Duration),
    OutOfMemory(u64),
}

impl Ended {
    /// Whether the system ended the worker.
    pub fn was_killed(&self) -> bool {
        matches!(self, Self::Crashed(status) if was_killed(*status))
    }

    /// In marking, that must not cost the student anything, so it is a [`Lack`].
    pub fn unless_killed_in_marking(self) -> Result<Self> {
        ensure!(
            !(self.was_killed() && is_another_program()),
            Lack::of_resources("the system ended its run, as it does when memory runs out")
        );
        Ok(self)
    }
}

/// A worker process. Dropping it ends the process.
pub struct Worker {
    process: Child,
    requests: Option<ChildStdin>,
    messages: Receiver<Message>,
    printed: Arc<Mutex<Vec<u8>>>,
    cpu_time: Duration,
    has_started: bool,
}

impl Worker {
    pub fn start(memory_bytes: u64) -> Result<Self> {
        Self::started_by(command_in(COMMAND)?, memory_bytes)
    }

    /// Starts one that never runs a student's host code.
    pub fn start_witness(memory_bytes: u64) -> Result<Self> {
        Self::started_by(command_in(WITNESS_COMMAND)?, memory_bytes)
    }

    fn started_by(mut command: Command, memory_bytes: u64) -> Result<Self> {
        let refused = |why: io::Error| not_started(&why.to_string(), "");
        let (pipe, into_pipe) = io::pipe().map_err(refused)?;
        command
            .env(MARK, memory_bytes.to_string())
            .stdin(Stdio::piped())
            .stdout(into_pipe.try_clone().map_err(refused)?)
            .stderr(into_pipe);
        let mut process = command.spawn().map_err(refused)?;
        let requests = process.stdin.take();

        let (sender, messages) = mpsc::sync_channel(16);
        let printed = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&printed);
        thread::spawn(move || {
            let mut pipe = BufReader::with_capacity(1 << 16, pipe);
            let mut keep = |text: &[u8]| {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                let room = MAX_PRINTED_BYTES - kept.len();
                kept.extend(&text[..text.len().min(room)]);
            };
            while receive(&mut pipe, memory_bytes, &mut keep)
                .is_ok_and(|message| sender.send(message).is_ok())
            {}
        });
        Ok(Self {
            process,
            requests,
            messages,
            printed,
            cpu_time: Duration::ZERO,
            has_started: false,
        })
    }

    /// Gives it an order, and does not wait unless the order fills the pipe. A worker that has died shows later, as a closed pipe.
    /// A worker that has yet to start reads nothing, so it may be told only a short order.
    pub fn tell(&mut self, order: &Order) {
        let _ = self.requests.as_mut().map(|pipe| send(pipe, order));
    }

    /// Has it carry out one order. `watch` sees each heartbeat. The error is a [`Lack`] if the worker never started.
    pub fn ask(
        &mut self,
        order: &Order,
        patience: Duration,
        watch: impl FnMut(Progress),
    ) -> Result<Ended> {
        let why = match self.carry_out(order, patience, watch)? {
            Ended::Crashed(status) if !self.has_started => status.to_string(),
            Ended::Hung(_) if !self.has_started => "it stayed silent".to_owned(),
            Ended::Garbled if !self.has_started => "its pipe was closed".to_owned(),
            ended => return Ok(ended),
        };
        bail!(not_started(&why, &self.take_printed()))
    }

    fn carry_out(
        &mut self,
        order: &Order,
        patience: Duration,
        mut watch: impl FnMut(Progress),
    ) -> Result<Ended> {
        // One that is stuck in its start reads nothing, so a long order would block this process for good.
        if self.has_started {
            self.tell(order);
        }
        let (mut turns, mut silence, mut latest) = (0, Duration::ZERO, Instant::now());
        while silence < patience || (!self.has_started && silence < GRACE) {
            match self.messages.recv_timeout(Duration::from_millis(200)) {
                Ok(Message::Done(reply)) => return Ok(Ended::Replied(reply)),
                Ok(Message::Compiled(built)) => return Ok(Ended::Compiled(built)),
                Ok(Message::Call(call)) => return Ok(Ended::Called(call)),
                Ok(Message::Answer(answer)) => return Ok(Ended::Answered(answer)),
                Ok(Message::OutOfMemory(bytes)) => return Ok(Ended::OutOfMemory(bytes)),
                Ok(Message::Started) if self.has_started => {}
                Ok(Message::Started) => {
                    self.tell(order);
                    (self.has_started, silence, latest) = (true, Duration::ZERO, Instant::now());
                }
                Ok(Message::CpuTime(time)) => self.cpu_time = time,
                Ok(Message::Heartbeat(progress)) => {
                    if std::mem::replace(&mut turns, progress.turns) != turns {
                        silence = Duration::ZERO;
                    }
                    watch(progress);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let since = Instant::now();
                    while self.process.try_wait()?.is_none() && since.elapsed() < GRACE {
                        thread::sleep(Duration::from_millis(5));
                    }
                    return Ok(self.process.try_wait()?.map_or(Ended::Garbled, Ended::Crashed));
                }
            }
            // Time in which the whole machine slept, or this process was stopped, does not count.
            silence += std::mem::replace(&mut latest, Instant::now())
                .elapsed()
                .min(Duration::from_secs(1));
        }
        Ok(Ended::Hung(patience))
    }

    /// How long it had computed at its latest heartbeat.
    pub fn cpu_time(&self) -> Duration {
        self.cpu_time
    }

    /// What the worker has printed since the last call.
    pub fn take_printed(&mut self) -> String {
        let bytes =
            std::mem::take(&mut *self.printed.lock().unwrap_or_else(PoisonError::into_inner));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn not_started(why: &str, printed: &str) -> Lack {
    let message =
        format!("the system could not start the process that runs the code ({why})\n{printed}");
    Lack::of_resources(message.trim_end())
}

/// Whether the code that runs is that of another build, as in marking.
pub fn is_another_program() -> bool {
    env::var_os(COMMAND).is_some()
}

/// This program, unless whoever marks a class names another command in `variable`, which starts a sandbox.
fn command_in(variable: &str) -> Result<Command> {
    let Ok(words) = env::var(variable) else {
        return Ok(Command::new(env::current_exe()?));
    };
    let words: Vec<String> = serde_json::from_str(&words)
        .with_context(|| format!("{variable} must be a JSON list of words"))?;
    let (program, arguments) =
        words.split_first().with_context(|| format!("{variable} is empty"))?;
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

impl Drop for Worker {
    fn drop(&mut self) {
        // With its input closed, a worker exits by itself. A profiler needs that to write its results.
        drop(self.requests.take());
        let deadline = Instant::now() + GRACE;
        while self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok()
            && Instant::now() < deadline
        {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
