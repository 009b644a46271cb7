//! A clean course without solutions, in which one student's files at a time are built.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use course_copy::archive::{Contents, Files};
use course_copy::cargo::{self, Build, Errors};
use course_copy::release;
use course_copy::text::text_of;
use course_copy::{Course, tools};
use lab_schema::catalog::ONLY_EXERCISE;
use lab_schema::report::Lack;
use lab_schema::{Code, stored};
use warplab_build::COURSE_FOLDER;
use warplab_system::Killed;

use crate::allowance::{Allowance, Watched, too_busy};
use crate::event::{Event, Listener};
use crate::nvidia;
use crate::sandbox::{Mount, Sandbox, capture};
use crate::scratch::has_room;
use crate::settings::{Limits, Settings};

/// Where the clean course appears in the sandbox, wherever it really is.
pub const INSIDE: &str = "/course";
/// Where a student's program appears there. No lab's folder can have this name.
const PROGRAM: &str = "/lab.worker";
/// Each may take all the memory that the limits allow.
const MOST_RUNS_AT_ONCE: usize = 3;

/// Why a build gave no program.
pub struct Unbuilt {
    pub errors: Errors,
    /// At its limit of time.
    pub was_stopped: bool,
    /// Set if the machine is to blame, and not the code.
    pub lack: Option<Lack>,
}

#[derive(Clone)]
pub struct Workshop<'a> {
    pub course: &'a Course,
    /// Holds `course` and `judges`. It is kept between runs, since its first build takes minutes.
    pub folder: PathBuf,
    pub limits: Limits,
    pub uses_gpu: bool,
    /// How many exercises of one student run side by side.
    pub runs_at_once: usize,
    pub version: String,
    pub listener: Listener<'a>,
    labs: Vec<String>,
    pub clean: Files,
    pub sandbox: Option<Sandbox>,
    pub toolchain: PathBuf,
    rust_src: Option<PathBuf>,
    /// Taken once the course is built, and held from then on.
    lock: OnceLock<Arc<File>>,
}

impl<'a> Workshop<'a> {
    /// `clean` are the files of a handout of these `labs`.
    pub fn new(
        course: &'a Course,
        labs: Vec<String>,
        clean: Files,
        settings: Settings,
        listener: Listener<'a>,
    ) -> Result<Self> {
        let Settings { limits, in_container, uses_gpu, mut secrets, target } = settings;
        ensure!(limits.memory > 0.0 && limits.memory.is_finite(), "`--memory` must be above 0");
        secrets.insert(0, course.root.clone());
        let sandbox = (!in_container).then(|| Sandbox::new(limits.memory, secrets)).transpose()?;
        let rust_src = warplab_build::find_rust_src(&tools::rustc());

        let version = release::version_of_code(&clean);
        Ok(Self {
            course,
            folder: std::path::absolute(target.join(if in_container {
                "marking-unconfined"
            } else {
                "marking"
            }))?,
            toolchain: warplab_build::sysroot(&tools::rustc()).context("cannot run rustc")?,
            labs,
            lock: OnceLock::new(),
            limits,
            listener,
            uses_gpu,
            // A timed run needs the card for itself, and a container may show more cores than its memory allows for.
            runs_at_once: match thread::available_parallelism() {
                Ok(cores) if !uses_gpu && !in_container => cores.get().min(MOST_RUNS_AT_ONCE),
                _ => 1,
            },
            version,
            clean,
            sandbox,
            rust_src,
        })
    }

    pub fn rust_src(&self) -> Result<&PathBuf> {
        self.rust_src.as_ref().context(
            "marking takes `rust-src`, since some targets are judged by a kernel's PTX; run `cargo lab setup`",
        )
    }

    pub fn root(&self) -> PathBuf {
        self.folder.join("course")
    }

    pub fn starter(&self, path: &str) -> String {
        self.clean.get(path).map(|bytes| text_of(bytes)).unwrap_or_default()
    }

    /// A lab's program as the course built it, with no student's code in it.
    pub fn judge(&self, lab: &str) -> PathBuf {
        self.folder.join("judges").join(lab)
    }

