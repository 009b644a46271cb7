//! Compiles C++ with nvcc, for the emulator or for a GPU.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use warplab_system::{Killed, reports_a_kill, toolkit, was_killed};

use crate::rejection::{CompileError, library_of};
use crate::system;

const SHIM: &str = include_str!("shim.c");

const DEVICE_CODE_TO_EMULATE: [&str; 2] = ["-lineinfo", "--no-compress"];
/// Optimised device code drops accesses, and with them faults.
const EVERY_ACCESS: [&str; 2] = ["-Xcicc", "-O0"];
/// Ampere's. With a later one, CUB uses more of Hopper's instructions than the emulator has.
const ARCHITECTURE_TO_EMULATE: &str = "-arch=compute_80";
/// For the lines of the host's calls.
const LINE_TABLES: &str = "-Xcompiler=-g1,-gdwarf-4";
/// A call has its length, so the check for a missing wait sees all of its bytes.
const CALLS_FOR_COPIES: &str =
    "-Xcompiler=-fno-builtin-memcpy,-fno-builtin-memmove,-fno-builtin-memset,-fno-builtin-memcmp";
const POSITION_INDEPENDENT: &str = "-Xcompiler=-fPIC";
const LIBRARY_WITHOUT_RUNTIME: [&str; 4] =
    ["-shared", "-cudart=none", "-cudadevrt=none", "-nodlink"];

/// Files of C++ and C that make up one program or library.
///
/// A refusal by the compilers is a [`CompileError`], within the error that a method returns.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// Each is compiled by itself.
    pub files: Vec<PathBuf>,
    /// As for `-I`.
    pub include_folders: Vec<PathBuf>,
    /// `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
    /// They go to nvcc as they are. An `-arch` among them replaces ours.
    pub nvcc_options: Vec<String>,
    /// Whether a `main` is required, and the compilers' warnings go to standard error.
    pub is_program: bool,
    /// Whether the emulator is to get the device code that a GPU would: for an estimate of its time.
    pub is_optimised: bool,
}

/// What a program's objects define, and what they need from elsewhere.
struct Symbols {
    defined: BTreeSet<String>,
    needed: BTreeSet<String>,
}

impl Build {
    /// All else that decides what a build makes: the compiler, our options and the shim.
    pub fn recipe(&self) -> impl std::hash::Hash {
        let nvcc = toolkit::nvcc()
            .map(|nvcc| (fs::metadata(&nvcc).and_then(|found| found.modified()).ok(), nvcc));
        let options =
            (DEVICE_CODE_TO_EMULATE, EVERY_ACCESS, ARCHITECTURE_TO_EMULATE, CALLS_FOR_COPIES);
        (nvcc, options, SHIM, system::SYSTEM_CALLS, env!("CARGO_PKG_VERSION"))
    }

    /// Every file that the compilers read for `output`, which one of the methods below has made.
    pub fn inputs(&self, output: &Path) -> Result<BTreeSet<PathBuf>> {
        let mut inputs = BTreeSet::new();
        for number in 0..self.files.len() {
            // nvcc writes a rule for make, with one file on each line.
            let rule = fs::read(output.with_extension(format!("{number}.d")))?;
            let rule = String::from_utf8_lossy(&rule);
            let (_, files) = rule.split_once(".o : ").context("nvcc has listed no files")?;
            let files = files.lines().map(|line| line.trim_end_matches(" \\").trim_start());
            inputs.extend(
                files.filter(|file| !file.is_empty()).map(|file| file.replace("\\ ", " ").into()),
            );
        }
        Ok(inputs)
    }

    /// Makes a library in `folder` that [`load`](crate::load) binds to the emulator.
    pub fn for_emulator(&self, folder: &Path) -> Result<PathBuf> {
        let library = std::path::absolute(folder)?.join("emulated.so");
        let detail = if self.is_optimised { &[][..] } else { &EVERY_ACCESS };
        let options = [
            &DEVICE_CODE_TO_EMULATE[..],
            detail,
            &[LINE_TABLES, CALLS_FOR_COPIES, POSITION_INDEPENDENT],
        ]
        .concat();
        let (objects, symbols) = self.compile(&library, ARCHITECTURE_TO_EMULATE, &options)?;

        let (source, shim) =
            (library.with_extension("c"), library.with_extension(system::SHIM_ENDING));
        fs::write(&source, shim_for(&symbols))?;
        // The C++ library must not be loaded before the shim is connected.
        let mut link = nvcc(ARCHITECTURE_TO_EMULATE)?;
        link.args(LIBRARY_WITHOUT_RUNTIME).args([POSITION_INDEPENDENT, "-Xlinker=--as-needed"]);
        self.run(link.arg(source).arg("-o").arg(&shim))?;

        let mut link = self.nvcc(ARCHITECTURE_TO_EMULATE)?;
        link.args(LIBRARY_WITHOUT_RUNTIME).arg("-Xlinker=--no-undefined,--no-as-needed");
        self.run(link.args(objects).arg(shim).arg("-o").arg(&library))?;
        Ok(library)
    }

