//! `profile` and `sanitize`: NVIDIA's tools, on the worker process that runs the kernels.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::cargo::Built;
use course_copy::program::report_of;
use course_copy::text::text_of;
use course_copy::{Course, Exercise, tools};
use lab_schema::records::{Deed, Records};
use lab_schema::report::{Report, Verdict};
use lab_schema::terminal::{figure, print};
use lab_schema::{Language, State, Status};

use super::choice::{CodeFlags, WhichCode};
use crate::completions::names::Names;

#[derive(Args)]
pub struct Options {
    /// The exercise
    #[arg(add = Names::EXERCISES.completer())]
    name: String,
    #[command(flatten)]
    code: CodeFlags,
    /// Use this size [default: the timed size for `profile`, and all small cases for `sanitize`]
    #[arg(long)]
    size: Option<String>,
    /// Use this build of the lab, and build nothing: for a GPU node without cargo
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
}

/// An exercise that is ready for the GPU, and the tool to run it under.
struct Subject {
    tool: PathBuf,
    program: PathBuf,
    /// Keeps that program, if it was built here.
    _built: Option<Built>,
    /// Those that choose the code.
    arguments: Vec<String>,
    verdict: Verdict,
}

impl Subject {
    /// `None`, after showing why, if the exercise would never reach the GPU.
    fn new(course: &Course, options: &Options, tool: &str) -> Result<Option<Self>> {
        let exercise = course.exercise(&options.name)?;
        let code = options.code.of(course, exercise)?;
        let elsewhere =
            "`cargo lab run` has the emulator's checks and counters, which need neither";
        let tool = tools::find(tool).with_context(|| {
            format!("this needs a GPU and `{tool}`, from the CUDA toolkit; {elsewhere}")
        })?;
        warplab_system::probe().with_context(|| format!("this needs a GPU; {elsewhere}"))?;
        let (program, built) = match &options.program {
            Some(program) => (std::path::absolute(program)?, None),
            None => {
                let built = code.build(course, exercise)?;
                (built.program().to_owned(), Some(built))
            }
        };
        let arguments = code.arguments(course, exercise)?;
        // C++ may use what only a GPU supports, and then a wrong answer there is a reason to go on.
        let backend = if code.is_cuda() { "gpu" } else { "emulator" };
        let mut first_run = Command::new(&program);
        first_run.args(&arguments).args(["--small", "--backend", backend]);
        let verdict = report_of(&mut first_run)?.only()?;
        let is_stuck = match verdict.status {
            Status::Failed => {
                !code.is_cuda() || verdict.gpu.is_none() || verdict.does_not_compile()
            }
            status => status == Status::Todo,
        };
        if is_stuck {
            print(&format!("{}\n\nMend that first.", verdict.text));
            return Ok(None);
        }
        Ok(Some(Self { tool, program, _built: built, arguments, verdict }))
    }

    fn under_tool(&self, log: &Path, tool_options: &[&str]) -> Command {
        let mut command = logging_to(log, &self.tool);
        command.args(tool_options).arg(&self.program);
        // Both tools slow a kernel down many times.
        command.args(["--backend", "gpu", "--timeout", "120"]).args(&self.arguments);
        command
    }
}

fn logging_to(log: &Path, tool: &Path) -> Command {
    let mut command = Command::new(tool);
    // Nsight Compute would write its numbers as the user's locale does.
    command.env("LC_ALL", "C").args(["--target-processes", "all", "--log-file"]).arg(log);
    command
}

const TIME: &str = "gpu__time_duration.sum";
const DRAM: &str = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed";
const L1: &str = "l1tex__throughput.avg.pct_of_peak_sustained_elapsed";
const ISSUE: &str = "smsp__issue_active.avg.pct_of_peak_sustained_elapsed";
const OCCUPANCY: &str = "sm__warps_active.avg.pct_of_peak_sustained_active";
const REGISTERS: &str = "launch__registers_per_thread";
const SECTORS: &str = "memory_l2_theoretical_sectors_global";
const LEAST_SECTORS: &str = "memory_l2_theoretical_sectors_global_ideal";
const WAVEFRONTS: &str = "memory_l1_wavefronts_shared";
const LEAST_WAVEFRONTS: &str = "memory_l1_wavefronts_shared_ideal";

