//! The build script of every lab.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Context;
pub use anyhow::Result;
use lab_schema::Level;
pub use lab_schema::catalog::{Catalog, Entry};

/// The names of the levels, the easiest first.
pub const LEVELS: [&str; 3] =
    [Level::Basic.name(), Level::Intermediate.name(), Level::Advanced.name()];

/// Compiles the lab's kernels, sets its `cfg`s, and writes what `common::lab!` includes.
///
/// | `cfg` | Set when |
/// |---|---|
/// | `level = "basic"` | that level is to run; with no level's feature, `basic` is |
/// | `student = "basic"` | that level is to run, and `solutions` is off |
/// | `has_solutions` | this copy of the course has the lab's solutions |
pub fn main() -> Result<()> {
    let package = variable("CARGO_MANIFEST_DIR")?;
    let is_on =
        |feature: &str| env::var_os(format!("CARGO_FEATURE_{}", feature.to_uppercase())).is_some();
    let mut levels: Vec<_> = LEVELS.into_iter().filter(|level| is_on(level)).collect();
    if levels.is_empty() {
        levels.push(LEVELS[0]);
    }
    let values = LEVELS.map(|level| format!("{level:?}")).join(", ");
    println!("cargo::rustc-check-cfg=cfg(level, student, values({values}))");
    println!("cargo::rustc-check-cfg=cfg(has_solutions, has_attempts)");
    for level in levels {
        println!("cargo::rustc-cfg=level=\"{level}\"");
        if !is_on("solutions") {
            println!("cargo::rustc-cfg=student=\"{level}\"");
        }
    }
    if package.join("src/solutions/mod.rs").is_file() {
        println!("cargo::rustc-cfg=has_solutions");
    }

    println!("cargo::rerun-if-changed={}", Catalog::FILE);
    let entries = Catalog::read(&package)?.exercises.into_iter().map(
        |Entry { name, level, file, manual, .. }| {
            format!("[{name:?}, \"{level}\", {file:?}, {manual:?}],\n")
        },
    );
    fs::write(
        variable("OUT_DIR")?.join("catalog.rs"),
        format!("&[\n{}]", entries.collect::<String>()),
    )?;
    embed_sources()?;
    warplab_build::compile_kernels()
}

/// Writes the list that `common::lab!` includes, so that reports can quote the package's code
/// wherever the program runs.
pub fn embed_sources() -> Result<()> {
    let package = variable("CARGO_MANIFEST_DIR")?;
    let mut list = String::new();
    for path in warplab_build::rust_files(&package.join("src"))? {
        if fs::read_to_string(&path).is_err() {
            continue;
        }
        if path.starts_with(package.join("src/solutions")) {
            list += "#[cfg(any(test, feature = \"solutions\"))] ";
        }
        let name = path
            .strip_prefix(package.parent().unwrap_or(Path::new("")))?
            .to_string_lossy()
            .replace('\\', "/");
        list += &format!("({name:?}, include_str!({path:?})),\n");
    }
    Ok(fs::write(variable("OUT_DIR")?.join("sources.rs"), format!("&[\n{list}]"))?)
}

fn variable(name: &str) -> Result<PathBuf> {
    env::var_os(name).map(PathBuf::from).with_context(|| format!("cargo did not set {name}"))
}
