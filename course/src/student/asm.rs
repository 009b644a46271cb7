//! `asm`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::{Course, tools};
use lab_schema::Language;
use lab_schema::terminal::print;
use warplab_build::{Handover, PTX_FILES};

use super::choice::WhichCode;
use crate::completions::names::Names;

const BOLD: Style = Style::new().bold();

#[derive(Args)]
pub struct Options {
    /// The exercise
    #[arg(add = Names::EXERCISES.completer())]
    name: String,
    /// Show the course's code in place of yours
    #[arg(long)]
    solution: bool,
    /// The architecture of the SASS [default: that of this machine's GPU, or sm_90]
    #[arg(long)]
    arch: Option<String>,
    /// Show this PTX file, and build nothing
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

pub fn run(course: &Course, options: &Options) -> Result<()> {
    let exercise = course.exercise(&options.name)?;
    let code = WhichCode { solution: options.solution, language: Language::Rust };
    let source = code.path(exercise);
    let read = |path: &Path| {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let ptx = match &options.ptx {
        Some(path) => read(path)?,
        None => code.build_and(course, exercise, |built| {
            ensure!(built.has_gpu_code, "making PTX takes `rust-src`; run `cargo lab setup`");
            let path =
                Handover::new(&built.out_dir, Path::new(&source).strip_prefix(&exercise.lab)?)
                    .folder()
                    .join(PTX_FILES[1]);
            ensure!(path.is_file(), "{source} has no kernel of its own, and `asm` shows only Rust");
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
    let here = || {
        warplab_system::usable_gpu(0)
            .map_or("sm_90".to_owned(), |gpu| format!("sm_{}", gpu.sm_version()))
    };
    let arch = options.arch.clone().or(exclusive.map(str::to_owned)).unwrap_or_else(here);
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
            Some(kernel) => print(&format!("{BOLD}{kernel}{BOLD:#}")),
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

#[derive(Debug, PartialEq)]
enum Item {
    Kernel(String),
    /// What follows comes from this line of the student's file, or from library code that it calls.
    Line(usize),
    Instruction(String),
}

fn ptx_items<'a>(ptx: &'a str, source: &str) -> impl Iterator<Item = Item> + 'a {
    let words = |line: &'a str| {
        line.split("//").next().unwrap_or("").split_whitespace().collect::<Vec<_>>()
    };
    let file = ptx.lines().map(words).find_map(|words| match words[..] {
        [".file", number, name] if name.trim_matches('"') == source => Some(number),
        _ => None,
    });
    ptx.lines().map(words).filter_map(move |words| match words[..] {
        [".visible", ".entry", name, ..] => {
            Some(Item::Kernel(name.trim_end_matches(['(', ')']).to_owned()))
        }
        [".loc", number, line, ..] if Some(number) == file => line.parse().ok().map(Item::Line),
        [first, ..]
            if first.starts_with("$L__BB")
                || !first.starts_with(['.', '$']) && words.concat().contains(';') =>
        {
            Some(Item::Instruction(words.join(" ")))
        }
        _ => None,
    })
}

fn sass_items<'a>(sass: &'a str, source: &'a str) -> impl Iterator<Item = Item> + 'a {
    sass.lines().map(str::trim).filter_map(move |line| {
        if let Some((file, rest)) =
            line.strip_prefix("//## File \"").and_then(|rest| rest.split_once("\", line "))
        {
            return rest
                .split(' ')
                .next()?
                .parse()
                .ok()
                .filter(|_| file.ends_with(source))
                .map(Item::Line);
        }
        if let Some(name) = line.strip_prefix(".text.") {
            return Some(Item::Kernel(name.trim_end_matches(':').to_owned()));
        }
        let instruction = line
            .strip_prefix("/*")
            .and_then(|rest| rest.split_once("*/"))
            .map(|(_, rest)| rest.trim());
        let label = line.starts_with(".L_x").then_some(line);
        instruction
            .or(label)
            .filter(|text| !text.starts_with("NOP"))
            .map(|text| Item::Instruction(text.to_owned()))
    })
}

/// Instructions on the left, and on the right each source line at its first instruction.
fn beside(source: &[&str], items: impl Iterator<Item = Item>) -> String {
    let (mut rows, mut shown, mut current) = (Vec::new(), 0, 0);
    for item in items {
        match item {
            Item::Kernel(name) => {
                rows.push(format!("\n{BOLD}{name}{BOLD:#}"));
                (shown, current) = (0, 0);
            }
            Item::Line(0) => {}
            Item::Line(line) => current = line,
            Item::Instruction(text) => {
                let code = current
                    .checked_sub(1)
                    .and_then(|index| source.get(index))
                    .filter(|_| current != shown);
                let beside =
                    code.map(|code| format!(" {current:3}  {}", code.trim())).unwrap_or_default();
                rows.push(format!("  {text:58} │{beside}"));
                shown = current;
            }
        }
    }
    rows.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn library_code_counts_towards_the_line_that_called_it() {
        let ptx = ".visible .entry work(\n{\n\t.reg .b32 %r<2>;\n\t.loc\t1 2 9\n$L__tmp0:\n\t.loc\t2 80 1\n\tbar.sync \t0; // wait\n\tret;\n}\n\
                   \t.file\t1 \"lab/src/a.rs\"\n\t.file\t2 \"gpu/device/src/sync.rs\"";
        let listing = lab_schema::terminal::plain(&beside(
            &["fn work() {", "    sync_threads();"],
            ptx_items(ptx, "lab/src/a.rs"),
        ));
        let squeezed = listing.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(squeezed, "work bar.sync 0; │ 2 sync_threads(); ret; │");
    }
}
