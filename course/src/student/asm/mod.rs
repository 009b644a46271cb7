//! `asm`.

mod cpp;
mod listing;

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::{Course, tools};
use lab_schema::terminal::print;
use warplab_build::{Handover, PTX_FILES};

use self::listing::{BOLD, beside, ptx_items, sass_items, title};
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
    #[arg(long)]
    arch: Option<String>,
    /// Show this PTX file, and build nothing
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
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
    print(&format!("{BOLD}PTX of {source}, as it is timed: without bounds checks{BOLD:#}"));
    print(&beside(&lines, ptx_items(&ptx, &source)));

    let (Some(ptxas), Some(nvdisasm)) = (tools::find("ptxas"), tools::find("nvdisasm")) else {
        print(
            "\nFor SASS, registers and spills, put `ptxas` and `nvdisasm` on the PATH. They come with the CUDA toolkit, and need no GPU.",
        );
        return Ok(());
    };
    let exclusive = ptx
        .lines()
        .find_map(|line| line.strip_prefix(".target "))
        .filter(|arch| arch.ends_with('a'));
    // `sm_90a` is for the same card as `sm_90`.
    let named = options.arch.clone().filter(|arch| exclusive != Some(&format!("{arch}a")));
    let arch = named.or(exclusive.map(str::to_owned)).unwrap_or_else(|| here.clone());
    let scratch = tempfile::tempdir()?;
    let [path, cubin] = ["kernels.ptx", "kernels.cubin"].map(|name| scratch.path().join(name));
    fs::write(&path, &ptx)?;
    let (_, resources) = output(
        Command::new(ptxas)
            .args(["-v", "-lineinfo", &format!("-arch={arch}"), "-o"])
            .arg(&cubin)
            .arg(&path),
    )?;
    let (sass, _) =
        output(Command::new(nvdisasm).args(["--print-code", "--print-line-info"]).arg(&cubin))?;
    print(&format!(
        "\n{BOLD}SASS for {arch}{BOLD:#}\n{}\n",
        beside(&lines, sass_items(&sass, &source))
    ));
    for line in resources
        .lines()
        .map(|line| line.trim_start_matches("ptxas info").trim_start_matches([' ', ':']))
    {
        match line.strip_prefix("Function properties for ") {
            Some(kernel) => print(&title(kernel)),
            None if line.contains("spill") || line.starts_with("Used") => {
                print(&format!("  {line}"))
            }
            None => {}
        }
    }
    Ok(())
}

/// Standard output and standard error.
fn output(command: &mut Command) -> Result<(String, String)> {
    let output = command.output()?;
    let [text, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(output.status.success(), "{} failed: {errors}", command.get_program().display());
    Ok((text, errors))
}