    /// Brings the clean course up to date and builds it, once.
    pub fn prepare(&self) -> Result<()> {
        if self.lock.get().is_some() {
            return Ok(());
        }
        self.rust_src()?;
        fs::create_dir_all(self.root().join("target/tmp"))?;
        let lock = File::create(self.folder.join("lock"))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            (self.listener)(Event::Waiting);
            lock.lock()?;
        }
        let is_new = !self.root().join(release::WORKSPACE).exists();
        // A run that was interrupted has left a student's files here.
        self.lay_over(&BTreeMap::new())?;
        // So builds that are copied here from the course count. Later, an old time could hide a change.
        for path in self.clean.keys().filter(|_| is_new) {
            self.course.lend_time(path, &self.root())?;
        }
        let fetched = cargo::command(&self.root()).arg("fetch").output()?;
        ensure!(
            fetched.status.success(),
            "cannot fetch the course's dependencies:\n{}",
            String::from_utf8_lossy(&fetched.stderr).trim_end()
        );
        fs::create_dir_all(self.folder.join("judges"))?;
        for lab in &self.labs {
            (self.listener)(Event::BuildingJudge { lab });
            let program = self
                .build(lab, &[], None)?
                .map_err(|Unbuilt { errors, .. }| anyhow!("{lab} does not build:\n{errors}"))?;
            fs::copy(program, self.judge(lab))?;
        }
        self.lock.get_or_init(|| Arc::new(lock));
        Ok(())
    }

    /// The same workshop in a copy of its folder. It needs no network.
    pub fn copied_to(&self, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        copy_into(folder, &[self.root(), self.folder.join("judges")])?;
        let lock = Arc::new(File::create(folder.join("lock"))?);
        Ok(Self { folder: folder.to_owned(), lock: lock.into(), ..self.clone() })
    }

    /// This workshop and copies of it, which share its cores. Each runs one exercise at a time.
    pub fn split(&self) -> Result<Vec<Self>> {
        self.prepare()?;
        let copies = self.folder.join("copies");
        if copies.exists() {
            fs::remove_dir_all(&copies)?;
        }
        let one = Self { runs_at_once: 1, ..self.clone() };
        let others =
            (1..self.runs_at_once).map(|number| one.copied_to(&copies.join(number.to_string())));
        others.chain([Ok(one.clone())]).collect()
    }

    /// Makes the course's files the clean ones, but for `overlay`. Files that are right keep their times.
    pub fn lay_over(&self, overlay: &BTreeMap<String, String>) -> Result<()> {
        let root = self.root();
        let present = Contents::read(&root, &|_| Some(release::MAX_FILE_BYTES))?.files;
        for path in present.keys().filter(|path| !self.clean.contains_key(*path)) {
            fs::remove_file(root.join(path))?;
            // An empty folder would be taken for a lab.
            root.join(path)
                .ancestors()
                .skip(1)
                .take_while(|folder| fs::remove_dir(folder).is_ok())
                .count();
        }
        for (path, clean) in &self.clean {
            let wanted = overlay.get(path).map_or(&clean[..], String::as_bytes);
            // Cargo trims the lock file to the labs that are here, and must not find it changed back.
            let is_trimmed_lock = path == "Cargo.lock" && self.lock.get().is_some();
            if !is_trimmed_lock && present.get(path).is_none_or(|bytes| bytes != wanted) {
                stored::write(&root.join(path), wanted)?;
            }
        }
        Ok(())
    }

    /// Removes all that a build made from a student's files, so that the next cannot `include_bytes!` it.
    fn forget_students(&self, lab: &str) -> Result<()> {
        let debug = self.root().join("target/debug");
        let entries = |folder: &Path| {
            fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect::<Vec<_>>()
        };
        let labs: Vec<_> =
            self.course.labs.iter().flat_map(|lab| [lab.clone(), lab.replace('-', "_")]).collect();
        let is_of = |path: &PathBuf, labs: &[String]| {
            path.file_name()
                .is_some_and(|name| labs.iter().any(|lab| name.to_string_lossy().starts_with(lab)))
        };
        let within = |folder: &str| {
            entries(&debug.join(folder))
                .into_iter()
                .filter(|path| is_of(path, &labs))
                .collect::<Vec<_>>()
        };

        let mut traces =
            [within("."), within("deps"), entries(&self.root().join("target/tmp"))].concat();
        traces.extend(within("build").iter().map(|folder| folder.join("out/kernels")));
        traces.extend(
            within(".fingerprint")
                .iter()
                .flat_map(|folder| entries(folder))
                .filter(|file| is_of(file, &["output-".to_owned()])),
        );
        for trace in traces.iter().filter(|trace| trace.exists()) {
            if trace.is_dir() { fs::remove_dir_all(trace)? } else { fs::remove_file(trace)? }
        }
        // The build script must run again, to make what was removed.
        let main = self.root().join(lab).join("src/main.rs");
        Ok(File::options().append(true).open(main)?.set_modified(std::time::SystemTime::now())?)
    }

    /// Where cargo finds the clean course.
    fn seen_as(&self) -> PathBuf {
        if self.sandbox.is_some() { PathBuf::from(INSIDE) } else { self.root() }
    }

    /// Cargo in the sandbox, with these `further` variables.
    pub fn cargo(&self, further: &[(&'static str, OsString)]) -> Result<Command> {
        let (root, cargo_home) = (self.root(), home::cargo_home()?);
        let seen_as = self.seen_as();
        let mut variables: Vec<(&str, OsString)> = vec![
            ("CARGO_HOME", cargo_home.clone().into()),
            ("CARGO_TARGET_DIR", seen_as.join("target").into()),
            ("TMPDIR", seen_as.join("target/tmp").into()),
            ("RUSTC", self.toolchain.join("bin/rustc").into()),
            ("CARGO_INCREMENTAL", "0".into()),
            (COURSE_FOLDER, seen_as.clone().into()),
            ("RUST_SRC_PATH", self.rust_src()?.into()),
        ];
        variables.extend_from_slice(further);
        let cargo = self.toolchain.join("bin/cargo");
        let mut command = match &self.sandbox {
            None => Command::new(cargo),
            Some(sandbox) => {
                // Of cargo's home only the crates are shown, never its credentials.
                let shared = [self.toolchain.clone(), cargo_home.join("registry")]
                    .into_iter()
                    .chain(self.rust_src.clone());
                let mut mounts: Vec<_> =
                    shared.map(|folder| Mount::read_only(&folder, &folder)).collect();
                mounts.push(Mount::read_only(
                    self.mirror_settings(&cargo_home)?,
                    cargo_home.join("config.toml"),
                ));
                mounts.push(Mount::read_only(&root, INSIDE));
                mounts.push(Mount {
                    from: root.join("target"),
                    to: seen_as.join("target"),
                    is_writable: true,
                });
                sandbox.command(&mounts, &std::mem::take(&mut variables), &cargo)
            }
        };
        command.envs(variables);
        Ok(command)
    }

    /// Builds what [`Self::lay_over`] put in place, and gives the program. It has the exercises of these `names`, or
    /// with none all. Only the course's own code may do without an `allowance`.
    pub fn build(
        &self,
        lab: &str,
        names: &[&str],
        allowance: Option<&Allowance>,
    ) -> Result<Result<PathBuf, Unbuilt>> {
        self.forget_students(lab)?;
        let (root, seen_as) = (self.root(), self.seen_as());
        let mut command = self.cargo(&[(ONLY_EXERCISE, names.join(",").into())])?;
        Build::whole(lab, Code::Exercise)
            .add_to(&mut command)
            .args(["--offline", "--quiet", "--message-format=json", "--manifest-path"])
            .arg(seen_as.join("Cargo.toml"));

        let watched = allowance.map(|allowance| allowance.run(&mut command)).transpose()?;
        let was_starved = watched.as_ref().is_some_and(Watched::was_starved);
        let (run, limit) = match watched {
            Some(Watched { ran, limit, .. }) => (ran, limit),
            None => (capture(&mut command, Duration::MAX)?, Duration::MAX),
        };
        let unbuilt =
            |errors, lack| Ok(Err(Unbuilt { errors, was_stopped: run.was_stopped, lack }));
        if run.was_stopped {
            let words = format!("the build was stopped after {} s", limit.as_secs());
            return unbuilt(Errors::in_no_file(&words), was_starved.then(too_busy));
        }
        if run.succeeded {
            return Ok(Ok(root.join("target/debug").join(lab)));
        }
        if run.is_killed_build() {
            let words = Killed("the build").to_string();
            return unbuilt(Errors::in_no_file(&words), Some(Lack::of_resources(words)));
        }
        ensure!(has_room(&root.join("target")), "the disk of {} is full", root.display());
        unbuilt(Errors::of(&run.output, &run.errors), None)
    }

    /// A file with just the part of cargo's settings that says which mirror the crates came from.
    fn mirror_settings(&self, cargo_home: &Path) -> Result<PathBuf> {
        let mut settings: toml_edit::DocumentMut =
            fs::read_to_string(cargo_home.join("config.toml")).unwrap_or_default().parse()?;
        settings.retain(|table, _| table == "source");
        let path = self.folder.join("mirror.toml");
        fs::write(&path, settings.to_string())?;
        Ok(path)
    }

    /// Writes a student's C++ files and the lab's given headers under `folder`, where the judge is to run.
    /// Returns what the worker must see to compile them.
    pub fn for_compiler(
        &self,
        folder: &Path,
        lab: &str,
        files: &BTreeMap<String, String>,
    ) -> Result<Vec<Mount>> {
        let is_given = |path: &str| path.starts_with(&format!("{lab}/")) && path.ends_with(".cuh");
        let given = self.clean.iter().filter(|(path, _)| is_given(path));
        let given = given.map(|(path, bytes)| (path, &bytes[..]));
        for (path, bytes) in given.chain(files.iter().map(|(path, text)| (path, text.as_bytes()))) {
            stored::write(&folder.join(path), bytes)?;
        }
        fs::create_dir(folder.join("tmp"))?;
        Ok(vec![
            // The worker starts in `/`, so each file has the same path for it as for the judge.
            Mount::read_only(folder.join(lab), Path::new("/").join(lab)),
            Mount { from: folder.join("tmp"), to: "/tmp".into(), is_writable: true },
        ])
    }

    /// The command line with which a judge starts a student's program as its worker.
    pub fn worker_words(&self, program: &Path, for_compiler: Option<Vec<Mount>>) -> Vec<OsString> {
        let needs_nvidia = self.uses_gpu || for_compiler.is_some();
        let (mut mounts, mut variables) =
            if needs_nvidia { nvidia::for_sandbox() } else { Default::default() };
        mounts.extend(for_compiler.into_iter().flatten());
        variables.extend(
            std::env::var_os("CUDA_VISIBLE_DEVICES").map(|value| ("CUDA_VISIBLE_DEVICES", value)),
        );
        self.confined(program, mounts, variables, self.uses_gpu)
    }

    /// The same for its witness. That runs a stranger's PTX, which may name any file as its source.
    pub fn witness_words(&self, lab: &str) -> Vec<OsString> {
        self.worker_words(&self.judge(lab), None)
    }

    fn confined(
        &self,
        program: &Path,
        mut mounts: Vec<Mount>,
        mut variables: Vec<(&str, OsString)>,
        has_gpu: bool,
    ) -> Vec<OsString> {
        let Some(sandbox) = &self.sandbox else { return vec![program.into()] };
        let memory_bytes = (self.limits.memory * f64::from(1 << 30)) as u64;
        variables.push(("WARPLAB_WORKER", memory_bytes.to_string().into()));
        mounts.push(Mount::read_only(program, PROGRAM));
        sandbox.words(&mounts, &variables, has_gpu, PROGRAM.as_ref())
    }
}

/// Copies folders with their times, without which cargo would build everything again.
pub(crate) fn copy_into(folder: &Path, parts: &[PathBuf]) -> Result<()> {
    let copied =
        Command::new("cp").args(["-a", "--reflink=auto"]).args(parts).arg(folder).status()?;
    ensure!(copied.success(), "cannot copy {parts:?} to {}", folder.display());
    Ok(())
}
