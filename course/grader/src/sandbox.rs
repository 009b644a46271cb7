//! Confines the building and the running of a stranger's code, with bubblewrap and resource limits.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use course_copy::cargo::Errors;
use course_copy::tools;
use warplab_system::{reports_a_kill, was_killed};

const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MAX_FILE_BYTES: u64 = 1 << 30;
/// Threads count too, and rayon starts one for each core.
const MAX_PROCESSES: usize = 512;
/// The stacks of the emulator's threads are reserved, though hardly used.
const RESERVED_BYTES: f64 = 3e9;
const APPARMOR: &str = "the sandbox needs user namespaces, which AppArmor restricts from Ubuntu 24.04 on. \
                        docs/trust.md has a profile that allows them to bubblewrap";

/// A folder or file that the confined program sees.
pub struct Mount {
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_writable: bool,
}

impl Mount {
    pub fn read_only(from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> Self {
        Self { from: from.into(), to: to.into(), is_writable: false }
    }
}

#[derive(Clone)]
pub struct Sandbox {
    bwrap: PathBuf,
    memory_gib: f64,
    /// Folders that must stay out of sight even if they lie under `/usr`.
    secrets: Vec<PathBuf>,
}

impl Sandbox {
    /// Fails unless a sandbox really works here.
    pub fn new(memory_gib: f64, secrets: Vec<PathBuf>) -> Result<Self> {
        let refusal = "marking runs strangers' code, and needs a sandbox: Linux with bubblewrap (`bwrap`) and `prlimit`. \
                       In a container that will be thrown away, `--in-container` does without";
        let bwrap = tools::find("bwrap").context(refusal)?;
        let sandbox = Self { bwrap, memory_gib, secrets };
        let trial = sandbox.command(&[], &[], "true".as_ref()).output().context(refusal)?;
        let why = String::from_utf8_lossy(&trial.stderr);
        let is_apparmor =
            ["setting up uid map", "RTM_NEWADDR"].iter().any(|sign| why.contains(sign));
        let repair = if is_apparmor { APPARMOR } else { refusal };
        ensure!(trial.status.success(), "{repair}. Here it fails: {}", why.trim());
        Ok(sandbox)
    }

    /// The command with those [`Self::words`], without a GPU.
    pub fn command(
        &self,
        mounts: &[Mount],
        variables: &[(&str, OsString)],
        program: &Path,
    ) -> Command {
        let words = self.words(mounts, variables, false, program);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        command
    }

    /// The command line that runs `program` with no network, and a view of only the system's programs
    /// and `mounts`. Of the environment it gets `variables`, and nothing else.
    pub fn words(
        &self,
        mounts: &[Mount],
        variables: &[(&str, OsString)],
        has_gpu: bool,
        program: &Path,
    ) -> Vec<OsString> {
        // Before 0.5, bubblewrap cannot clear the environment itself.
        let mut words: Vec<OsString> =
            vec!["/usr/bin/env".into(), "-i".into(), self.bwrap.clone().into()];
        let mut add = |more: &[&dyn AsRef<std::ffi::OsStr>]| {
            words.extend(more.iter().map(|word| word.as_ref().to_owned()))
        };
        add(&[&"--unshare-all", &"--die-with-parent", &"--new-session", &"--cap-drop", &"ALL"]);
        add(&[&"--setenv", &"PATH", &"/usr/bin:/bin"]);
        variables.iter().for_each(|(name, value)| add(&[&"--setenv", name, value]));
        for system in ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"] {
            add(&[&"--ro-bind-try", &system, &system]);
        }
        for secret in self
            .secrets
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .filter(|path| path.starts_with("/usr"))
        {
            if secret.is_dir() {
                add(&[&"--tmpfs", &secret, &"--remount-ro", &secret])
            } else {
                add(&[&"--ro-bind", &"/dev/null", &secret])
            }
        }
        add(&[&"--proc", &"/proc", &"--dev", &"/dev"]);
        if has_gpu {
            let devices =
                fs::read_dir("/dev").into_iter().flatten().flatten().map(|entry| entry.path());
            let is_gpu = |path: &PathBuf| {
                path.to_string_lossy().starts_with("/dev/nvidia") || path == Path::new("/dev/dxg")
            };
            devices.filter(is_gpu).for_each(|device| add(&[&"--dev-bind", &device, &device]));
            add(&[&"--ro-bind-try", &"/sys", &"/sys"]);
        }
        for Mount { from, to, is_writable } in mounts {
            add(&[if *is_writable { &"--bind" } else { &"--ro-bind-try" }, from, to]);
        }
        // Both are held in memory, which no limit would count.
        add(&[&"--remount-ro", &"/dev", &"--remount-ro", &"/", &"--chdir", &"/"]);
        let data = (self.memory_gib * f64::from(1 << 30) + RESERVED_BYTES) as u64;
        let limits = [
            format!("--data={data}"),
            format!("--nproc={MAX_PROCESSES}"),
            format!("--fsize={MAX_FILE_BYTES}"),
        ];
        add(&[&"--", &"prlimit", &"--core=0", &limits[0], &limits[1], &limits[2], &"--", &program]);
        words
    }
}

