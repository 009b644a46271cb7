//! Programs that have no runner around them. The test binary starts itself to be one.

use std::path::Path;
use std::process::{self, Command, ExitCode};
use std::{env, fs};

use anyhow::ensure;
use common::Lab;
use common::harness::{Skipped, Test};
use lab_playground::{Program, supervise};
use lab_schema::Backend;
use lab_schema::playground::RunOptions;
use serde_json::Value;
use warplab::prelude::*;

unsafe extern "C" {
    safe fn _exit(status: i32) -> !;
}

const FLAG: &str = "--as-whole-program";

/// With `stride` 0, all threads write one element.
#[kernel]
fn number(mut y: Global<u32>, stride: usize) {
    y[thread_idx().x * stride] = thread_idx().x as u32;
}

#[constant]
static ROUNDS: [u32; 1];

/// It steers by a constant, and a sample that left a trace would change its result.
#[kernel]
fn grow(mut y: Global<f32>) {
    let mut value = 0.0;
    for _ in 0..ROUNDS[0] {
        value = value * 0.5 + 1.0;
    }
    y[thread_idx().x] += value;
}

fn growing() -> Result<ExitCode> {
    let _context = warplab::cust::quick_init()?;
    let mut y = DeviceBuffer::<f32>::zeroed(32)?;
    // This loads the file's PTX before the constant has any memory.
    number(Launch::new(1, 32), &mut DeviceBuffer::zeroed(32)?, 1)?;
    ROUNDS.copy_from(&[100])?;
    grow(Launch::new(1, 32), &mut y)?;
    Ok(ExitCode::from(y.as_host_vec()?[0] as u8))
}

/// If this process was started as the program: what its `main` returns.
pub fn act_if_asked() -> Option<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [flag, stride, ending] = &arguments[..] else { return None };
    (flag == FLAG).then(|| program(stride, ending).unwrap_or(ExitCode::from(9)))
}

