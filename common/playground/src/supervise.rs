//! Runs a whole program in the emulator and on a GPU, and says what was seen.

use std::env;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use common::render::{self, Heading};
use common::{Backend, Code, Lab, Sources, choose_gpu};
use lab_schema::playground::{RunOptions, positive};
use warplab::emulator::{Config, Kind, Report, Site};
use warplab_driver::supervision::{self, Account, Orders};

use crate::report::{self, Outcome};

/// Nothing says how much work a file means to do. This is enough for a product of two 512×512 matrices,
/// and an endless loop reaches it in seconds.
const DEFAULT_MAX_STEPS: f64 = 5e8;

const BACKEND: &str = "WARPLAB_BACKEND";
const MAX_STEPS: &str = "WARPLAB_MAX_STEPS";

/// A program that is ready to run.
pub struct Program<'a> {
    /// The source file that has its `main`.
    pub file: &'a Path,
    /// What the compiler made of it.
    pub executable: &'a Path,
    /// Whether its kernels were compiled for a GPU.
    pub has_gpu_code: bool,
    /// Its own arguments.
    pub arguments: &'a [String],
}

/// Runs the program with this process's streams, and writes the report to `ours`. It returns the exit
/// status: 1 after a finding, and otherwise the program's.
pub fn supervise(program: &Program<'_>, options: &RunOptions, ours: &mut dyn Write) -> Result<u8> {
    let mut say = |text: &str| drop(writeln!(ours, "{text}"));
    let outcome = run(program, options, &mut say)
        .or_else(|why| report::refuse(program.file, options, why))?;
    report::write(&outcome, options)?;
    options.report.iter().for_each(|path| say(&format!("\nThe report is in {}", path.display())));
    match outcome.error {
        Some(why) => Err(anyhow!(why)),
        None if !outcome.report.findings.is_empty() => Ok(1),
        // Windows has statuses that do not fit.
        None => Ok(outcome.exit.and_then(|exit| u8::try_from(exit).ok()).unwrap_or(u8::MAX)),
    }
}

fn run(program: &Program<'_>, options: &RunOptions, say: &mut dyn FnMut(&str)) -> Result<Outcome> {
    let backend = chosen(options.backend, BACKEND, |text| Backend::from_str(text, false))?;
    let backend = backend.unwrap_or(Backend::Auto);
    let max_steps = chosen(options.max_steps, MAX_STEPS, |text| Ok(positive(text)?))?;
    let step_limit = max_steps.unwrap_or(DEFAULT_MAX_STEPS) as u64;

    // Now, because the user may edit them while the program runs.
    let mut outcome =
        Outcome { sources: read_sources(program.file), ..Outcome::new(program.file, options) };
    let lab = Lab::new(outcome.file.clone().leak(), outcome.sources, program.has_gpu_code);
    let mut heading = Heading::new(lab.name, Code::Exercise);
    choose_gpu(&lab, backend, None, &mut heading)?;
    let gpu = heading.gpu.take();

    if backend != Backend::Gpu {
        say(&heading.text());
        outcome.what_ran = heading.sentence();
        let config = Config { seed: outcome.seed, step_limit, ..Config::default() };
        let status = emulate(program, config, &mut outcome)?;
        describe(outcome.sources, &outcome.report, say);
        outcome.exit = Some(ending(status, say));
        // A GPU may have the call that the emulator lacks. Any other failure is the verdict.
        if !outcome.report.findings.is_empty() || !status.success() && outcome.error.is_none() {
            return Ok(outcome);
        }
    }
    if let Some(gpu) = gpu {
        if backend == Backend::Gpu {
            outcome.what_ran = format!("{}, on {gpu} alone", heading.subject);
            say(&format!("{}: {}", lab.name, outcome.what_ran));
        } else {
            outcome.what_ran += &format!(" and on {gpu}");
            say(&format!("\nThe emulator found no fault, so the program runs again, on {gpu}."));
        }
        let status = program.command("gpu").status().context("cannot start the program")?;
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

impl Program<'_> {
    fn command(&self, backend: &str) -> Command {
        let mut command = Command::new(self.executable);
        command.args(self.arguments).env(BACKEND, backend);
        command
    }
}

fn emulate(program: &Program<'_>, config: Config, outcome: &mut Outcome) -> Result<ExitStatus> {
    let folder = tempfile::tempdir()?;
    Orders { config, focus: None }.write(folder.path())?;
    let mut command = program.command("emulator");
    let status = command.env(supervision::VARIABLE, folder.path()).status();
    let status = status.context("cannot start the program")?;

    let Account { mut report, unsupported } = Account::read(folder.path())?;
    for finding in report.findings.iter_mut().filter(|finding| finding.kind == Kind::Timeout) {
        finding.notes.push("if it only has much to do, raise `--max-steps`".to_owned());
    }
    outcome.report = report;
    // A program may do without what it asked for.
    outcome.error = unsupported.filter(|_| !status.success()).map(|call| {
        format!("the program called `{call}`, which the emulator does not have; it needs a GPU")
    });
    Ok(status)
}

/// The program's files, under the names that findings give them.
fn read_sources(root: &Path) -> Sources {
    let files = warplab_build::program_files(root).into_iter().filter_map(|path| {
        let name = Site::new(&path.to_string_lossy(), 0, 0).file;
        Some((&*name.leak(), &*std::fs::read_to_string(path).ok()?.leak()))
    });
    Sources(files.collect::<Vec<_>>().leak())
}

fn describe(sources: Sources, report: &Report, say: &mut dyn FnMut(&str)) {
    for finding in &report.findings {
        say(&format!("\n{}", render::diagnostic::finding(sources, finding)));
    }
    if report.counters.launches > 0 {
        say(&format!("\n  Counted:\n{}", render::text::counts(sources, report)));
    }
}

/// The status as a shell would give it. A crash is also put into words.
fn ending(status: ExitStatus, say: &mut dyn FnMut(&str)) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        say(&format!("\n{}", render::error(&anyhow!("your program was ended by {status}"))));
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