/// Fails unless a sandbox really works here.
pub fn require_sandbox() -> Result<()> {
    Sandbox::new(1.0, Vec::new()).map(drop)
}

/// What a program wrote before it ended.
pub struct Captured {
    pub succeeded: bool,
    /// Whether it ran into its time limit.
    pub was_stopped: bool,
    /// Whether a signal from outside ended it, which says nothing of its work.
    pub was_killed: bool,
    pub output: Vec<u8>,
    pub errors: String,
}

impl Captured {
    /// Whether the system ended cargo, or a compiler or linker that it had started.
    pub fn is_killed_build(&self) -> bool {
        self.was_killed
            || Errors::of(&self.output, &self.errors).without_place().any(reports_a_kill)
    }
}

/// Runs `command` with its output capped. It is stopped at `limit`.
pub fn capture(command: &mut Command, limit: Duration) -> Result<Captured> {
    capture_watched(command, limit, |_| {})
}

/// The same, which keeps calling `watch` with the id of the process while that runs.
pub fn capture_watched(
    command: &mut Command,
    limit: Duration,
    mut watch: impl FnMut(u32),
) -> Result<Captured> {
    fn drain(pipe: Option<impl Read + Send + 'static>) -> thread::JoinHandle<Vec<u8>> {
        // Past the cap the pipe closes, and the writer gets an error.
        thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes));
            bytes
        })
    }
    let spawned =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        spawned.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (readers, start) =
        ([drain(child.stdout.take()), drain(child.stderr.take())], Instant::now());
    while child.try_wait()?.is_none() && start.elapsed() <= limit {
        watch(child.id());
        thread::sleep(Duration::from_millis(10));
    }
    let was_stopped = child.try_wait()?.is_none();
    child.kill()?;
    let status = child.wait()?;
    // Ctrl-C reaches this process's children too. What it ended has not earned a verdict.
    ensure!(status.code().is_some() || !status.to_string().contains("SIGINT"), "interrupted");
    let [output, errors] = readers.map(|reader| reader.join().unwrap_or_default());
    Ok(Captured {
        was_stopped,
        succeeded: status.success(),
        was_killed: was_killed(status),
        output,
        errors: String::from_utf8_lossy(&errors).into_owned(),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn write_script(path: &Path, script: &str) {
        // Another thread's child could inherit a file that this process has open, and keep it from running.
        let write = ["-c", "printf %s \"$1\" >\"$0\" && chmod +x \"$0\""];
        assert!(Command::new("sh").args(write).arg(path).arg(script).status().unwrap().success());
    }

    #[test]
    fn the_environment_is_cleared_without_an_option_that_old_bubblewraps_lack() {
        // It stands in for bubblewrap, and prints what that would be started with.
        let (scratch, script) =
            (tempfile::tempdir().unwrap(), "#!/bin/sh\necho \"$@\" \"[$SECRET]\"");
        let bwrap = scratch.path().join("bwrap");
        write_script(&bwrap, script);
        let sandbox = Sandbox { bwrap, memory_gib: 1.0, secrets: Vec::new() };
        let ran = sandbox.command(&[], &[], "true".as_ref()).env("SECRET", "1").output().unwrap();
        let said = String::from_utf8_lossy(&ran.stdout);
        assert!(said.ends_with("true []\n") && !said.contains("--clearenv"), "{said}");
    }

    #[test]
    fn a_kill_is_told_from_a_crash_with_a_sandbox_between_or_without() {
        let ends = [
            "kill -KILL $$",
            "kill -TERM $$",
            "exit 137",
            "exit 143",
            "kill -SEGV $$",
            "exit 139",
            "exit 9",
        ];
        let is_killed =
            |end| capture(Command::new("sh").args(["-c", end]), Duration::MAX).unwrap().was_killed;
        assert_eq!(ends.map(is_killed), [true, true, true, true, false, false, false]);
    }

    #[test]
    fn a_killed_part_of_a_build_is_told_from_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "package.name = 'a'\nbin = [{ name = 'a', path = 'a.rs' }]\n[workspace]";
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.path().join("a.rs"), "fn main() {}").unwrap();
        let linker = folder.path().join("linker");
        // The linker's parent is rustc.
        let is_killed =
            ["kill -KILL $$", "kill -TERM $$", "kill -KILL $PPID", "exit 1"].map(|end| {
                write_script(&linker, &format!("#!/bin/sh\n{end}"));
                let mut cargo = Command::new(env!("CARGO"));
                cargo.args(["rustc", "--message-format=json", "--target-dir=target", "--", "-C"]);
                cargo.arg(format!("linker={}", linker.display())).current_dir(&folder);
                let build = capture(&mut cargo, Duration::MAX).unwrap();
                assert!(!build.succeeded);
                build.is_killed_build()
            });
        assert_eq!(is_killed, [true, true, true, false]);
    }
}
