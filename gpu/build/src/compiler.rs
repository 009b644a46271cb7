//! Runs `rustc` for the GPU. `docs/architecture.md` gives the reason for each flag.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warplab_syntax::Arch;

use crate::files::rust_files;
use crate::rust_src::ask;

const TARGET: &str = "nvptx64-nvidia-cuda";

const CODE_FLAGS: [&str; 6] = [
    "-Copt-level=3",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // It copies a barrier that stands between two tests of one condition into both arms.
    "-Zmir-enable-passes=-JumpThreading",
    // No linker runs, so each module needs its own copy of every library function that it calls.
    "-Zcross-crate-inline-threshold=always",
    "-Cdebuginfo=line-directives-only",
];

const MODULE_FLAGS: [&str; 8] = [
    "--crate-type=staticlib",
    "--emit=asm",
    // Only its comments say where an inlined function was called.
    "-Zverbose-asm",
    "-Clto=fat",
    "-Ccodegen-units=1",
    "-Cllvm-args=-fp-contract=fast",
    // These two keep LLVM from copying `asm!`, which it does not know all lanes must run together.
    "-Cllvm-args=-jump-threading-threshold=0",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
];

/// LLVM pastes in every `#[inline(always)]` function before it simplifies any, which is slow for an unrolled kernel.
/// In the checked build the most copied ones lack that mark, and these limits inline them once they are small.
const CHECKED_FLAGS: [&str; 3] = [
    "-Cllvm-args=-inline-threshold=1000000",
    "-Cllvm-args=-locally-hot-callsite-threshold=1000000",
    "-Cllvm-args=-inline-cold-callsite-threshold=1000000",
];

/// The variable that says where the course lies. Its `.cargo/config.toml` sets it.
pub const COURSE_FOLDER: &str = "WARPLAB_FOLDER";

/// The device crate's sources. The course may have been moved since this crate was compiled.
pub fn device_sources() -> PathBuf {
    let device = match env::var_os(COURSE_FOLDER) {
        Some(course) => Path::new(&course).join("gpu/device"),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("device"),
    };
    device.join("src")
}

pub fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The file in a folder that says what the folder was made from.
pub const STAMP: &str = "stamp";

pub fn is_fresh(folder: &Path, stamp: &str) -> bool {
    fs::read_to_string(folder.join(STAMP)).is_ok_and(|recorded| recorded == stamp)
}

/// Runs `make` unless `folder` already holds what it made for this `stamp`.
pub fn unless_fresh(folder: &Path, stamp: &str, make: impl FnOnce() -> Result<()>) -> Result<()> {
    if is_fresh(folder, stamp) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    make()?;
    Ok(fs::write(folder.join(STAMP), stamp)?)
}

/// A compiler with `core` and the device crate ready.
pub struct Compiler {
    rustc: PathBuf,
    /// Holds `core` for the GPU; `None` without `rust-src`.
    sysroot: Option<PathBuf>,
    device: PathBuf,
    /// Changes whenever the same module would compile differently.
    pub stamp: String,
}

impl Compiler {
    pub fn prepare(rustc: &Path, rust_src: Option<&Path>, cache: &Path) -> Result<Self> {
        // The build scripts of several packages get here at once.
        fs::create_dir_all(cache)?;
        let lock = File::create(cache.join("lock"))?;
        // Some network file systems have no locks. Builds that do not overlap need none.
        let _ = lock.lock();

        // What this crate does to the code is part of each stamp, by way of its own source.
        let version = ask(rustc, "--version").context("cannot run rustc")?;
        let core_stamp = digest(&(version, rust_src, include_str!("compiler.rs")));
        let sources =
            rust_files(&device_sources())?.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
        let compiler = Self {
            rustc: rustc.to_owned(),
            sysroot: rust_src.map(|_| cache.join("sysroot")),
            device: cache.join(if rust_src.is_some() { "device" } else { "device-types" }),
            stamp: digest(&(
                &core_stamp,
                sources,
                include_str!("lines.rs"),
                include_str!("module.rs"),
                include_str!("ptx.rs"),
            )),
        };
        if let Some((sysroot, library)) = compiler.sysroot.as_ref().zip(rust_src) {
            unless_fresh(sysroot, &core_stamp, || compiler.build_sysroot(sysroot, library)).with_context(|| {
                format!("cannot compile `core` for the GPU from {}; `cargo lab doctor` says what to do", library.display())
            })?;
        }
        unless_fresh(&compiler.device, &compiler.stamp, || compiler.build_device())?;
        Ok(compiler)
    }