    /// Makes one file in `folder` with the optimised PTX of each file that has device code, and a zero between two.
    pub fn optimised_ptx(&self, folder: &Path) -> Result<PathBuf> {
        let output = std::path::absolute(folder)?.join("optimised.ptx");
        let are_all_cuda =
            self.nvcc_options.iter().any(|option| option.trim_start_matches('-').starts_with('x'));
        let quiet = Self { is_program: false, ..self.clone() };
        let texts = self.for_each_file(|number, file| {
            let ptx = output.with_extension(format!("{number}.ptx"));
            if !are_all_cuda && file.extension().is_none_or(|ending| ending != "cu") {
                fs::write(ptx.with_extension("d"), "ptx.o : ")?;
                return Ok(String::new());
            }
            quiet.compile_file(
                file,
                &ptx,
                ARCHITECTURE_TO_EMULATE,
                &["-lineinfo", "-MT", "ptx.o", "-ptx"],
            )?;
            Ok(fs::read_to_string(ptx)?)
        })?;
        fs::write(&output, texts.join("\0"))?;
        Ok(output)
    }

    /// Makes a library in `folder`, with NVIDIA's runtime, for cards of this version: the 90 of `sm_90`.
    pub fn library_for_gpu(&self, folder: &Path, sm_version: u32) -> Result<PathBuf> {
        self.for_gpu(folder.join("gpu.so"), sm_version, &["-shared"])
    }

    /// The same as an executable.
    pub fn program_for_gpu(&self, folder: &Path, sm_version: u32) -> Result<PathBuf> {
        self.for_gpu(folder.join("gpu"), sm_version, &[])
    }

    fn for_gpu(&self, output: PathBuf, sm_version: u32, link_options: &[&str]) -> Result<PathBuf> {
        // Only with its `a` does Hopper have all that the emulator has.
        let architecture =
            format!("-arch=sm_{sm_version}{}", if sm_version == 90 { "a" } else { "" });
        let output = std::path::absolute(output)?;
        let (objects, symbols) = self.compile(&output, &architecture, &[POSITION_INDEPENDENT])?;
        let libraries = symbols.needed.iter().filter_map(|name| library_of(name));
        let libraries: BTreeSet<_> = libraries.filter(|&library| library != "cudart").collect();
        let mut link = self.nvcc(&architecture)?;
        link.args(link_options).args(objects).arg("-o").arg(&output);
        self.run(link.args(libraries.iter().map(|library| format!("-l{library}"))))?;
        Ok(output)
    }

    /// Compiles all files at once, into objects beside `output`.
    fn compile(
        &self,
        output: &Path,
        architecture: &str,
        options: &[&str],
    ) -> Result<(Vec<PathBuf>, Symbols)> {
        system::require_system()?;
        let objects = self.for_each_file(|number, file| {
            let object = output.with_extension(format!("{number}.o"));
            self.compile_file(file, &object, architecture, &[options, &["-c"]].concat())?;
            Ok(object)
        })?;
        let symbols = Symbols::of(&objects)?;
        ensure!(
            !self.is_program || symbols.defined.contains("main"),
            "there is no `main` function, so there is nothing to run; name the file that has it too"
        );
        Ok((objects, symbols))
    }

    /// Does `work` on all files at once. It gets each one's position too.
    fn for_each_file<T: Send>(
        &self,
        work: impl Fn(usize, &Path) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let work = &work;
        thread::scope(|scope| {
            let files = self.files.iter().enumerate();
            let running: Vec<_> =
                files.map(|(number, file)| scope.spawn(move || work(number, file))).collect();
            running.into_iter().map(|thread| thread.join().expect("it only runs nvcc")).collect()
        })
    }

    fn compile_file(
        &self,
        file: &Path,
        output: &Path,
        architecture: &str,
        options: &[&str],
    ) -> Result<()> {
        let mut nvcc = self.nvcc(architecture)?;
        for folder in &self.include_folders {
            nvcc.arg(option("-I", plain(folder)?));
        }
        nvcc.args(self.definitions.iter().map(|definition| option("-D", definition)));
        nvcc.args(["-MD", "-MF"]).arg(plain(&output.with_extension("d"))?);
        let file = without_comma(plain(file)?, output)?;
        self.run(nvcc.args(options).arg(file).arg("-o").arg(plain(output)?))
    }

