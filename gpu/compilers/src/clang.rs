//! clang with the NVPTX target, and no part of NVIDIA's toolkit.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warplab_cpp::probe;
use warplab_system::{Killed, was_killed};

use crate::ir;
use crate::messages::Rejection;
use crate::unit::{Detail, Outcome, Unit, headers, with_given_names};

macro_rules! headers {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../include/clang/", $name)))),*]
    };
}

/// What stands in for NVIDIA's headers.
const HEADERS: &[(&str, &str)] = headers![
    "cuda_bf16.h",
    "cuda_fp16.h",
    "cuda_pipeline.h",
    "prelude.cuh",
    "warplab/arithmetic.cuh",
    "warplab/atomics.cuh",
    "warplab/halves.cuh",
    "warplab/warps.cuh",
];

/// The host's target fixes only the sizes of types. With this one they are the same on every system.
const FRONT_END: &str = "-x cuda --cuda-device-only --target=x86_64-unknown-linux-gnu -nocudainc \
    -nocudalib -nostdinc -include prelude.cuh -gline-directives-only -fdebug-compilation-dir=. \
    -fno-caret-diagnostics -fno-color-diagnostics -Wno-c++11-narrowing";
/// With no toolkit to ask, clang would choose a version of PTX that lacks most instructions.
const ALWAYS: &str = "-S -w -fno-verbose-asm -Xclang -target-feature -Xclang +ptx80";

// `-O0` alone keeps every variable in memory, which is slow to emulate, and `-O1` drops accesses.
// So one run only inlines the prelude, and a second only generates code, which puts variables into
// registers.
const TO_PLAIN_IR: &str = "-O0 -Xclang -disable-O0-optnone -emit-llvm";
/// NVIDIA's compilers inline nearly everything. An array that is passed to a real call cannot stay in registers.
const TO_OPTIMISED_IR: &str = "-O3 -mllvm -inline-threshold=100000 -emit-llvm";
const FROM_IR: &str = "-x ir --target=nvptx64-nvidia-cuda -Xclang -disable-llvm-passes";

pub(crate) fn ptx(clang: &Path, unit: &Unit, detail: Detail) -> Outcome<String> {
    let scratch = tempfile::tempdir().context("cannot make a folder for clang's files")?;
    let [include, source, ir] = ["include", "in.cu", "in.ll"].map(|name| scratch.path().join(name));
    write_headers(&include)?;
    // Newer versions of clang take no numeric escapes here.
    let name = unit.name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    fs::write(&source, format!("#line 1 \"{name}\"\n{}\n", unit.text))?;

    let mut front_end = command(clang, FRONT_END);
    let own_folder = Path::new(unit.name).parent().filter(|folder| *folder != Path::new(""));
    front_end.arg("-iquote").arg(own_folder.unwrap_or(Path::new(".")));
    front_end.arg(format!("--cuda-gpu-arch={}", unit.arch)).args(unit.options());
    front_end.arg("-isystem").arg(&include).arg(&source);

    let (to_ir, adjusted, level): (_, fn(&str) -> String, _) = match detail {
        Detail::Optimised => (TO_OPTIMISED_IR, ir::with_maps_in_place, "-O3"),
        Detail::EveryAccess => (TO_PLAIN_IR, ir::keeping_every_access, "-O1"),
    };
    let ptx = match run(front_end.args(to_ir.split(' ')), unit)? {
        Ok(code) => {
            fs::write(&ir, adjusted(&code))?;
            let mut back_end = command(clang, FROM_IR);
            run(back_end.args([level, &format!("-march={}", unit.arch)]).arg(&ir), unit)?
        }
        rejected => rejected,
    };
    // See `__cluster_bounds__` in warplab_tma.cuh.
    let ptx = ptx.map(|ptx| ptx.replace(".maxclusterrank 100", ".reqnctapercluster "));
    Ok(ptx.map(|ptx| with_given_names(&ptx, unit, Path::new("."))))
}

fn write_headers(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("warplab"))?;
    for (name, text) in HEADERS.iter().copied().chain(headers()) {
        fs::write(folder.join(name), text).context("cannot write clang's headers")?;
    }
    Ok(())
}

fn command(clang: &Path, options: &str) -> Command {
    let mut command = Command::new(clang);
    command.args(ALWAYS.split_whitespace()).args(options.split_whitespace()).args(["-o", "-"]);
    command
}

fn run(command: &mut Command, unit: &Unit) -> Outcome<String> {
    let clang = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run {clang}"))?;
    if output.status.success() {
        return Ok(Ok(String::from_utf8_lossy(&output.stdout).into_owned()));
    }
    ensure!(!was_killed(output.status), Killed("clang"));
    let code = |file: &str, line: u32| {
        let text = match file == unit.name {
            true => probe::from_first_line(unit.text).to_owned(),
            false => fs::read_to_string(file).ok()?,
        };
        Some(text.lines().nth(line.checked_sub(1)? as usize)?.to_owned())
    };
    let rejection = Rejection::by_clang(String::from_utf8_lossy(&output.stderr).into_owned(), code);
    ensure!(!rejection.errors.is_empty(), "{clang} failed ({}): {rejection}", output.status);
    Ok(Err(rejection))
}
