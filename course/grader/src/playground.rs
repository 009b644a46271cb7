//! Runs a stranger's whole program as `cargo lab run FILE` does. All of that happens in the sandbox, so the program
//! could forge its own report. It earns nothing.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use course_copy::cargo::Playground;
use lab_schema::playground::{CudaOptions, Request, RunOptions, Source};
use lab_schema::{Backend, Language, report, stored, terminal};

use crate::allowance::{Allowance, Watched};
use crate::exhibits::{PAGE, left_in};
use crate::nvidia;
use crate::results::{Exhibits, Fault, Marked, Time, Verdict};
use crate::sandbox::Mount;
use crate::scratch::{Scratch, has_room};
use crate::workshop::{INSIDE, Workshop, copy_into};

/// Where a run's own folder appears. It stands in for cargo's `target/debug`.
const HOME: &str = "/playground";
const PROGRAM: &str = "/lab-playground";
/// Beside the clean course's builds, it has links to the few that a program may see.
const KEPT: &str = "target/playground";
const INDEX: &str = "crates.json";
const REPORT: &str = "report.json";
/// Holds `core` and the device crate for the GPU.
const CACHE: &str = "warplab-cache";
const MAX_SHOWN_BYTES: usize = 64 << 10;

/// The name that reports give the program's file.
pub fn program_file(language: Language) -> &'static str {
    match language {
        Language::Rust => "program.rs",
        Language::Cuda => "program.cu",
    }
}

/// Builds the playground from the clean course.
pub(crate) fn prepare(workshop: &Workshop<'_>) -> Result<()> {
    workshop.prepare()?;
    let mut cargo = workshop.cargo(&[])?;
    cargo.args(["build", "--package=lab-playground", "--offline", "--message-format=json"]);
    let built = cargo.args(["--manifest-path", &format!("{INSIDE}/Cargo.toml")]).output()?;
    let Playground { program, crates, libraries } = Playground::of(&built).with_context(|| {
        format!("the playground does not build:\n{}", String::from_utf8_lossy(&built.stderr))
    })?;

    let kept = workshop.root().join(KEPT);
    if kept.exists() {
        fs::remove_dir_all(&kept)?;
    }
    fs::create_dir_all(kept.join("deps"))?;
    let in_deps = |library: &Path| Path::new("deps").join(library.file_name().unwrap_or_default());
    let link = |built: &Path, name: &Path| -> Result<()> {
        Ok(fs::hard_link(workshop.root().join(built.strip_prefix(INSIDE)?), kept.join(name))?)
    };
    libraries.iter().try_for_each(|library| link(library, &in_deps(library)))?;
    link(&program, "program".as_ref())?;
    let crates =
        crates.iter().map(|(name, library)| (name, Path::new(HOME).join(in_deps(library))));
    fs::write(kept.join(INDEX), serde_json::to_vec(&Vec::from_iter(crates))?)?;
    // No student's code has been built since the judges were.
    copy_into(&kept, &[workshop.root().join("target/debug").join(CACHE)])
}

pub(crate) fn run(workshop: &Workshop<'_>, language: Language, text: &str) -> Result<Marked> {
    let sandbox = workshop.sandbox.as_ref().context("a program runs only in the sandbox")?;
    let (kept, scratch) = (workshop.root().join(KEPT), Scratch::new()?);
    let (home, file) = (scratch.path().join("home"), PathBuf::from(program_file(language)));
    stored::write(&home.join(&file), text.as_bytes())?;
    fs::create_dir(scratch.path().join("tmp"))?;

    let options = RunOptions {
        backend: Some(Backend::Emulator),
        report: Some(PAGE.into()),
        json_file: Some(REPORT.into()),
        ..RunOptions::default()
    };
    let (mut mounts, mut variables) = nvidia::for_sandbox();
    mounts.push(Mount { from: home.clone(), to: HOME.into(), is_writable: true });
    mounts.push(Mount { from: scratch.path().join("tmp"), to: "/tmp".into(), is_writable: true });
    mounts.push(Mount::read_only(kept.join("program"), PROGRAM));
    let request = match language {
        Language::Cuda => Request::RunCuda(file, CudaOptions::default(), options, Vec::new()),
        Language::Rust => {
            // Each run gets its own copy of the cache, so that it can spoil no other's.
            copy_into(&home, &[kept.join(CACHE)])?;
            let (toolchain, rust_src) = (&workshop.toolchain, workshop.rust_src()?);
            let device = "gpu/device/src";
            mounts.extend([
                Mount::read_only(toolchain, toolchain),
                Mount::read_only(rust_src, rust_src),
                Mount::read_only(workshop.root().join(device), Path::new(INSIDE).join(device)),
                Mount::read_only(kept.join("deps"), Path::new(HOME).join("deps")),
            ]);
            variables.push((warplab_build::COURSE_FOLDER, INSIDE.into()));
            variables.push(("RUSTC", toolchain.join("bin/rustc").into()));
            variables.push(("RUST_SRC_PATH", rust_src.into()));
            let crates = serde_json::from_slice(&fs::read(kept.join(INDEX))?)?;
            Request::Run(Source { file, crates }, options, Vec::new())
        }
    };
    // The program's output and the report share one stream, as they share a terminal.
    let script = format!("cd {HOME} && exec {PROGRAM} \"$0\" 2>&1");
    let mut command = sandbox.command(&mounts, &variables, "sh".as_ref());
    command.args([OsString::from("-c"), script.into(), serde_json::to_string(&request)?.into()]);
    let watched = Allowance::new(&workshop.limits, true).run(&mut command)?;
    let Watched { ran, limit, .. } = &watched;

    let mut shown = terminal::plain(&abridged(&String::from_utf8_lossy(&ran.output)));
    shown = shown.replace(&format!("\nThe report is in {PAGE}\n"), "") + &ran.errors;
    if ran.was_stopped {
        shown += &format!("\nIt was stopped at the time limit, after {} s.", limit.as_secs());
    }
    if watched.was_starved() {
        shown += " The machine was busy, so try it again later.";
    }
    let report: Option<report::Program> =
        left_in(&home, REPORT).and_then(|json| serde_json::from_str(&json).ok());
    let has_run = report.as_ref().is_none_or(|report| report.exit.is_some());
    ensure!(has_run || has_room(scratch.path()), "the disk for temporary files is full");
    let findings =
        report.iter().flat_map(|one| one.observed.findings.iter().chain(&one.crash)).map(Fault::of);
    Ok(Marked {
        verdict: match (ran.succeeded, has_run) {
            (true, _) => Verdict::Passed,
            (false, true) => Verdict::Failed,
            (false, false) => Verdict::DoesNotCompile,
        },
        speed: None,
        report: shown,
        was_stopped: ran.was_stopped,
        findings: findings.collect(),
        exhibits: Some(Exhibits {
            page: left_in(&home, PAGE).filter(|_| has_run),
            time: report.and_then(|report| report.estimate).map(Time::from),
            ..Exhibits::default()
        }),
    })
}

/// The start, and the end with the findings.
fn abridged(output: &str) -> String {
    if output.len() <= MAX_SHOWN_BYTES {
        return output.to_owned();
    }
    let [end, start] = [MAX_SHOWN_BYTES / 2, output.len() - MAX_SHOWN_BYTES / 2]
        .map(|place| output.floor_char_boundary(place));
    format!("{}\n[{} bytes are left out]\n{}", &output[..end], start - end, &output[start..])
}