    fn nvcc(&self, architecture: &str) -> Result<Command> {
        let is_architecture = |option: &&String| {
            ["-arch", "--gpu-architecture"].iter().any(|name| option.starts_with(name))
        };
        let (chosen, others): (Vec<_>, Vec<_>) =
            self.nvcc_options.iter().partition(is_architecture);
        let chosen = chosen.last().map_or(architecture, |chosen| chosen);
        let names_code = others.iter().any(|option| option.starts_with("-code"));
        let version = chosen.rsplit_once('_').map(|(_, version)| version).filter(|_| !names_code);
        let mut nvcc =
            nvcc(&version.map_or(chosen.to_owned(), |of| format!("-arch=compute_{of}")))?;
        // Left to itself, nvcc compiles 90a as plain 90 too, which has no `wgmma`.
        let code = |of| match architecture == ARCHITECTURE_TO_EMULATE {
            true => format!("-code=compute_{of}"),
            false => format!("-code=sm_{of},compute_{of}"),
        };
        nvcc.args(version.map(code)).args(others);
        Ok(nvcc)
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        let ran = command.output().context("cannot run nvcc")?;
        let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
        if !ran.status.success() {
            // Indented lines quote the code.
            let mut messages = output.lines().filter(|line| !line.starts_with(' '));
            ensure!(!was_killed(ran.status) && !messages.any(reports_a_kill), Killed("nvcc"));
            bail!(CompileError { output });
        }
        if self.is_program {
            eprint!("{output}");
        }
        Ok(())
    }
}

fn nvcc(architecture: &str) -> Result<Command> {
    let missing = "there is no nvcc; `warplab setup` or `cargo lab setup --cuda` fetches it";
    let mut nvcc = Command::new(toolkit::nvcc().context(missing)?);
    // Standard input is the program's, and the messages are read in English.
    nvcc.arg(architecture).stdin(Stdio::null()).env("LC_ALL", "C");
    Ok(nvcc)
}

/// A path that nvcc takes for nothing else. It passes each on through a shell, and quotes it only so well.
fn plain(path: &Path) -> Result<PathBuf> {
    let whole = env::current_dir()?.join(path);
    ensure!(
        !whole.to_string_lossy().contains(['$', '`', '"', '\\', '\n']),
        "nvcc cannot use {}, because its path has one of $ ` \" \\; rename or move it",
        whole.display()
    );
    Ok(if path.to_string_lossy().starts_with(['-', '@']) {
        Path::new(".").join(path)
    } else {
        path.to_owned()
    })
}

/// nvcc names its temporary files after a `.cu` file, and then splits those names at commas. So such a file gets a
/// stand-in beside its `object`, which includes it.
fn without_comma(file: PathBuf, object: &Path) -> Result<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if !(name.contains(',') && name.ends_with(".cu")) {
        return Ok(file);
    }
    let stand_in = object.with_extension("cu");
    fs::write(&stand_in, format!("#include \"{}\"\n", std::path::absolute(&file)?.display()))?;
    // It must not look like a file that the user has saved during the build.
    fs::File::options().write(true).open(&stand_in)?.set_modified(SystemTime::UNIX_EPOCH)?;
    Ok(stand_in)
}

/// nvcc splits an option's value at each comma that has no backslash before it.
fn option(name: &str, value: impl Into<OsString>) -> String {
    format!("{name}{}", value.into().to_string_lossy().replace(',', "\\,"))
}

impl Symbols {
    fn of(objects: &[PathBuf]) -> Result<Self> {
        let list = |which: &str| {
            // Told the format, it loads none of its plugins, which would take most of its time.
            let listed = Command::new("nm")
                .args(["--portability", "--extern-only", "--target=elf64-little", which])
                .args(objects)
                .output();
            let listed = listed.context("cannot run nm, which comes with binutils")?;
            ensure!(
                listed.status.success(),
                "nm failed: {}",
                String::from_utf8_lossy(&listed.stderr)
            );
            let text = String::from_utf8_lossy(&listed.stdout);
            Ok(text.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect())
        };
        let defined: BTreeSet<_> = list("--defined-only")?;
        Ok(Self { needed: &list("--undefined-only")? - &defined, defined })
    }
}

/// The shim's source, with a line for each function of NVIDIA's that the program names.
fn shim_for(symbols: &Symbols) -> String {
    let is_written_out =
        |name: &str| SHIM.contains(&format!("\ncudaError_t {}(", name.trim_end_matches("_v2")));
    let needed = symbols.needed.iter().map(String::as_str);
    let needed = needed.filter(|name| library_of(name).is_some() && !is_written_out(name));
    let mut source = SHIM.to_owned();
    for name in needed {
        let _ = writeln!(
            source,
            "{}({name})",
            if system::answers(name) { "FORWARD" } else { "UNSUPPORTED" }
        );
    }
    for name in system::SYSTEM_CALLS {
        let _ = writeln!(source, "FORWARD({name})");
    }
    source
}
