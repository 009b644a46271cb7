//! The worker's side.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, io, process, thread};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use warplab::cpp::host;
use warplab::emulator::{Finding, Report, catch_panic, device, progress};
use warplab::estimate::Card;
use warplab::{BoundsChecks, Error, NoEstimate, RustPtx, Session, Witness, cpp};

use super::compiling::Compiled;
use super::protocol::{Ending, MARK, Message, Mode, Order, Reply, Request, receive, send};
use crate::exercise::Exercise;
use lab_task::Timer;

const HEARTBEAT: Duration = Duration::from_millis(100);

/// If this process was started as a worker, it serves the runner and then exits.
pub fn serve_if_asked(exercises: &[Exercise]) {
    let Some(memory_bytes) = env::var(MARK).ok().and_then(|bytes| bytes.parse().ok()) else {
        return;
    };
    let ((orders, received), (calls, called), (answers, answered)) =
        (mpsc::channel(), mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        while let Ok(order) = receive::<Order>(&mut io::stdin().lock(), u64::MAX, |_| {}) {
            // A call or an answer is awaited in the middle of a run, perhaps by another thread.
            let _ = match order {
                Order::Call(call) => calls.send(call).ok(),
                Order::Answer(answer) => answers.send(answer).ok(),
                order => orders.send(order).ok(),
            };
        }
        // The runner has gone, and an endless loop in the student's code must not outlive it.
        process::exit(0);
    });
    thread::spawn(move || beat(memory_bytes));
    answer(&Message::Started);

    let (called, answered) = (Mutex::new(called), Arc::new(Mutex::new(answered)));
    let mut witness = Witness::new(move |response| {
        response.into_iter().for_each(|response| answer(&Message::Answer(response)));
        next_of(&called)
    });
    for order in received {
        let reply = match order {
            Order::Compile(job, folder) => Message::Compiled(Box::new(job.run(folder))),
            Order::Run(request) => {
                if request.is_guest {
                    let answered = Arc::clone(&answered);
                    device().relay_through(move |call| {
                        answer(&Message::Call(call));
                        next_of(&answered)
                    });
                }
                Message::Done(Box::new(serve(exercises, *request)))
            }
            Order::Witness(mode) => Message::Done(Box::new(witness_run(&mut witness, &mode))),
            Order::Call(_) | Order::Answer(_) => continue,
        };
        answer(&reply);
    }
    process::exit(0);
}

fn next_of<T>(receiver: &Mutex<Receiver<T>>) -> T {
    let next = receiver.lock().unwrap_or_else(PoisonError::into_inner).recv();
    next.unwrap_or_else(|_| process::exit(0))
}

fn answer(reply: &Message) {
    // The driver prints a kernel's text through C's buffers, and so does host code in C++.
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    // It holds both locks, so that nothing is printed into the middle of a frame.
    let _stderr = io::stderr().lock();
    let _ = send(io::stdout().lock(), reply);
}

fn answer_with_crash(findings: Vec<Finding>) {
    let reply = Reply { ending: Ending::Crashed(findings), report: Report::default() };
    answer(&Message::Done(Box::new(reply)));
}

/// Shows that the emulator is making headway, and ends a worker that is about to fill the machine.
fn beat(memory_bytes: u64) {
    let (mut system, pid) = (System::new(), sysinfo::Pid::from_u32(process::id()));
    loop {
        thread::sleep(HEARTBEAT);
        let usage = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, usage);
        let held = system.process(pid).map_or(0, sysinfo::Process::memory);
        if held > memory_bytes {
            let _ = send(io::stdout().lock(), &Message::OutOfMemory(held));
            process::exit(1);
        }
        let cpu_ms = system.process(pid).map_or(0, sysinfo::Process::accumulated_cpu_time);
        let _ = send(io::stdout().lock(), &Message::CpuTime(Duration::from_millis(cpu_ms)));
        let _ = send(io::stdout().lock(), &Message::Heartbeat(progress()));
    }
}