pub fn profile(course: &Course, options: &Options) -> Result<ExitCode> {
    let Some(subject) = Subject::new(course, options, "ncu")? else { return Ok(ExitCode::FAILURE) };
    if subject.verdict.status == Status::Failed {
        print(&format!("{}\n\nOnly right code is profiled.", subject.verdict.text));
        return Ok(ExitCode::FAILURE);
    }
    let exercise = course.exercise(&options.name)?;
    // Before the run, so that an edit during it does not count as profiled.
    let records = records_of(course, exercise, options.code.of(course, exercise)?)?;
    let size = options
        .size
        .as_ref()
        .or(subject.verdict.timed_size.as_ref())
        .context("this exercise is not timed, so give a `--size`")?;
    let scratch = tempfile::tempdir()?;
    let log = scratch.path().join("profile.csv");
    let metrics = [
        TIME,
        DRAM,
        L1,
        ISSUE,
        OCCUPANCY,
        REGISTERS,
        SECTORS,
        LEAST_SECTORS,
        WAVEFRONTS,
        LEAST_WAVEFRONTS,
    ]
    .join(",");
    // `bench` runs the code at least four times before its peer, so these launches are all the code's own.
    let ncu = [
        "--clock-control",
        "none",
        "--launch-count",
        "4",
        "--csv",
        "--page",
        "raw",
        "--print-units",
        "base",
        "--metrics",
        &metrics,
    ];
    let run = subject
        .under_tool(&log, &ncu)
        .args(["--size", size, "bench", "--unchecked"])
        // Times under a profiler are no comparison with the peer.
        .env(Records::VARIABLE, scratch.path())
        .stdout(Stdio::null())
        .status()?;
    let log = fs::read_to_string(log).unwrap_or_default();
    // WSL2 uses the driver of Windows, through this device.
    require_permission(&log, cfg!(windows) || Path::new("/dev/dxg").exists())?;
    let kernels = read_profile(&log)?;
    ensure!(
        run.success() && !kernels.is_empty(),
        "Nsight Compute profiled nothing ({run}):\n{log}"
    );
    print(&format!("Nsight Compute, at size {size}; the first launch of each kernel:"));
    kernels.iter().for_each(|(name, metrics)| print(&explain(name, metrics)));

    let names: Vec<_> = kernels.iter().map(|(name, _)| format!("`{name}`")).collect();
    let measurement = format!("Nsight Compute measured {} at {size}", names.join(", "));
    records.note(Deed::Profiled, State::Met, measurement);
    Ok(ExitCode::SUCCESS)
}

fn require_permission(log: &str, has_windows_driver: bool) -> Result<()> {
    let how = if has_windows_driver {
        "in Windows, open the NVIDIA Control Panel, and allow all users under Developer, Manage GPU Performance Counters"
    } else {
        "ask for the option NVreg_RestrictProfilingToAdminUsers=0 of the module `nvidia`, or run a container with `--cap-add=SYS_ADMIN`"
    };
    ensure!(
        !log.contains("ERR_NVGPUCTRPERM"),
        "the driver lets only administrators read the GPU's counters; {how}"
    );
    Ok(())
}

fn records_of(course: &Course, exercise: &Exercise, code: WhichCode) -> Result<Records> {
    let text = |language| {
        anyhow::Ok(text_of(&course.read(&WhichCode { language, ..code }.path(exercise))?))
    };
    let cuda = code.is_cuda().then(|| text(Language::Cuda)).transpose()?;
    Ok(Records::new(exercise.id(), code.author(), &text(Language::Rust)?, cuda.as_deref()))
}

type Metrics = HashMap<String, f64>;

fn read_profile(log: &str) -> Result<Vec<(String, Metrics)>> {
    let table: String =
        log.lines().filter(|line| line.starts_with('"')).flat_map(|line| [line, "\n"]).collect();
    let mut kernels: Vec<(String, Metrics)> = Vec::new();
    for row in csv::Reader::from_reader(table.as_bytes()).deserialize::<HashMap<String, String>>() {
        let row = row?;
        // The row of units has no name.
        let name = row
            .get("Kernel Name")
            .filter(|name| !name.is_empty() && kernels.iter().all(|(known, _)| known != *name));
        let numbers = row.iter().filter_map(|(metric, value)| {
            Some((metric.clone(), value.replace(',', "").parse().ok()?))
        });
        kernels.extend(name.map(|name| (name.clone(), numbers.collect())));
    }
    Ok(kernels)
}

fn explain(name: &str, metrics: &Metrics) -> String {
    let get = |metric: &str| metrics.get(metric).copied().unwrap_or(f64::NAN);
    let units = [
        (DRAM, "device memory", "Device memory is the limit: only moving fewer bytes can help."),
        (
            L1,
            "L1 and shared memory",
            "Loads and stores are the limit: keep more in registers, and use wider accesses.",
        ),
        (
            ISSUE,
            "instruction issue",
            "The SMs are busy issuing: only fewer instructions can help. `cargo lab asm` shows them.",
        ),
    ];
    let mut lines = vec![format!(
        "\n`{name}`: {} ms, {} registers, {:.0}% occupancy",
        figure(get(TIME) / 1e6),
        get(REGISTERS),
        get(OCCUPANCY)
    )];
    lines.extend(
        units.iter().map(|(metric, unit, _)| format!("  {:3.0}% busy  {unit}", get(metric))),
    );
    let busiest = units
        .iter()
        .max_by(|a, b| get(a.0).total_cmp(&get(b.0)))
        .filter(|unit| get(unit.0) >= 60.0);
    let waiting = "No unit is near its limit, so the kernel waits: give it more blocks, more resident warps, or more independent loads.";
    lines.push(format!("  {}", busiest.map_or(waiting, |unit| unit.2)));
    for (cost, least, what) in [
        (SECTORS, LEAST_SECTORS, "sectors: coalesce the global accesses"),
        (WAVEFRONTS, LEAST_WAVEFRONTS, "wavefronts: remove the bank conflicts"),
    ] {
        let ratio = get(cost) / get(least);
        lines.extend((ratio > 1.3).then(|| {
            format!(
                "  It takes {} times the least number of {what}. `cargo lab run` names the lines.",
                figure(ratio)
            )
        }));
    }
    lines.join("\n")
}

