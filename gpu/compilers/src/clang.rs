//! clang with the NVPTX target, and no part of NVIDIA's toolkit.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warplab_cpp::probe;
use warplab_system::{Killed, was_killed};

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
const FROM_PLAIN_IR: &str = "-x ir --target=nvptx64-nvidia-cuda -O1 -Xclang -disable-llvm-passes";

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

    let ptx = match detail {
        Detail::Optimised => run(front_end.arg("-O3"), unit)?,
        Detail::EveryAccess => match run(front_end.args(TO_PLAIN_IR.split(' ')), unit)? {
            Ok(plain) => {
                fs::write(&ir, keeping_every_access(&plain))?;
                let mut back_end = command(clang, FROM_PLAIN_IR);
                run(back_end.arg(format!("-march={}", unit.arch)).arg(&ir), unit)?
            }
            rejected => rejected,
        },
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

/// Stops the code generator from dropping, joining or splitting the accesses of some LLVM IR.
fn keeping_every_access(ir: &str) -> String {
    // It emits nothing, but might read or write any memory whose address is known outside.
    const OPAQUE: &str = "  call void asm sideeffect \"\", \"~{memory}\"()\n";
    let mut kept = String::new();
    for (number, line) in ir.lines().enumerate() {
        let wide = as_wide_copy(line, number);
        kept += wide.as_deref().unwrap_or(line);
        kept.push('\n');
        let is_load = line.starts_with("  %") && line.contains(" = load ");
        if is_load || line.starts_with("  store ") || line.starts_with(COPY) {
            kept += OPAQUE;
        }
    }
    kept
}

const COPY: &str = "  call void @llvm.memcpy.p0.p0.i64(";

/// clang would copy a `float4` in two halves, where NVIDIA's compilers load and store it whole.
fn as_wide_copy(line: &str, number: usize) -> Option<String> {
    let arguments = line.strip_prefix(COPY)?.strip_prefix("ptr align 16 ")?;
    let (pointers, after) = arguments.split_once(", i64 16, i1 false)")?;
    let (to, from) = pointers.split_once(", ptr align 16 ")?;
    let place = after.split(", ").find(|part| part.starts_with("!dbg "))?;
    Some(format!(
        "  %wide.{number} = load <4 x i32>, ptr {from}, align 16, {place}\n  \
         store <4 x i32> %wide.{number}, ptr {to}, align 16, {place}"
    ))
}
