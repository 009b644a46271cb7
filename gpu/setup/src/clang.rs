//! Gets a clang that emits PTX, on a system for which NVIDIA has no compilers.

use std::path::Path;
use std::process::Command;

use warplab_system::{clang, toolkit};

/// The ways to get one that this machine has. Those that stay within our own folder come first.
fn installers() -> Vec<Command> {
    let mut installers = Vec::new();
    let conda = ["micromamba", "mamba", "conda"].into_iter().find_map(toolkit::program);
    if let Some((program, prefix)) = conda.zip(clang::own_prefix()) {
        let mut conda = Command::new(program);
        conda.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        conda.arg("--prefix").arg(prefix).arg(format!("clang>={}", clang::OLDEST));
        installers.push(conda);
    }
    if let Some(program) = toolkit::program("brew") {
        let mut brew = Command::new(program);
        brew.args(["install", "llvm"]);
        installers.push(brew);
    }
    installers
}

/// Tries each installer until there is a clang. It tells `before` which one is next.
pub fn install(before: impl Fn(&Path)) {
    for mut installer in installers() {
        if clang::find().is_none() {
            before(Path::new(installer.get_program()));
            // It gives the size and its progress itself, and if it fails it says why.
            let _ = installer.status();
        }
    }
}
