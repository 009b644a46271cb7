//! The PTX of an exercise's file in C++, optimised as for a GPU.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};
use course_copy::text::text_of;
use course_copy::{Course, Exercise};
use lab_schema::catalog::cpp_macro;
use warplab_compilers::{Detail, Message, Outcome, Rejection, Unit, abilities};
use warplab_cpp::{HOPPER_HEADERS, HOST, HOST_HEADER, line_of_host_code};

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
    let has_host_code = line_of_host_code(&text).is_some();
    let compiled = match has_host_code && cfg!(target_os = "linux") {
        true => with_host_code(course, &unit)?,
        false => warplab_compilers::ptx(&unit, Detail::Optimised)?,
    };
    match compiled {
        Ok(ptx) if ptx.contains(".entry ") => Ok(ptx),
        Ok(_) if has_host_code && !cfg!(target_os = "linux") => {
            bail!("a template becomes a kernel only with its host code, and that needs Linux")
        }
        Ok(_) => bail!("{source} has no kernel of its own"),
        Err(rejection) => match rejection.errors.iter().find(|error| error.is_todo()) {
            Some(Message { file, line, .. }) => {
                bail!("{source} is not finished; replace the `#error TODO` at {file}:{line}")
            }
            None => bail!("cannot compile {source} for {}:\n{rejection}", unit.arch),
        },
    }
}

/// A file that uses Hopper's instructions still compiles for other cards, but its kernels then stop at the first of them.
pub fn warning_of_traps(ptx: &str, arch: &str) -> Option<String> {
    let has_trap = ptx.lines().any(|line| line.trim() == "trap;");
    let uses_hopper = HOPPER_HEADERS.iter().any(|(name, _)| ptx.contains(name));
    (has_trap && uses_hopper && !arch.starts_with("sm_90")).then(|| {
        format!(
            "warning: `trap` ends a kernel. On {arch} it takes the place of Hopper's instructions, which `--arch sm_90` shows"
        )
    })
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
