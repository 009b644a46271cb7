//! The files of `--report` and `--json-file`.

use std::path::Path;

use anyhow::{Error, Result};
use common::Sources;
use common::check::Settings;
use common::render::{html, json};
use lab_schema::output;
use lab_schema::playground::RunOptions;
use lab_schema::report::{Backend, Program};
use lab_schema::stored::Format;
use warplab::emulator::{Report, Site};

/// What running a program came to.
pub struct Outcome {
    /// The file that has its `main`, as findings name it.
    pub file: String,
    pub sources: Sources,
    pub seed: u64,
    /// Where it ran, in words.
    pub what_ran: String,
    pub used_gpu: bool,
    /// What the emulator saw.
    pub report: Report,
    /// The status of its last run.
    pub exit: Option<i32>,
    /// Why it could not run, or not to its end.
    pub error: Option<String>,
}

impl Outcome {
    /// That of a program that has not run.
    pub fn new(file: &Path, options: &RunOptions) -> Self {
        Self {
            file: Site::new(&file.to_string_lossy(), 0, 0).file,
            sources: Sources(&[]),
            seed: options.seed.unwrap_or(Settings::DEFAULT_SEED),
            what_ran: String::new(),
            used_gpu: false,
            report: Report::default(),
            exit: None,
            error: None,
        }
    }
}

/// Fails now if a file could not be written later.
pub fn check_outputs(options: &RunOptions) -> Result<()> {
    options.report.iter().try_for_each(|path| output::check_for(path, output::HTML))?;
    options.json_file.iter().try_for_each(|path| output::check_for(path, output::JSON))
}

pub fn write(outcome: &Outcome, options: &RunOptions) -> Result<()> {
    if let Some(path) = &options.report {
        let Outcome { sources, file, what_ran, report, .. } = outcome;
        output::write(path, html::program(*sources, file, what_ran, report).as_bytes())?;
    }
    write_json(outcome, options)
}

/// Fails with `why`, and says so in the JSON: an earlier run's must not be taken for this one's.
pub fn refuse<T>(file: &Path, options: &RunOptions, why: Error) -> Result<T> {
    write_json(
        &Outcome { error: Some(format!("{why:#}")), ..Outcome::new(file, options) },
        options,
    )?;
    Err(why)
}

fn write_json(outcome: &Outcome, options: &RunOptions) -> Result<()> {
    let Some(path) = &options.json_file else { return Ok(()) };
    let program = Program {
        format: Format::default(),
        file: outcome.file.clone(),
        exit: outcome.exit,
        backend: if outcome.used_gpu { Backend::Gpu } else { Backend::Emulator },
        seed: outcome.seed,
        error: outcome.error.clone(),
        observed: json::program(outcome.sources, &outcome.file, &outcome.report),
    };
    output::write(path, &serde_json::to_vec_pretty(&program)?)
}