pub fn sanitize(course: &Course, options: &Options) -> Result<ExitCode> {
    let Some(subject) = Subject::new(course, options, "compute-sanitizer")? else {
        return Ok(ExitCode::FAILURE);
    };
    let checks = [
        ("memcheck", "accesses outside an allocation, misaligned accesses and failed CUDA calls"),
        ("racecheck", "races in shared memory"),
        ("synccheck", "barriers and warp operations that only some threads reach"),
    ];
    let (mut exit, mut failure) = (ExitCode::SUCCESS, None);
    for (tool, looks_for) in checks {
        let scratch = tempfile::tempdir()?;
        let mut command = subject.under_tool(
            &scratch.path().join("%p.log"),
            &["--tool", tool, "--show-backtrace", "device"],
        );
        command.arg("--small").args(options.size.iter().flat_map(|size| ["--size", size]));
        let verdict = report_of(&mut command).and_then(Report::only);
        let logs = fs::read_dir(scratch.path())?
            .map(|entry| fs::read_to_string(entry?.path()))
            .collect::<Result<String, _>>()?;
        let complaints: Vec<_> = logs
            .lines()
            .map(|line| line.trim_start_matches('='))
            .filter(|line| is_complaint(line))
            .collect();
        let verdict = verdict.with_context(|| format!("{tool} did not finish:\n{logs}"))?;
        if complaints.is_empty() {
            ensure!(logs.contains("SUMMARY"), "{tool} did not attach to the program:\n{logs}");
            let cases = match (verdict.status, verdict.gpu.as_ref().map_or(0, |gpu| gpu.cases)) {
                (Status::Failed, _) => "up to the first wrong answer".to_owned(),
                (_, 1) => "on 1 case".to_owned(),
                (_, count) => format!("on {count} cases"),
            };
            print(&format!("{tool}: clean {cases}. It looks for {looks_for}."));
        } else {
            exit = ExitCode::FAILURE;
            print(&format!("{tool}: not clean. It looks for {looks_for}. Its first report:"));
            complaints.iter().take(12).for_each(|line| print(line));
        }
        failure = failure.or((verdict.status == Status::Failed).then_some(verdict.text));
    }
    if let Some(report) = failure {
        print(&format!("\n{report}"));
        return Ok(ExitCode::FAILURE);
    }
    Ok(exit)
}

fn is_complaint(line: &str) -> bool {
    let line = line.trim();
    // The lab exits with an error after any wrong answer, which is no finding of the sanitizer's.
    let asides = ["", "COMPUTE-SANITIZER", "Target application returned an error"];
    !asides.contains(&line) && !line.contains("SUMMARY: 0 ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gets_the_advice_for_its_driver() {
        let log = "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission";
        let advice = |is_windows| require_permission(log, is_windows).unwrap_err().to_string();
        assert!(advice(true).contains("Control Panel") && advice(false).contains("NVreg_"));
        assert!(require_permission("==PROF== Connected", true).is_ok());
    }

    #[test]
    fn a_tool_does_not_get_the_users_locale() {
        let command = logging_to(Path::new("log"), Path::new("ncu"));
        assert!(command.get_envs().eq([("LC_ALL".as_ref(), Some("C".as_ref()))]));
    }

    #[test]
    fn a_wrong_answer_alone_is_no_complaint_of_the_sanitizer() {
        let lines = [
            " Target application returned an error",
            " ERROR SUMMARY: 0 errors",
            " Error: Race reported",
        ];
        assert_eq!(lines.map(is_complaint), [false, false, true]);
    }

    #[test]
    fn a_profile_names_the_busiest_unit_and_the_waste() {
        let log = format!(
            "==PROF== Connected\n\"Kernel Name\",\"{TIME}\",\"{DRAM}\",\"{L1}\",\"{ISSUE}\",\"{SECTORS}\",\"{LEAST_SECTORS}\"\n\
             \"\",\"ns\",\"%\",\"%\",\"%\",\"\",\"\"\n\"copy\",\"1,500,000\",\"5\",\"91\",\"30\",\"3,200\",\"400\"\n\"copy\",\"1\",\"1\",\"1\",\"1\",\"1\",\"1\"\n"
        );
        let kernels = read_profile(&log).unwrap();
        let text = explain(&kernels[0].0, &kernels[0].1);
        assert_eq!(kernels.len(), 1);
        assert!(
            ["1.5 ms", "Loads and stores are the limit", "8 times the least number of sectors"]
                .iter()
                .all(|words| text.contains(words)),
            "{text}"
        );
    }
}
