//! Finds parts of the CUDA toolkit, on a machine that has it. Rust kernels need none of them.

use std::env;
use std::path::PathBuf;

use libloading::Library;

/// The folders in which a toolkit may lie, the user's own choice first.
pub fn roots() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    named.filter(|root| !root.is_empty()).map(PathBuf::from).chain(["/usr/local/cuda".into()])
}

/// A program on the `PATH`, or else in a toolkit.
pub fn program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // NVIDIA ships some of its tools as batch files.
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".bat"] } else { &[""] };
    let folders = env::split_paths(&path).chain(roots().map(|root| root.join("bin")));
    folders
        .flat_map(|folder| endings.iter().map(move |ending| folder.join(format!("{name}{ending}"))))
        .find(|file| file.is_file())
}

/// The folder of the toolkit's headers.
pub fn headers() -> Option<PathBuf> {
    let folders = ["include", "targets/x86_64-linux/include"];
    roots()
        .flat_map(|root| folders.map(|folder| root.join(folder)))
        .find(|folder| folder.join("cuda_fp16.h").is_file())
}

/// Loads the first of NVIDIA's libraries with one of these file names that the system finds, or else
/// that a toolkit has. It also returns the name or path under which that was.
pub fn library(names: &[&str]) -> Option<(PathBuf, Library)> {
    let in_toolkits =
        roots().flat_map(|root| ["lib64", "lib", "bin", "bin/x64"].map(|folder| root.join(folder)));
    let folders = std::iter::once(PathBuf::new()).chain(in_toolkits);
    let mut paths = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    paths.find_map(|path| {
        // SAFETY: loading such a library runs only its own initialisers, as linking to it would.
        let library = unsafe { Library::new(&path) }.ok()?;
        Some((path, library))
    })
}
