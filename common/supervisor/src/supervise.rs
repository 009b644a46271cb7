//! Runs a whole program in the emulator and on a GPU, and says what was seen.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use lab_runner::render::{self, Heading};
use lab_runner::{Lab, Sources, choose_gpu};
use lab_schema::playground::{CudaOptions, RunOptions, positive, wants_estimate};
use lab_schema::{Backend, Code};
use warplab::emulator::{Config, Finding, Kind, Site};
use warplab::estimate::Card;
use warplab_driver::supervision::{self, Account, Orders};
use warplab_findings::diagnostic;

use crate::estimate::Shown;
use crate::report::{self, Outcome};

const BACKEND: &str = "WARPLAB_BACKEND";
const ESTIMATE_FOR: &str = "WARPLAB_ESTIMATE_FOR";
const MAX_STEPS: &str = "WARPLAB_MAX_STEPS";

/// Waits for a file of optimised PTX, or says why there is none.
pub type Optimising = Box<dyn FnOnce() -> Result<PathBuf, String>>;

/// A whole program, in any language.
pub trait Runnable {
    /// The source file that the user named first.
    fn file(&self) -> &Path;
    /// All of its source files.
    fn sources(&self) -> Vec<PathBuf>;
    /// Whether its kernels can run on a GPU.
    fn has_gpu_code(&self) -> bool;
    /// The emulator's limits, given the value of `--max-steps`.
    fn config(&self, max_steps: Option<f64>) -> Config;
    /// The command that runs it in the emulator.
    fn in_emulator(&self) -> Result<Command>;
    /// The command that runs it on a card of this version: the 90 of `sm_90`.
    fn on_gpu(&self, sm_version: u32) -> Result<Command>;
    /// Starts to compile the PTX that an estimate needs, unless the program holds that itself.
    fn optimise(&self) -> Option<Optimising> {
        None
    }
}

/// Runs the program with this process's streams, and writes the report to `ours`. It returns the exit
/// status: 1 after a finding, and otherwise the program's.
pub fn supervise(program: &dyn Runnable, options: &RunOptions, ours: &mut dyn Write) -> Result<u8> {
    let mut say = |text: &str| drop(writeln!(ours, "{text}"));
    let outcome = run(program, options, &mut say)
        .or_else(|why| report::refuse(program.file(), options, why))?;
    report::write(&outcome, options)?;
    options.report.iter().for_each(|path| say(&format!("\nThe report is in {}", path.display())));
    match outcome.error {
        Some(why) => Err(anyhow!(why)),
        None if !outcome.report.findings.is_empty() => Ok(1),
        // Windows has statuses that do not fit.
        None => Ok(outcome.exit.and_then(|exit| u8::try_from(exit).ok()).unwrap_or(u8::MAX)),
    }
}

fn run(program: &dyn Runnable, options: &RunOptions, say: &mut dyn FnMut(&str)) -> Result<Outcome> {
    let backend = chosen(options.backend, BACKEND, |text| Backend::from_str(text, false))?;
    let backend = backend.unwrap_or(Backend::Auto);
    let max_steps = chosen(options.max_steps, MAX_STEPS, |text| Ok(positive(text)?))?;
    let card = options.estimate_for.as_deref().map(Card::named).transpose();
    let card =
        chosen(card.map_err(|why| anyhow!("`--estimate-for`: {why}"))?, ESTIMATE_FOR, Card::named)?;
    let card = Some(card.unwrap_or(&Card::H100)).filter(|_| wants_estimate(options.no_estimate));

    // Now, because the user may edit them while the program runs.
    let mut outcome =
        Outcome { sources: read_sources(program), ..Outcome::new(program.file(), options) };
    let lab = Lab::new(outcome.file.clone().leak(), outcome.sources, program.has_gpu_code());
    let mut heading = Heading::new(lab.name, Code::Exercise);
    let gpu = choose_gpu(&lab, backend, None, &mut heading)?.map(|gpu| gpu.info);
    heading.gpu = None;

    if backend != Backend::Gpu {
        say(&heading.text());
        outcome.what_ran = heading.sentence();
        let config = Config { seed: outcome.seed, ..program.config(max_steps) };
        let (status, estimated) = emulate(program, config, card, &mut outcome)?;
        describe(&outcome, say);
        match estimated {
            Some(Ok(shown)) => say(&outcome.estimated.insert(shown).text(&outcome.file)),
            Some(Err(why)) => say(&format!("\n  There is no estimate of its time: {why}.")),
            None => {}
        }
        // A program that needs what the emulator lacks is stopped, and has no status of its own.
        outcome.exit = outcome.report.unsupported.is_none().then(|| ending(status, say));
        if has_crashed_silently(status, &outcome) {
            say(
                "It could not say where. The usual cause is a damaged heap: a write past the end of an array from `malloc` or `new`, or a second `free`.",
            );
        }
        // A GPU may have the call that the emulator lacks. Any other failure is the verdict.
        if !outcome.report.findings.is_empty() || !status.success() && outcome.error.is_none() {
            return Ok(outcome);
        }
    }
    if let Some(card) = gpu {
        let gpu = &card.name;
        if backend == Backend::Gpu {
            outcome.what_ran = format!("{}, on {gpu} alone", heading.subject);
            say(&format!("{}: {}", lab.name, outcome.what_ran));
        } else {
            outcome.what_ran += &format!(" and on {gpu}");
            let why = match outcome.report.unsupported {
                Some(_) => "The emulator could not check all of it",
                None => "The emulator found no fault",
            };
            say(&format!("\n{why}, so the program runs again, on {gpu}."));
        }
        let mut command = program.on_gpu(card.sm_version())?;
        let status = command.env(BACKEND, "gpu").status().context("cannot start the program")?;
        (outcome.exit, outcome.used_gpu, outcome.error) = (Some(ending(status, say)), true, None);
    }
    Ok(outcome)
}

