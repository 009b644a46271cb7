//! What a run can show beside its verdict.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use course_copy::{Exercise, tools};
use lab_schema::catalog::cpp_macro;
use lab_schema::report;
use serde::{Deserialize, Serialize};
use warplab_build::{Handover, PTX_FILES};

use crate::nvidia;
use crate::results::{Exhibits, Time};
use crate::sandbox::{Mount, capture};
use crate::workshop::Workshop;

/// The name of a run's page in its folder.
pub(crate) const PAGE: &str = "report.html";
/// A longer page or listing is left out.
const MAX_BYTES: u64 = 4 << 20;
/// For each tool that makes a listing.
const PATIENCE: Duration = Duration::from_secs(20);

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Marks,
    /// Marks, each with all its [`Exhibits`].
    Showing,
    /// The verdict that a student would get at home, with its page and time. No witness confirms it, so it must earn nothing.
    Check,
}

/// The options with which an answer in C++ is compiled for its estimate, but for the folder of its headers.
pub fn cuda_flags(exercise: &Exercise) -> [String; 4] {
    let own_macro = format!("-D{}", cpp_macro(&exercise.name));
    ["-std=c++17", "-arch=sm_90a", "-lineinfo", &own_macro].map(str::to_owned)
}

/// The page and the time of a run whose judge has worked in `folder`.
pub(crate) fn of_run(checked: &report::Verdict, folder: &Path) -> Exhibits {
    let timed = checked.gpu.as_ref().and_then(|gpu| gpu.timed.clone());
    let measured = timed.map(|one| Time { ms: one.ms, size: one.size, estimated_for: None });
    let time = measured.or(checked.estimate.clone().map(Time::from));
    Exhibits {
        page: left_in(folder, PAGE),
        time: time.filter(|time| time.ms > 0.0),
        ..Exhibits::default()
    }
}

/// The text of a file that a stranger's code may have written, or have replaced with a link to one of ours.
pub(crate) fn left_in(folder: &Path, name: &str) -> Option<String> {
    let (path, mut bytes) = (folder.join(name), Vec::new());
    fs::symlink_metadata(&path).ok().filter(|found| found.is_file() && found.len() <= MAX_BYTES)?;
    File::open(path).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The PTX and the SASS of an exercise in the latest build, or of its `cuda` files, as far as this machine has the tools.
pub(crate) fn listings(
    workshop: &Workshop<'_>,
    exercise: &Exercise,
    cuda: Option<&BTreeMap<String, String>>,
) -> Result<[Option<String>; 2]> {
    let Some(sandbox) = &workshop.sandbox else { return Ok([None, None]) };
    let scratch = tempfile::tempdir()?;
    let (mut mounts, variables) = nvidia::for_sandbox();
    mounts.extend(workshop.for_compiler(
        scratch.path(),
        &exercise.lab,
        cuda.unwrap_or(&BTreeMap::new()),
    )?);
    let [nvcc, ptxas, nvdisasm] = ["nvcc", "ptxas", "nvdisasm"].map(|name| {
        let found = tools::find(name)?.canonicalize().ok()?;
        if nvidia::nvcc_root().is_some_and(|root| found == root.join("bin").join(name)) {
            return Some(Path::new("/cuda/bin").join(name));
        }
        mounts.push(Mount::read_only(&found, &found));
        Some(found)
    });
    let run = |tool: Option<PathBuf>, arguments: &[&str]| {
        let mut command = sandbox.command(&mounts, &variables, &tool?);
        let ran = capture(command.args(arguments.iter().map(OsString::from)), PATIENCE).ok()?;
        (ran.succeeded && ran.output.len() as u64 <= MAX_BYTES)
            .then(|| String::from_utf8_lossy(&ran.output).into_owned())
    };

    let ptx = match cuda {
        None => rust_ptx(workshop, exercise),
        Some(_) => {
            let (headers, file) = (format!("-I{}/src", exercise.lab), exercise.cuda_path());
            let flags = cuda_flags(exercise);
            let arguments = [
                &flags.each_ref().map(String::as_str)[..],
                &["-ptx", &headers, &file, "-o", "/tmp/made.ptx"],
            ];
            run(nvcc, &arguments.concat())
                .and_then(|_| left_in(&scratch.path().join("tmp"), "made.ptx"))
        }
    };
    let Some(text) = ptx.as_ref().filter(|_| nvdisasm.is_some()) else { return Ok([ptx, None]) };
    fs::write(scratch.path().join("tmp/kernels.ptx"), text)?;
    let sass = run(ptxas, &["-arch=sm_90a", "/tmp/kernels.ptx", "-o", "/tmp/kernels.cubin"])
        .and_then(|_| run(nvdisasm, &["--print-code", "/tmp/kernels.cubin"]));
    Ok([ptx, sass])
}

/// Only the latest build of a lab has left any.
fn rust_ptx(workshop: &Workshop<'_>, exercise: &Exercise) -> Option<String> {
    let builds = fs::read_dir(workshop.root().join("target/debug/build")).ok()?.flatten();
    let mut own = builds.filter(|one| one.file_name().to_string_lossy().starts_with(&exercise.lab));
    own.find_map(|build| {
        let file = Path::new("src").join(&exercise.file);
        left_in(Handover::new(&build.path().join("out"), &file).folder(), PTX_FILES[1])
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_a_run_leaves_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("secret"), "text").unwrap();
        std::os::unix::fs::symlink("secret", folder.path().join(PAGE)).unwrap();
        assert_eq!(left_in(folder.path(), "secret").as_deref(), Some("text"));
        assert_eq!(left_in(folder.path(), PAGE), None);
    }
}
