//! Finds a clang that can emit PTX. Apple's own cannot.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::toolkit::{download_folder, program_in};

/// The first version that knows Hopper's own instructions.
pub const OLDEST: u32 = 18;
/// Debian's programs have their version in their names. Those up to this one are looked for.
const NEWEST: u32 = 30;

/// Homebrew keeps its LLVM off the `PATH`. These are its folders on Apple Silicon and on Intel.
const HOMEBREW: [&str; 2] = ["/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin"];

/// The conda environment into which `setup --cuda` puts a clang.
pub fn own_prefix() -> Option<PathBuf> {
    Some(download_folder()?.join("clang"))
}

/// The first clang on this machine that [`emits_ptx`].
pub fn find() -> Option<PathBuf> {
    let own = own_prefix().map(|prefix| prefix.join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = own.into_iter().chain(HOMEBREW.map(PathBuf::from)).chain(env::split_paths(&path));
    let numbered = (OLDEST..=NEWEST).rev().map(|version| format!("clang-{version}"));
    let names: Vec<_> = numbered.chain(["clang".to_owned()]).collect();
    folders
        .flat_map(|folder| names.iter().filter_map(move |name| program_in(&folder, name)))
        .find(|clang| emits_ptx(clang))
}

/// Whether this clang runs, has the NVPTX target, and is new enough.
pub fn emits_ptx(clang: &Path) -> bool {
    let question = ["--target=nvptx64-nvidia-cuda", "--print-supported-cpus"];
    let answer = Command::new(clang).args(question).output();
    answer.is_ok_and(|answer| String::from_utf8_lossy(&answer.stderr).contains("sm_90a"))
}