/// The option's value, or else that of the environment's `variable`.
fn chosen<T>(
    option: Option<T>,
    variable: &str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>> {
    let text = env::var(variable).ok().filter(|_| option.is_none());
    let parsed =
        text.map(|text| parse(&text).map_err(|why| anyhow!("{variable} is `{text}`: {why}")));
    Ok(option.or(parsed.transpose()?))
}

/// With the status comes the estimate for `card`, or why there is none, if the program's kernels had no fault.
fn emulate(
    program: &dyn Runnable,
    config: Config,
    card: Option<&Card>,
    outcome: &mut Outcome,
) -> Result<(ExitStatus, Option<Result<Shown, String>>)> {
    let (folder, optimising) = (tempfile::tempdir()?, card.and_then(|_| program.optimise()));
    let mut command = program.in_emulator()?;
    let optimised = optimising.map(|wait| wait()).transpose();
    let estimate_for = card.filter(|_| optimised.is_ok()).map(|card| card.key.to_owned());
    let optimised_ptx = optimised.clone().unwrap_or_default();
    Orders { config, focus: None, estimate_for, optimised_ptx }.write(folder.path())?;
    let status =
        command.env(BACKEND, "emulator").env(supervision::VARIABLE, folder.path()).status();
    let status = status.context("cannot start the program")?;

    let Account { mut report, unsupported, estimated, is_unfinished } =
        Account::read(folder.path())?;
    if is_unfinished && !has_crashed(status) {
        report.warnings.push(
            Finding::new(Kind::MissingSync, "the program skipped its exit handlers")
                .note("so its counts are missing, and work that it had not waited for was not checked")
                .help("return from `main`; `_exit` skips them, and on Windows `std::process::exit` does too"),
        );
    }
    for finding in report.findings.iter_mut().filter(|finding| finding.kind == Kind::Timeout) {
        finding.notes.push("if it only has much to do, raise `--max-steps`".to_owned());
    }
    // A Rust program may do without what it asked for.
    let missed = unsupported.filter(|_| !status.success()).map(|call| {
        format!("the program called `{call}`, which the emulator does not have; it needs a GPU")
    });
    outcome.error = report.unsupported.as_ref().map(ToString::to_string).or(missed);
    // Nobody can act on what a line of CUB costs.
    let is_users = |file: &str| file.ends_with(".rs") || outcome.sources.get(file).is_some();
    report.kernels.iter_mut().for_each(|kernel| kernel.lines.retain(|line| is_users(&line.file)));
    outcome.report = report;
    outcome.crash = supervision::read_crash(folder.path())?;
    let Outcome { report, crash, error, .. } = outcome;
    let is_sound = report.counters.launches > 0
        && report.findings.is_empty()
        && crash.is_none()
        && error.is_none();
    let estimated = optimised
        .map_or_else(|why| Some(Err(why)), |_| estimated.filter(|_| is_sound).map(Shown::new));
    Ok((status, estimated.filter(|_| is_sound)))
}

/// The program's files, under the names that findings give them.
fn read_sources(program: &dyn Runnable) -> Sources {
    let files = program.sources().into_iter().filter_map(|path| {
        let name = Site::new(&path.to_string_lossy(), 0, 0).file;
        let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
        Some((&*name.leak(), &*text.leak()))
    });
    Sources(files.collect::<Vec<_>>().leak())
}

fn describe(Outcome { sources, report, crash, .. }: &Outcome, say: &mut dyn FnMut(&str)) {
    let source = |file: &str| sources.get(file).map(Into::into);
    let warnings = report.warnings.iter().map(|warning| diagnostic::warning(&source, warning));
    let findings =
        report.findings.iter().chain(crash).map(|finding| diagnostic::finding(&source, finding));
    let lacks = report.unsupported.iter().map(|what| diagnostic::unsupported(&source, what));
    warnings.chain(findings).chain(lacks).for_each(|drawn| say(&format!("\n{drawn}")));
    if report.counters.launches > 0 && report.unsupported.is_none() {
        say(&format!("\n  Counted:\n{}", render::text::counts(*sources, report)));
    }
}

/// Whether a C++ program crashed, and its account of that failed too.
fn has_crashed_silently(status: ExitStatus, outcome: &Outcome) -> bool {
    /// `SIGABRT` and `SIGSEGV`, as a shell gives them.
    const CRASHES: [i32; 2] = [128 + 6, 128 + 11];
    // A crash at a device pointer is a finding.
    let is_explained = outcome.crash.is_some()
        || outcome.report.findings.iter().any(|finding| finding.kind == Kind::OutOfBounds);
    CudaOptions::is_source(Path::new(&outcome.file))
        && status.code().is_none()
        && outcome.exit.is_some_and(|exit| CRASHES.contains(&exit))
        && !is_explained
}

/// The status as a shell would give it. A crash is also put into words.
fn ending(status: ExitStatus, say: &mut dyn FnMut(&str)) -> i32 {
    if has_crashed(status) {
        say(&format!("\n{}", render::error(&anyhow!("your program was ended by {status}"))));
    }
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// Unix ends such a program with a signal, and Windows with the code of an exception.
fn has_crashed(status: ExitStatus) -> bool {
    status
        .code()
        .is_none_or(|code| matches!(code.cast_unsigned(), 0x8000_0003 | 0xC000_0000..=0xCFFF_FFFF))
}
