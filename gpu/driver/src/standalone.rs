//! Reports for a program that has only a `main`, and no runner around it.
//!
//! From its first context on, what its kernels print goes to standard output. When it exits, its queued work
//! is finished, and the findings are drawn or handed to its [supervisor](crate::supervision).

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{mem, thread};

use warplab_emulator::{Finding, Kind, Observer, Report, debugger, device};
use warplab_estimate::Card;
use warplab_findings::{diagnostic, read_source};
use warplab_ptx::{SampledCode, beside};

use crate::supervision::{self, Account, Estimated, Orders, VARIABLE};

const FOUND_A_FAULT: i32 = 1;
const COULD_NOT_RUN: i32 = 2;

static PROGRAM_READS_REPORTS: AtomicBool = AtomicBool::new(false);
static KNOWS_SM_COUNT: AtomicBool = AtomicBool::new(false);

/// Says that the program starts and ends the emulator's runs itself, and decides what their reports mean.
/// Only a supervisor is then told of them.
pub fn leave_reports_to_program() {
    PROGRAM_READS_REPORTS.store(true, Relaxed);
}

#[derive(Default)]
struct Program {
    /// The folder of a supervisor that wants the account.
    supervisor: Option<PathBuf>,
    /// Of the runs that have ended.
    account: Account,
    /// The findings of the current run that the supervisor has.
    handed_over: Vec<Kind>,
    optimised_ptx: Option<PathBuf>,
}

fn program() -> MutexGuard<'static, Option<Program>> {
    static PROGRAM: Mutex<Option<Program>> = Mutex::new(None);
    PROGRAM.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to look after the program, the first time that it is called.
pub(crate) fn adopt() {
    static ADOPTED: Once = Once::new();
    ADOPTED.call_once(|| {
        let received = Orders::received().unwrap_or_else(|why| {
            say(&format!("error: cannot read from the folder in {VARIABLE}: {why}"));
            exit_now(COULD_NOT_RUN)
        });
        if received.is_none() && PROGRAM_READS_REPORTS.load(Relaxed) {
            return;
        }
        let (folder, orders) = received.unzip();
        let Orders { config, focus, estimate_for, optimised_ptx } = orders.unwrap_or_default();
        let supervisor = folder.filter(|_| focus.is_none());
        let account = Account { is_unfinished: true, ..Account::default() };
        let adopted = Program { supervisor, optimised_ptx, account, ..Program::default() };
        program().insert(adopted).hand_over(&Report::default());
        focus.into_iter().for_each(debugger::choose);
        device().start(config);
        if let Some(card) = estimate_for.and_then(|key| Card::named(&key).ok()) {
            beside::start(&mut device(), card);
        }
        device().observe(Some(Box::new(Follower)));
        // SAFETY: the function is part of the program, so it is there until the end.
        unsafe { libc::atexit(at_exit) };
    });
}

/// Looks after a program that has no context: one in C++, whose runtime passes on what its kernels print.
pub fn start_program() {
    leave_reports_to_program();
    adopt();
}

/// Does what the program's exit would, for one that is about to die of a signal.
pub fn end_program() {
    at_exit();
    flush();
}

/// Ends a program that needs what the emulator lacks, without its exit handlers.
pub fn stop_program() -> ! {
    at_exit();
    exit_now(COULD_NOT_RUN)
}

/// Tells the supervisor how the program's host code crashed. It does not wait for the device.
pub fn note_crash(crash: &Finding) {
    if let Some(folder) = program().as_ref().and_then(|program| program.supervisor.as_ref()) {
        // Without it, the supervisor still sees the signal.
        let _ = supervision::write_crash(folder, crash);
    }
}

/// See [`Orders::optimised_ptx`].
pub fn optimised_ptx() -> Option<PathBuf> {
    program().as_ref()?.optimised_ptx.clone()
}

pub(crate) fn note_sm_count_told() {
    KNOWS_SM_COUNT.store(true, Relaxed);
}

/// Notes a call that the emulator does not have.
pub(crate) fn note_unsupported(call: &str) {
    if let Some(program) = program().as_mut() {
        program.account.unsupported = Some(call.trim_end_matches("_v2").to_owned());
    }
}

struct Follower;

impl Observer for Follower {
    fn report_grew(&mut self, report: &mut Report) {
        pass_on_prints(report);
        let mut program = program();
        let Some(program) = program.as_mut() else { return };
        let kinds: Vec<_> = report.findings.iter().map(|finding| finding.kind).collect();
        if mem::replace(&mut program.handed_over, kinds) != program.handed_over {
            program.hand_over(report);
        }
    }

    fn run_ended(&mut self, report: &Report) {
        if let Some(program) = program().as_mut() {
            program.add_run(report.clone());
        }
    }
}

impl Program {
    fn add_run(&mut self, mut report: Report) {
        let todo = report.todo.take().map(|site| {
            Finding::new(Kind::Panic, "a kernel reached `todo!()`")
                .label(site, "this is unfinished")
        });
        report.findings.extend(todo);
        self.account.report.add_run(report);
        self.handed_over.clear();
    }

    /// Gives the supervisor all so far: the runs that have ended, and the `current` one.
    fn hand_over(&self, current: &Report) {
        let Some(folder) = &self.supervisor else { return };
        let mut account = self.account.clone();
        account.report.add_run(current.clone());
        // Going on would let the supervisor take a faulty program for a sound one.
        if let Err(why) = account.write(folder) {
            say(&format!("error: cannot write the findings to {}: {why}", folder.display()));
            exit_now(COULD_NOT_RUN);
        }
    }
}

/// As on a GPU, what kernels print appears when the host waits for them.
fn pass_on_prints(report: &mut Report) {
    if !report.printed.is_empty() && !PROGRAM_READS_REPORTS.load(Relaxed) {
        let _ = io::stdout().write_all(mem::take(&mut report.printed).as_bytes());
    }
}

extern "C" fn at_exit() {
    // This thread has lost its thread-local values by now, and kernels need some. The other one must not
    // print, since this one may hold the lock of standard output.
    let finish = thread::spawn(|| {
        device().observe(None);
        let report = device().finish();
        (report, beside::finish(&device()))
    });
    let (Ok((mut report, estimate)), Some(mut program)) = (finish.join(), program().take()) else {
        exit_now(COULD_NOT_RUN)
    };
    pass_on_prints(&mut report);
    program.add_run(report);
    program.account.is_unfinished = false;
    program.account.estimated = estimate.map(|estimate| Estimated {
        estimate,
        code: SampledCode::take(),
        knows_sm_count: KNOWS_SM_COUNT.load(Relaxed),
    });
    if program.supervisor.is_some() {
        return program.hand_over(&Report::default());
    }
    let shown = if PROGRAM_READS_REPORTS.load(Relaxed) {
        Report::default()
    } else {
        program.account.report
    };
    let source = |file: &str| read_source(file).map(Into::into);
    shown.findings.iter().for_each(|found| say(&(diagnostic::finding(&source, found) + "\n")));
    shown.warnings.iter().for_each(|found| say(&(diagnostic::warning(&source, found) + "\n")));
    if let Some(why) = debugger::why_never_run() {
        say(&format!("error: {why}"));
        exit_now(COULD_NOT_RUN);
    }
    if !shown.findings.is_empty() {
        exit_now(FOUND_A_FAULT);
    }
}

fn say(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Exits without the exit handlers, which is the only way for one of them to choose the status.
fn exit_now(status: i32) -> ! {
    flush();
    // SAFETY: it asks nothing of its caller.
    unsafe { libc::_exit(status) }
}

fn flush() {
    let _ = io::stdout().flush();
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}