fn serve(exercises: &[Exercise], request: Request) -> Reply {
    let (mut session, is_emulated) = (None, matches!(request.mode, Mode::Emulated(_)));
    let ending = match catch_panic(|| run(exercises, request, &mut session)) {
        Ok(Ok(ending)) => ending,
        Ok(Err(error)) => failure(&error),
        Err(panic) if panic.is_todo() => Ending::Todo(panic.site),
        Err(panic) => Ending::Panicked { message: panic.message, site: panic.site },
    };
    if is_emulated {
        host::end_run();
    }
    let ending = cpp::take_misfit().map_or(ending, Ending::Refused);
    Reply { ending, report: session.map_or_else(Report::default, Session::finish) }
}

/// Its ending is the time on a GPU, or else the estimate, which only a dry run has.
fn witness_run(witness: &mut Witness, mode: &Mode) -> Reply {
    let mut run = || {
        if let Mode::WitnessedOnGpu { device, times_copies, .. } = *mode {
            let _session = Session::gpu(device, BoundsChecks::On)?;
            return Ok((Ending::Timed(witness.serve_on_gpu(times_copies)?), Report::default()));
        }
        let session = start(mode)?;
        let untimed = || Err(NoEstimate::Failed("nothing in it is timed".to_owned()));
        let estimate = Box::new(witness.serve().unwrap_or_else(untimed));
        Ok((Ending::Estimated(estimate, warplab::SampledCode::take()), session.finish()))
    };
    let (ending, report) = run().unwrap_or_else(|error| (failure(&error), Report::default()));
    Reply { ending, report }
}

fn failure(error: &Error) -> Ending {
    Ending::Failed {
        message: format!("{:#}", error.cause()),
        site: error.site(),
        code: error.failure().map(|failure| failure.code),
    }
}

fn start(mode: &Mode) -> warplab::Result<Session> {
    match *mode {
        Mode::Emulated(ref config) => Session::emulated(config.clone()),
        Mode::Dry { ref card, ref ptx } => Session::dry(
            Card::named(card).map_err(Error::msg)?,
            ptx.clone().unwrap_or(RustPtx::Embedded),
        ),
        Mode::WitnessedOnGpu { .. } => Session::guest(),
        Mode::Gpu { device, checks_bounds: true } => Session::gpu(device, BoundsChecks::On),
        Mode::Gpu { device, .. } | Mode::Timed { device, .. } => {
            Session::gpu(device, BoundsChecks::Off)
        }
    }
}

/// The session is kept outside, so that its report survives a panic.
fn run(
    exercises: &[Exercise],
    request: Request,
    session: &mut Option<Session>,
) -> warplab::Result<Ending> {
    let Request { exercise, code, case, mode, cuda, rust_ptx, mutes_cuda, .. } = request;
    let exercise = exercises.iter().find(|found| found.name == exercise && found.code == code);
    let exercise =
        exercise.ok_or_else(|| Error::msg("the program was rebuilt while it ran; run it again"))?;
    *session = Some(start(&mode)?);
    cuda.map_or(Ok(()), Compiled::install)?;
    rust_ptx.into_iter().for_each(warplab::interpret_rust);
    cpp::mute(&exercise.file, mutes_cuda);
    let in_cpp = host::installed_source().and_then(|source| exercise.judge_of_cpp(source));
    if in_cpp.is_some() {
        host::on_crash(answer_with_crash);
    }
    let task = in_cpp.as_ref().map_or(&exercise.task, |judge| &judge.task);
    let ending = match mode {
        Mode::Dry { .. } => {
            let estimate = Timer::estimate(|timer| task.time(&case, timer));
            return Ok(Ending::Estimated(Box::new(estimate), warplab::SampledCode::take()));
        }
        Mode::Timed { with_peer, .. } => {
            let (answer, timing) = task.time(&case, &Timer::new(with_peer)?)?;
            Ending::Answered(answer, Some(timing))
        }
        Mode::WitnessedOnGpu { is_timed: true, .. } => {
            Ending::Answered(task.time(&case, &Timer::witnessed()?)?.0, None)
        }
        _ => Ending::Answered(task.run(&case)?, None),
    };
    // A kernel that nothing waited for may still fault or print. The emulator's report has its own.
    if !matches!(mode, Mode::Emulated(_)) && !task.ruins_context() {
        warplab::synchronize()?;
    }
    Ok(ending)
}
