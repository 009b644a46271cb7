//! Gets the compilers for CUDA C++: it uses an installed toolkit, or else downloads NVIDIA's own
//! packages from the user's Python package index. It needs neither root nor Python. Where NVIDIA has
//! no packages, as on macOS, it gets clang.

mod clang;
mod default_index;
mod download;
mod folder;
mod http;
mod packages;
mod settings;
mod sources;
mod unpack;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use indicatif::DecimalBytes;
use warplab_compilers::abilities::{self, Ability};
use warplab_system::libraries::NVRTC;
use warplab_system::toolkit;

use crate::folder::Folder;
use crate::http::Client;
use crate::packages::Package;
use crate::settings::Settings;
use crate::sources::Sources;

/// What to set up.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Options {
    /// Get only what kernels need, and not the compiler of whole programs or the tools that show SASS
    #[arg(long)]
    pub kernels_only: bool,
    /// Download even if a toolkit is installed, and do not try the compilers
    #[arg(long)]
    pub download_only: bool,
    /// A list in the form of `packages.toml`, in place of that one
    #[arg(long, hide = true, value_name = "FILE")]
    pub packages: Option<PathBuf>,
}

/// Sets up what is missing, and says what then works. It fails if kernels still do not compile.
pub fn run(options: &Options) -> Result<()> {
    let mut packages = packages::for_this_system(options.packages.as_deref())?;
    packages.retain(|package| !(options.kernels_only && package.is_extra));
    if packages.is_empty() {
        say(&format!("NVIDIA has no compilers for {}, so clang is used.", packages::system()));
        clang::install(|installer| say(&format!("Fetching clang with {}", installer.display())));
    } else if !options.download_only && is_installed(&packages) {
        say("This machine has NVIDIA's compilers, so there is nothing to download.");
    } else {
        install(&packages)?;
    }
    if options.download_only { Ok(()) } else { report() }
}

fn is_installed(packages: &[Package]) -> bool {
    let wants_nvcc = packages.iter().any(|package| package.is_extra);
    NVRTC.is_present() && toolkit::headers().is_some() && (!wants_nvcc || abilities::nvcc().is_ok())
}

fn install(packages: &[Package]) -> Result<()> {
    let path = toolkit::download_folder()
        .with_context(|| format!("there is no home folder; set {}", toolkit::DOWNLOAD_VARIABLE))?;
    let folder = Folder::lock(&path, || say("Waiting for another set-up to finish."))?;
    if folder.has(packages) {
        say(&format!("NVIDIA's compilers are in {} already.", folder.toolkit().display()));
        return Ok(());
    }
    let total = |size: fn(&Package) -> u64| DecimalBytes(packages.iter().map(size).sum());
    say(&format!(
        "NVIDIA's compilers are a download of {}, and take {} in {}.\n\
         They come under NVIDIA's licence. If this is interrupted, it goes on where it stopped.",
        total(|package| package.bytes),
        total(|package| package.unpacked),
        path.display()
    ));

    let settings = Settings::read()?;
    let mut client = Client::new(&settings)?;
    let sources = Sources::new(&settings, &mut client)?;
    // All are looked for first, so that a missing one costs no download of the others.
    let mut wanted = Vec::new();
    for package in packages {
        if !download::is_complete(package, &folder.wheel(package)) {
            wanted.push((package, sources.find(package, &client)?));
        }
    }
    for (number, (package, place)) in (1..).zip(&wanted) {
        say(&format!("[{number}/{}] {package}, {}", wanted.len(), DecimalBytes(package.bytes)));
        download::fetch(package, place, &folder.wheel(package), &client)
            .with_context(|| format!("cannot download {package}"))?;
    }
    say("Unpacking.");
    folder.install(packages)?;
    say(&format!("NVIDIA's compilers are in {}.", folder.toolkit().display()));
    Ok(())
}

fn report() -> Result<()> {
    let abilities = abilities::all();
    say("");
    for Ability { name, outcome } in &abilities {
        say(&match outcome {
            Ok(means) => format!("   yes  {name}: {means}"),
            Err(lack) => format!("    no  {name}: {}\n        → {}", lack.what, lack.repair),
        });
    }
    if let [Ability { outcome: Err(lack), .. }, ..] = &abilities {
        bail!("kernels in CUDA C++ do not compile yet: {}", lack.what);
    }
    Ok(())
}

/// Prints a line. The work goes on if nobody reads it.
fn say(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
