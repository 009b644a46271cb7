//! A compiler or a worker that the system ends says nothing of the code.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use common::harness::{Test, run_as_lab_with};
use common::report::{Lack, Need, Report, Verdict};
use warplab::toolkit;

use super::cpp::skipped_without_compiler;

const SOLUTION: &str = include_str!("../basic/vector_add.cu");
const KERNEL: &str = include_str!("../basic/global_index.cu");

pub fn all() -> Vec<Test> {
    vec![
        Test::new("cpp::a_killed_nvcc_is_no_verdict", a_killed_nvcc_is_no_verdict),
        Test::new("cpp::a_killed_clang_is_no_verdict", a_killed_clang_is_no_verdict),
        Test::skippable("cpp::a_verdict_outlasts_its_estimate_except_in_marking", || {
            skipped_without_compiler(a_verdict_outlasts_its_estimate_except_in_marking())
        }),
    ]
}

fn write_script(folder: &Path, name: &str, commands: &str) -> Result<()> {
    let script = folder.join(name);
    fs::create_dir_all(folder)?;
    fs::write(&script, format!("#!/bin/sh\n{commands}\n"))?;
    Ok(fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?)
}

/// Checks the solution with a shell script in place of nvcc.
fn run(nvcc: &str, variables: &[(&str, &str)]) -> Result<Verdict> {
    let folder = tempfile::tempdir()?;
    write_script(&folder.path().join("bin"), "nvcc", nvcc)?;
    fs::write(folder.path().join("own.cu"), SOLUTION)?;

    let own = [("CUDA_PATH", "."), ("WARPLAB_RECORDS", "records"), ("WARPLAB_NO_ESTIMATE", "")];
    let arguments = "--exercise vector-add --cuda own.cu --size 5 --report page.html";
    run_as_lab_with(&[&own, variables].concat(), folder.path(), arguments)?.1.and_then(Report::only)
}

fn ensure_killed(process: &str, ending: Result<Verdict>) -> Result<()> {
    let lack = ending.err().context("there is a verdict")?.downcast::<Lack>()?;
    let is_named = lack.message.contains(&format!("the system ended {process}"));
    ensure!(lack.needs == Need::Resources && is_named, lack.message);
    Ok(())
}

fn a_killed_nvcc_is_no_verdict() -> Result<()> {
    // What nvcc does when it is killed itself, when `cicc` is under dash and under bash, and when a part of gcc is.
    let endings = [
        "kill -9 $$",
        "echo Killed >&2; exit 137",
        "echo 'nvcc error   : cicc died due to signal 9 (Kill signal)' >&2; exit 9",
        "echo 'gcc: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
        "echo 'gcc: fatal error: Terminated signal terminated program cc1' >&2; exit 1",
        "echo 'collect2: fatal error: ld terminated with signal 9 [Killed]' >&2; exit 1",
    ];
    endings.into_iter().try_for_each(|ending| ensure_killed("nvcc", run(ending, &[])))
}

fn a_killed_clang_is_no_verdict() -> Result<()> {
    ensure_killed("clang", with_clang_that_kills("$$"))?;
    // That is the worker, in which NVRTC would run.
    ensure_killed("the compiler", with_clang_that_kills("$PPID"))
}

fn with_clang_that_kills(process: &str) -> Result<Verdict> {
    let folder = tempfile::tempdir()?;
    // It must first say that it knows Hopper, or it would not be chosen.
    let clang = &format!(
        r#"case "$*" in *--print-supported-cpus) echo sm_90a >&2 ;; *) kill -9 {process} ;; esac"#
    );
    write_script(&folder.path().join("clang/bin"), "clang", clang)?;
    fs::write(folder.path().join("own.cu"), KERNEL)?;

    let downloads = folder.path().to_string_lossy();
    let variables = [("WARPLAB_CUDA_DIR", &*downloads), ("WARPLAB_CPP_COMPILER", "clang")];
    let arguments = "--exercise global-index --cuda own.cu --size 5";
    let (_, report) = run_as_lab_with(&variables, folder.path(), arguments)?;
    report.and_then(Report::only)
}

fn a_verdict_outlasts_its_estimate_except_in_marking() -> Result<()> {
    let lack = Lack { needs: Need::Compiler, message: "there is no nvcc".to_owned() };
    let real = toolkit::nvcc().ok_or(lack)?;
    let real = ("REAL_NVCC", &*real.to_string_lossy());
    // Only an estimate's build compiles with optimisation.
    let nvcc = r#"case "$*" in *-O0*) ;; *" -c "*) exit 137 ;; esac; exec "$REAL_NVCC" "$@""#;

    let verdict = run(nvcc, &[real])?;
    ensure!(verdict.findings.is_empty() && verdict.estimate.is_none(), verdict.text);
    ensure!(verdict.text.contains("the system ended nvcc"), verdict.text);

    let worker = serde_json::to_string(&[env::current_exe()?])?;
    let marking = [real, ("WARPLAB_WORKER_COMMAND", &worker)];
    ensure_killed("nvcc", run(nvcc, &marking))?;

    // Here the estimate's build succeeds, and its worker is killed as it loads that.
    let nvcc = r#"echo 'static int end = raise(SIGKILL);' >end.h
        case "$*" in *-O0*) ;; *" -c "*) set -- -include signal.h -include ./end.h "$@" ;; esac
        exec "$REAL_NVCC" "$@""#;
    ensure_killed("its run", run(nvcc, &marking))
}