/// Any `ending` that it does not know names a file, to which it adds its back end and its last number.
fn program(stride: &str, ending: &str) -> Result<ExitCode> {
    if ending == "grow" {
        return growing();
    }
    let _context = warplab::cust::quick_init()?;
    let mut y = DeviceBuffer::zeroed(32)?;
    number(Launch::new(1, 32), &mut y, stride.parse()?)?;
    match ending {
        "return" => {}
        "error" => return Err(Error::msg("it gave up")),
        "panic" => panic!("it gave up"),
        // No buffer is dropped, so nothing has waited for the kernel.
        "exit" => process::exit(7),
        "_exit" => _exit(7),
        log => {
            let line = format!("{:?} {}\n", warplab::backend(), y.as_host_vec()?[31]);
            fs::write(log, fs::read_to_string(log).unwrap_or_default() + &line)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn tests(lab: &'static Lab) -> Vec<Test> {
    let endings = [("return", 0), ("error", 9), ("panic", 101), ("exit", 7)];
    // On Windows `exit` runs no handlers, so only a supervisor can say anything.
    let endings = endings.into_iter().filter(|(ending, _)| cfg!(unix) || *ending != "exit");
    let alone = endings.map(|(ending, own_status)| {
        Test::new(format!("whole_program::a_race_is_shown_after::{ending}"), move || {
            let (status, said) = run_alone("0", ending)?;
            let is_drawn =
                said.contains("error[data-race]") && said.contains("y[thread_idx().x * stride] =");
            ensure!(status == Some(1) && is_drawn, "{status:?}: {said}");
            let (status, said) = run_alone("1", ending)?;
            ensure!(status == Some(own_status) && !said.contains("error["), "{status:?}: {said}");
            Ok(())
        })
    });
    let emulated = Test::new("whole_program::supervised::in_the_emulator", || {
        supervised(Backend::Emulator, "1", (0, "emulator", "Emulator 31\n"))?;
        supervised(Backend::Emulator, "0", (1, "emulator", "Emulator 0\n")).map(drop)
    });
    let on_gpu = Test::on_gpu(lab, "whole_program::supervised::on_a_gpu", |_| {
        let said = supervised(Backend::Auto, "1", (0, "gpu", "Emulator 31\nGpu 31\n"))?;
        ensure!(said.contains("runs again, on"), "{said}");
        supervised(Backend::Auto, "0", (1, "emulator", "Emulator 0\n"))?;
        supervised(Backend::Gpu, "1", (0, "gpu", "Gpu 31\n"))?;
        // The card checks bounds too, and the program gets the error.
        supervised(Backend::Gpu, "2", (9, "gpu", "")).map(|_| None)
    });
    let estimated = Test::skippable("ptx::a_whole_program_gets_an_estimate", is_estimated);
    let cut_short = Test::new("whole_program::skipped_exit_handlers_are_warned_of", || {
        for (ending, skips_them) in [("return", false), ("exit", cfg!(windows)), ("_exit", true)] {
            let (_, said, _) = supervise_with(Backend::Emulator, ["1", ending])?;
            ensure!(said.contains("was not checked") == skips_them, "{ending}: {said}");
        }
        Ok(())
    });
    alone.chain([emulated, on_gpu, estimated, cut_short]).collect()
}

fn is_estimated() -> anyhow::Result<Option<Skipped>> {
    let (status, said, json) = supervise_with(Backend::Emulator, ["1", "grow"])?;
    ensure!(status == 2, "its result is {status}: {said}");
    if !cfg!(has_gpu_code) {
        ensure!(json["estimate"].is_null() && said.contains("takes `rust-src`"), "{said}");
        return Ok(Some(Skipped("there is no PTX without `rust-src`".to_owned())));
    }
    let kernel = &json["estimate"]["kernels"][1];
    // A hundred multiply-adds, and one addition.
    ensure!(
        kernel["name"] == "grow" && kernel["counters"]["f32_instructions"] == 101,
        "{kernel:#}"
    );
    ensure!(said.contains("Estimated, for all kernels together: about"), "{said}");
    Ok(None)
}

/// The exit status, and standard error.
fn run_alone(stride: &str, ending: &str) -> anyhow::Result<(Option<i32>, String)> {
    let mut program = Command::new(env::current_exe()?);
    let output =
        program.args([FLAG, stride, ending]).env("WARPLAB_BACKEND", "emulator").output()?;
    Ok((output.status.code(), String::from_utf8(output.stderr)?))
}

/// `expected` are the exit status, the JSON's `backend`, and the program's log. It returns the report's text.
fn supervised(
    backend: Backend,
    stride: &str,
    expected: (u8, &str, &str),
) -> anyhow::Result<String> {
    let scratch = tempfile::tempdir()?;
    let log = scratch.path().join("log");
    let (status, said, json) = supervise_with(backend, [stride, &log.to_string_lossy()])?;
    let log = fs::read_to_string(log).unwrap_or_default();
    let found = (status, json["backend"].as_str().unwrap_or_default(), log.as_str());
    ensure!(found == expected, "{found:?} in place of {expected:?}: {said}");
    Ok(said)
}

/// The exit status, and the report as text and as JSON.
fn supervise_with(
    backend: Backend,
    [stride, ending]: [&str; 2],
) -> anyhow::Result<(u8, String, Value)> {
    let scratch = tempfile::tempdir()?;
    let json = scratch.path().join("report.json");
    let program = Program {
        file: Path::new(file!()),
        executable: &env::current_exe()?,
        has_gpu_code: cfg!(has_gpu_code),
        arguments: &[FLAG, stride, ending].map(str::to_owned),
    };
    let options = RunOptions {
        backend: Some(backend),
        json_file: Some(json.clone()),
        ..RunOptions::default()
    };
    let mut said = Vec::new();
    let status = supervise(&program, &options, &mut said)?;
    Ok((status, String::from_utf8(said)?, serde_json::from_slice(&fs::read(json)?)?))
}
