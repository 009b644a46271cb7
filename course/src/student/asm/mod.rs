//! `asm`.

mod cpp;
mod listing;
mod sass;

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::Course;
use lab_schema::terminal::print;
use warplab_build::{Handover, PTX_FILES};

use self::listing::{BOLD, beside, ptx_items};
use super::choice::CodeFlags;
use crate::completions::names::Names;

#[derive(Args)]
pub struct Options {
    /// The exercise
    #[arg(add = Names::EXERCISES.completer())]
    name: String,
    #[command(flatten)]
    code: CodeFlags,
    /// The architecture of the SASS [default: that of this machine's GPU, or sm_90]. C++ with Hopper's instructions needs sm_90
    #[arg(long, value_parser = architecture)]
    arch: Option<String>,
    /// Show this PTX file, and build nothing
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

fn architecture(name: &str) -> Result<String> {
    let number = name.strip_prefix("sm_").map(|rest| rest.trim_end_matches(['a', 'f']));
    ensure!(number.is_some_and(|one| one.parse::<u32>().is_ok()), "give a name such as `sm_86`");
    Ok(name.to_owned())
}

pub fn run(course: &Course, options: &Options) -> Result<()> {
    let exercise = course.exercise(&options.name)?;
    let code = options.code.of(course, exercise)?;
    let source = code.path(exercise);
    let read = |path: &Path| {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let here = LazyCell::new(|| {
        warplab_system::usable_gpu(0)
            .map_or("sm_90".to_owned(), |gpu| format!("sm_{}", gpu.sm_version()))
    });
    let ptx = match &options.ptx {
        Some(path) => read(path)?,
        None if code.is_cuda() => {
            code.require_file(course, exercise)?;
            cpp::ptx(course, exercise, &source, options.arch.as_ref().unwrap_or_else(|| &here))?
        }
        None => code.build_and(course, exercise, |built| {
            ensure!(built.has_gpu_code, "making PTX takes `rust-src`; run `cargo lab setup`");
            let path =
                Handover::new(&built.out_dir, Path::new(&source).strip_prefix(&exercise.lab)?)
                    .folder()
                    .join(PTX_FILES[1]);
            ensure!(path.is_file(), "{source} has no kernel of its own");
            read(&path)
        })?,
    };
    let text = String::from_utf8_lossy(&course.read(&source)?).into_owned();
    let lines: Vec<_> = text.lines().collect();
    let how = if code.is_cuda() { "optimised" } else { "without bounds checks" };
    print(&format!("{BOLD}PTX of {source}, as it is timed: {how}{BOLD:#}"));
    print(&beside(&lines, ptx_items(&ptx, &source)));

    let exclusive = ptx
        .lines()
        .find_map(|line| line.strip_prefix(".target "))
        .filter(|arch| arch.ends_with('a'));
    // `sm_90a` is for the same card as `sm_90`.
    let named = options.arch.clone().filter(|arch| exclusive != Some(&format!("{arch}a")));
    let arch = named.or(exclusive.map(str::to_owned)).unwrap_or_else(|| here.clone());
    let shown = sass::show(&ptx, &arch, &source, &lines);
    if let Some(warning) = cpp::warning_of_traps(&ptx, &arch) {
        print(&warning);
    }
    shown
}
