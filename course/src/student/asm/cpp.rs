//! The PTX of an exercise's file in C++, optimised as for a GPU.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use course_copy::text::text_of;
use course_copy::{Course, Exercise};
use lab_schema::catalog::cpp_macro;
use warplab_compilers::{Detail, Outcome, Rejection, Unit, abilities};
use warplab_cpp::{HOPPER_HEADERS, HOST, HOST_HEADER, TODO};

/// `source` is the file, from the course's root on.
pub fn ptx(course: &Course, exercise: &Exercise, source: &str, arch: &str) -> Result<String> {
    let (path, text) = (course.root.join(source), text_of(&course.read(source)?));
    let folders = [path.with_file_name(""), course.root.join(&exercise.lab).join("src")];
    let unit = Unit {
        name: source,
        text: &text,
        // Hopper's own instructions need the `a`.
        arch: if arch == "sm_90" { "sm_90a" } else { arch },
        include_folders: &folders,
        definitions: &[cpp_macro(&exercise.name)],
    };
    let ptx = match text.contains(HOST) && cfg!(target_os = "linux") {
        true => with_host_code(course, &unit)?,
        false => warplab_compilers::ptx(&unit, Detail::Optimised)?,
    };
    let ptx = ptx.with_context(|| match text.contains(TODO) {
        true => format!("{source} is not finished"),
        false => format!("{source} does not compile"),
    })?;
    ensure!(ptx.contains(".entry "), "{source} has no kernel of its own");
    Ok(ptx)
}

/// Only nvcc reads the host code, and a template becomes a kernel where that code launches it.
fn with_host_code(course: &Course, unit: &Unit) -> Outcome<String> {
    let nvcc = abilities::nvcc().map_err(|lack| anyhow!("{}; {}", lack.what, lack.repair))?;
    let scratch = tempfile::tempdir()?;
    for (name, text) in [HOST_HEADER].into_iter().chain(HOPPER_HEADERS) {
        fs::write(scratch.path().join(name), text)?;
    }
    let ptx = scratch.path().join("kernels.ptx");
    let mut nvcc = Command::new(nvcc);
    nvcc.current_dir(&course.root).args(unit.options()).arg("-I").arg(scratch.path());
    nvcc.args(["-ptx", "-lineinfo", "-D", HOST, "-arch", &unit.arch.replace("sm_", "compute_")]);
    let output = nvcc.arg(unit.name).arg("-o").arg(&ptx).output().context("cannot run nvcc")?;
    Ok(match output.status.success() {
        true => Ok(fs::read_to_string(ptx)?),
        false => Err(Rejection::by_nvcc(String::from_utf8_lossy(&output.stderr).into_owned())),
    })
}