    /// Whether it makes PTX. Otherwise it only checks types.
    pub fn makes_ptx(&self) -> bool {
        self.sysroot.is_some()
    }

    fn command(&self, arch: Arch, edition: &str) -> Command {
        let mut rustc = Command::new(&self.rustc);
        rustc.env("RUSTC_BOOTSTRAP", "1").args(["--edition", edition, "--cap-lints=allow"]);
        let Some(sysroot) = &self.sysroot else {
            rustc.args(["--emit=metadata", "--crate-type=rlib"]);
            return rustc;
        };
        rustc
            .args(["--target", TARGET, "--sysroot"])
            .arg(sysroot)
            .args(CODE_FLAGS)
            .arg(format!("-Ctarget-cpu={arch}"));
        // PTX 7.8 is the oldest with all that the device crate uses. An exclusive target picks a newer one.
        if !arch.is_exclusive {
            rustc.arg("-Ctarget-feature=+ptx78");
        }
        rustc
    }

    fn build_sysroot(&self, sysroot: &Path, library: &Path) -> Result<()> {
        let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
        let builtins = sysroot.join("builtins.rs");
        fs::write(&builtins, "#![no_std] #![feature(compiler_builtins)] #![compiler_builtins]")?;
        let crates: [(_, _, _, &[&str]); 3] = [
            ("core", library.join("core/src/lib.rs"), "2024", &["-Zforce-unstable-if-unmarked"]),
            ("compiler_builtins", builtins, "2024", &[]),
            (
                "libm",
                copy_libm(library, &sysroot.join("libm"))?,
                "2021",
                &["--cfg=optimizations_enabled"],
            ),
        ];
        for (name, root, edition, flags) in crates {
            let mut rustc = self.command(Arch::OLDEST, edition);
            rustc
                .args(["--crate-type=rlib", "--crate-name", name])
                .args(flags)
                .arg("--out-dir")
                .arg(&libraries);
            succeed(rustc.arg(root))?;
        }
        Ok(())
    }

    fn device_library(&self, checked: bool) -> PathBuf {
        let extension = if self.makes_ptx() { "rlib" } else { "rmeta" };
        self.device
            .join(format!("libwarplab-{}.{extension}", if checked { "checked" } else { "fast" }))
    }

    fn build_device(&self) -> Result<()> {
        for checked in [true, false] {
            let mut rustc = self.command(Arch::OLDEST, "2024");
            rustc.args(["--crate-type=rlib", "--crate-name=warplab", "--cfg=warplab_gpu"]);
            rustc
                .args(checked.then_some("--cfg=warplab_checked"))
                .args(self.makes_ptx().then_some("--extern=libm"));
            rustc.arg(format!("--remap-path-prefix={}=gpu/device/src", device_sources().display()));
            succeed(
                rustc
                    .arg("-o")
                    .arg(self.device_library(checked))
                    .arg(device_sources().join("lib.rs")),
            )?;
        }
        Ok(())
    }

    /// The command for one module, but for its input and output.
    pub fn module_command(&self, arch: Arch, checked: bool) -> Command {
        let mut rustc = self.command(arch, "2024");
        let mut device = std::ffi::OsString::from("--extern=warplab=");
        device.push(self.device_library(checked));
        rustc.args(["--crate-name=kernels", "--error-format=short", "--color=never"]).arg(device);
        if self.makes_ptx() {
            rustc.args(MODULE_FLAGS).args(CHECKED_FLAGS.iter().filter(|_| checked));
        }
        rustc
    }
}

/// Copies the `libm` in `library` to `folder`, and returns its root file. Its few `static` tables become
/// `const`s on the way: a module gets its own copy of a constant, but a static would need a linker.
fn copy_libm(library: &Path, folder: &Path) -> Result<PathBuf> {
    let original = library.join("compiler-builtins/libm/src");
    for file in rust_files(&original)? {
        let copy = folder.join(file.strip_prefix(&original)?);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::write(copy, fs::read_to_string(file)?.replace("\nstatic ", "\nconst "))?;
    }
    Ok(folder.join("lib.rs"))
}

fn succeed(rustc: &mut Command) -> Result<()> {
    let output = rustc.output().context("cannot run rustc")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "rustc failed ({}):\n{}",
        output.status,
        errors.lines().take(60).collect::<Vec<_>>().join("\n")
    );
    Ok(())
}
