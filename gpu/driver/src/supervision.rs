//! What a whole program and its supervisor, such as `cargo lab run`, tell each other.
//!
//! They share a folder, which an environment variable names. So the program keeps its own arguments and
//! streams, and what it has written outlives a crash.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use warplab_emulator::debugger::Focus;
use warplab_emulator::{Config, Finding, Report};
use warplab_estimate::Estimate;
use warplab_ptx::SampledCode;

/// Names the folder.
pub const VARIABLE: &str = "WARPLAB_SUPERVISOR";

const ORDERS: &str = "orders";
const ACCOUNT: &str = "account";
const CRASH: &str = "crash";

/// How the supervisor wants the program to run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    /// The emulator's settings, unless the program makes its own.
    pub config: Config,
    /// The thread that a debugger waits for. The program then shows its findings itself.
    pub focus: Option<Focus>,
    /// The card to estimate the time of its kernels for, by its key.
    pub estimate_for: Option<String>,
    /// For that, in C++: a file with the optimised PTX of each of its files, and a zero between two.
    pub optimised_ptx: Option<PathBuf>,
}

/// What the emulator has seen of the program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    /// All of its runs together.
    pub report: Report,
    /// The latest call that it made and the emulator does not have.
    pub unsupported: Option<String>,
    /// Set at its exit, if the orders ask for it.
    pub estimated: Option<Estimated>,
    /// Set from its first context until its exit handlers have finished its queued work.
    pub is_unfinished: bool,
}

/// The time that a program's kernels would take.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimated {
    /// Or why there is none.
    pub estimate: Result<Estimate, String>,
    /// Those kernels.
    pub code: Vec<SampledCode>,
    /// Whether the program was told the number of SMs, which is the emulator's and not the card's.
    pub knows_sm_count: bool,
}

impl Orders {
    /// Leaves them for a program that gets `folder` in [`VARIABLE`].
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        write(&folder.join(ORDERS), self)
    }

    /// The folder and the orders of this process, if it has a supervisor.
    pub(crate) fn received() -> io::Result<Option<(PathBuf, Self)>> {
        let Some(folder) = env::var_os(VARIABLE).map(PathBuf::from) else { return Ok(None) };
        read(&folder.join(ORDERS)).map(|orders| Some((folder, orders)))
    }
}

impl Account {
    /// The latest that the program has written. One that never used the emulator has an empty one.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let path = folder.join(ACCOUNT);
        if path.exists() { read(&path) } else { Ok(Self::default()) }
    }

    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        write(&folder.join(ACCOUNT), self)
    }
}

/// How the program's host code crashed, if it did and could still say so.
pub fn read_crash(folder: &Path) -> io::Result<Option<Finding>> {
    let path = folder.join(CRASH);
    path.exists().then(|| read(&path)).transpose()
}

pub(crate) fn write_crash(folder: &Path, crash: &Finding) -> io::Result<()> {
    write(&folder.join(CRASH), crash)
}

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    postcard::from_bytes(&fs::read(path)?).map_err(io::Error::other)
}

/// In one step, so that a crash leaves the earlier version whole.
fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let new = path.with_extension("new");
    fs::write(&new, postcard::to_stdvec(value).map_err(io::Error::other)?)?;
    fs::rename(new, path)
}
