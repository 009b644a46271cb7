//! `cargo lab setup`.

use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use course_copy::{cargo, tools};
use lab_schema::terminal::print;
use warplab_build::{find_rust_src, own_rust_src_prefix};

#[derive(clap::Args)]
pub struct Options {
    /// Get the compilers for CUDA C++, in place of `rust-src`
    #[arg(long)]
    cuda: bool,
    /// Get only what kernels need, and not the compiler of whole programs
    #[arg(long, requires = "cuda")]
    kernels_only: bool,
    /// Download even if a toolkit is installed, and do not try the compilers
    #[arg(long, requires = "cuda")]
    download_only: bool,
}

pub fn run(root: &Path, options: &Options) -> Result<ExitCode> {
    if options.cuda { cuda(root, options) } else { rust_src(root) }
}

/// The downloader is built only now, so that nobody else waits for its HTTP and TLS.
fn cuda(root: &Path, options: &Options) -> Result<ExitCode> {
    print("Building the downloader.");
    let mut downloader = cargo::command(root);
    downloader.args(["run", "--quiet", "--package", "warplab-setup", "--manifest-path"]);
    downloader.arg(root.join("Cargo.toml")).arg("--");
    downloader.args(options.kernels_only.then_some("--kernels-only"));
    downloader.args(options.download_only.then_some("--download-only"));
    // Paths in the user's variables may be relative.
    let status = downloader.current_dir(".").status().context("cannot run cargo")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::from(2) })
}

pub fn rust_src(root: &Path) -> Result<ExitCode> {
    let find = || find_rust_src(&tools::rustc());
    if let Some(problem) = bad_override().filter(|_| find().is_none()) {
        bail!("{problem}");
    }
    for mut installer in installers()? {
        if find().is_none() {
            print(&format!(
                "Fetching `rust-src` with {}",
                Path::new(installer.get_program()).display()
            ));
            // If it fails it says why, and the next one may still work.
            let _ = installer.current_dir(root).status();
        }
    }
    let library = find().context(
        "cannot fetch `rust-src`. It takes `rustup` with access to the internet, or `micromamba` with access to \
         conda-forge; or set RUST_SRC_PATH to a copy of its `library` folder. The emulator works without it",
    )?;

    // The labs' build scripts watch this file, and so look for `rust-src` again.
    let pin = root.join("rust-toolchain.toml");
    let touched = File::options()
        .append(true)
        .open(&pin)
        .and_then(|file| file.set_modified(SystemTime::now()));
    touched.with_context(|| format!("cannot touch {}", pin.display()))?;
    print(&format!(
        "`rust-src` is in {}. The next build of a lab has GPU code.",
        library.display()
    ));
    Ok(ExitCode::SUCCESS)
}

/// Why nothing that is installed would be used, for a caller that found no `rust-src`.
pub fn bad_override() -> Option<String> {
    let folder = std::env::var_os("RUST_SRC_PATH").filter(|folder| !folder.is_empty())?;
    Some(format!(
        "RUST_SRC_PATH is {}, which has no `core/src/lib.rs`; unset it, or set it to the `library` folder",
        folder.display()
    ))
}

/// The ways to get `rust-src` that this machine has, the best first.
fn installers() -> Result<Vec<Command>> {
    let version = tools::rust_version().context("cannot run rustc")?;
    let rustup = tools::find("rustup").map(|program| {
        let mut rustup = Command::new(program);
        rustup.args(["component", "add", "rust-src"]);
        rustup
    });
    let conda = tools::find("micromamba").zip(own_rust_src_prefix(&tools::rustc())).map(
        |(program, prefix)| {
            let mut micromamba = Command::new(program);
            micromamba.args([
                "create",
                "--yes",
                "--quiet",
                "--no-deps",
                "--override-channels",
                "--channel",
                "conda-forge",
                "--prefix",
            ]);
            micromamba.arg(prefix).arg(format!("rust-src={version}"));
            micromamba
        },
    );
    Ok(rustup.into_iter().chain(conda).collect())
}
