//! Other programs on this machine.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The compiler that cargo uses.
pub fn rustc() -> PathBuf {
    env::var_os("RUSTC").map_or("rustc".into(), PathBuf::from)
}

/// A program on the `PATH`, or else in the CUDA toolkit's usual folders.
pub fn find(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let toolkits = ["CUDA_PATH", "CUDA_HOME"]
        .into_iter()
        .filter_map(env::var_os)
        .map(PathBuf::from)
        .chain(["/usr/local/cuda".into()]);
    // NVIDIA ships some of its tools as batch files.
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".bat"] } else { &[""] };
    let folders = env::split_paths(&path).chain(toolkits.map(|toolkit| toolkit.join("bin")));
    folders
        .flat_map(|folder| endings.iter().map(move |ending| folder.join(format!("{name}{ending}"))))
        .find(|file| file.is_file())
}

/// Such as "1.95.0".
pub fn rust_version() -> Option<String> {
    let output = Command::new(rustc()).arg("--version").output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.split(' ').nth(1)?.to_owned())
}
