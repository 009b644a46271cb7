//! What a lab's program reports with `--json`. `docs/json.md` describes the fields; later versions only
//! add to them, and an added field has a default so that older reports are still read.

mod counts;
mod lack;
mod times;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use warplab_findings::{Kind, Site};

pub use self::counts::{Counters, Line};
pub use self::lack::{Lack, Need};
pub use self::times::{Estimate, EstimatedKernel, OnGpu, Resources, Timed, TimedKernel};
use crate::stored::{self, Format};
use crate::words::{Code, Level, State, Status};

/// The report of the default command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Whose code ran, and on what.
    #[serde(flatten)]
    pub run: Run,
    /// One verdict for each exercise that ran.
    #[serde(default)]
    pub exercises: Vec<Verdict>,
}

impl Report {
    /// Fails, with the lab's reason, if it could not run. That error may be a [`Lack`].
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match stored::parse_json(bytes) {
            Ok(Refusal { error, needs: Some(needs), .. }) => bail!(Lack { needs, message: error }),
            Ok(Refusal { error, .. }) => bail!("{error}"),
            Err(_) => stored::parse_json(bytes).context("the lab gave no report"),
        }
    }

    /// The verdict of a run of one exercise.
    pub fn only(self) -> Result<Verdict> {
        self.exercises.into_iter().next().context("the lab's report is empty")
    }
}

/// What stands in for a report when the run could not start.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    /// The version of the format.
    pub format: Format,
    /// The lab's name.
    pub lab: String,
    /// The cause.
    pub error: String,
    /// What would let C++ code run, if that is the cause. The code is then not at fault.
    #[serde(default)]
    pub needs: Option<Need>,
}

/// What a lab says on standard error once an answer is right, and only has to be confirmed. Marking reads it there if it
/// has to stop the lab before its report.
pub const BEFORE_A_WITNESS: &str = "right so far; a witness now confirms it";

/// The fields that every report starts with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The version of the format.
    pub format: Format,
    /// The lab's name.
    pub lab: String,
    /// Whose code ran.
    pub code: Code,
    /// Whether a GPU was used.
    pub backend: Backend,
    /// The name of the GPU, or of the emulator.
    pub device: String,
    /// Why no GPU was used, unless the user chose so.
    pub why_no_gpu: Option<String>,
    /// Decides the cases and the emulator's schedule.
    pub seed: u64,
}

/// What a run used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The emulator alone.
    Emulator,
    /// A GPU.
    Gpu,
}

/// All that was found out about one exercise.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// The exercise.
    pub name: String,
    /// Its level.
    pub level: Level,
    /// The verdict.
    pub status: Status,
    /// The file that holds its code, from the course's root on.
    pub file: String,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// What is doubtful, but fails nothing.
    #[serde(default)]
    pub warnings: Vec<Finding>,
    /// Whether it has failed only before a witness.
    #[serde(default)]
    pub unconfirmed: bool,
    /// The limit at which the code was stopped, if it was.
    #[serde(default)]
    pub stopped_by: Option<Limit>,
    /// The report as a terminal shows it. It is for people, and no program should search it.
    pub text: String,
    /// The size that a GPU times.
    pub timed_size: Option<String>,
    /// The `todo!()` that was reached.
    pub todo: Option<Site>,
    /// How many cases passed in the emulator.
    pub cases: usize,
    /// The size of the case that the report shows.
    pub size: Option<String>,
    /// The variant of that case.
    pub variant: Option<String>,
    /// The command that runs a failed case again.
    pub replay: Option<String>,
    /// Families of shapes that pass although that case fails, in words.
    pub passing: Vec<String>,
    /// What that case printed.
    pub printed: Option<String>,
    /// What the emulator counted in it.
    pub counters: Counters,
    /// The same, by kernel and line.
    pub kernels: Vec<Kernel>,
    /// What is slow, though not wrong.
    pub remarks: Vec<Remark>,
    /// Each target of the goal, once it has been measured.
    pub goal: Vec<Target>,
    /// The names of the targets that could not be judged.
    #[serde(default)]
    pub unjudged: Vec<String>,
    /// Why they could not.
    #[serde(default)]
    pub why_unjudged: Option<Unjudged>,
    /// Whether the status is `passed` although there are such targets.
    #[serde(default)]
    pub provisional: bool,
    /// Whether the exercise has a goal.
    pub has_goal: bool,
    /// The C++ file that ran.
    pub cuda: Option<String>,
    /// The score of `--checklist`.
    pub checklist: Option<Checklist>,
    /// What happened on a GPU.
    pub gpu: Option<OnGpu>,
    /// Why this exercise did not use the GPU.
    pub why_no_gpu: Option<String>,
    /// The time that right code would take at the timed size, if it has PTX.
    #[serde(default)]
    pub estimate: Option<Estimate>,
}

/// Why targets were left out. None of these says that the code would miss them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "detail")]
pub enum Unjudged {
    /// They take PTX, and the build had no `rust-src`.
    NoPtx,
    /// The machine could not make their estimate. This is the reason, with its remedy.
    Machine(String),
    /// The code uses something that the emulator does not support, so a GPU alone ran it.
    NoEmulator,
}

impl Verdict {
    /// The names of the targets that the code missed.
    pub fn missed(&self) -> impl Iterator<Item = &str> {
        self.goal.iter().filter(|target| !target.met).map(|target| target.name.as_str())
    }

    /// Whether a C++ file was refused.
    pub fn does_not_compile(&self) -> bool {
        self.findings.iter().any(|finding| finding.kind == Kind::CompileError)
    }

    /// If the code passed without an estimate that its goal needs, why the machine could not make that.
    pub fn why_passed_without_estimate(&self) -> Option<&str> {
        match (self.status, &self.why_unjudged) {
            (Status::Passed, Some(Unjudged::Machine(why))) => Some(why),
            _ => None,
        }
    }
}

/// The report of `cargo lab run FILE`. `docs/playground.md` describes the fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// The version of the format.
    pub format: Format,
    /// The file that has its `main`.
    pub file: String,
    /// The program's own status in its last run; `None` if it did not run.
    pub exit: Option<i32>,
    /// Where that run was.
    pub backend: Backend,
    /// Decides the emulator's schedule.
    pub seed: u64,
    /// Why it could not run, or not to its end.
    pub error: Option<String>,
    /// Where and how the host code of a C++ program crashed.
    #[serde(default)]
    pub crash: Option<Finding>,
    /// The time of its kernels, if it had no finding.
    #[serde(default)]
    pub estimate: Option<Estimate>,
    /// Whether it was told the emulator's number of SMs, by which it may have sized the grids of that estimate.
    #[serde(default)]
    pub knows_sm_count: bool,
    /// What the emulator saw.
    #[serde(flatten)]
    pub observed: Observed,
}

/// What the emulator saw of a whole program. Each field is as in a [`Verdict`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observed {
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// What is careless, and fails nothing.
    #[serde(default)]
    pub warnings: Vec<Finding>,
    /// What it counted.
    pub counters: Counters,
    /// The same, by kernel and line.
    pub kernels: Vec<Kernel>,
    /// What is slow, though not wrong.
    pub remarks: Vec<Remark>,
}

/// What a run can have too little of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// Steps in the emulator, or seconds without progress.
    Time,
    /// The host's memory.
    Memory,
}

/// A fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The sort of fault.
    pub kind: Kind,
    /// The file of its main place.
    pub file: String,
    /// The line of that place.
    pub line: u32,
    /// The headline.
    pub message: String,
    /// The places involved, the main one first.
    pub labels: Vec<Label>,
    /// Facts that narrow down the cause.
    pub notes: Vec<String>,
    /// The likely repair.
    pub help: Option<String>,
    /// How often it happened.
    pub count: u64,
}

/// A remark on one place in the source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// The place.
    #[serde(flatten)]
    pub site: Site,
    /// What happened there.
    pub text: String,
}

/// One kernel in the emulator, summed over its launches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Blocks along x, y and z.
    pub grid: [usize; 3],
    /// Threads of a block along x, y and z.
    pub block: [usize; 3],
    /// Shared memory for each block.
    pub shared_bytes: usize,
    /// Its counts.
    pub counters: Counters,
    /// The same by line.
    pub lines: Vec<Line>,
}

/// Something that is slow, though not wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    /// The file, if it has a place.
    pub file: Option<String>,
    /// The line of that place.
    pub line: Option<u32>,
    /// What is slow.
    pub message: String,
    /// The likely repair.
    pub help: String,
}

/// How the code did against one target of its goal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    /// The figure's name.
    pub name: String,
    /// What the run had; `None` if that is no finite number.
    pub value: Option<f64>,
    /// "at most" or "at least".
    pub relation: String,
    /// What it should have.
    pub bound: f64,
    /// Whether it does.
    pub met: bool,
    /// The cause, if it is missed and that is known, and how to get there.
    pub advice: String,
    /// The file of that cause.
    #[serde(default)]
    pub file: Option<String>,
    /// Its line.
    #[serde(default)]
    pub line: Option<u32>,
    /// The size that did worst.
    #[serde(default)]
    pub size: Option<String>,
    /// The variant that did worst.
    pub variant: Option<String>,
}

/// The best practices that the code follows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checklist {
    /// How many are met.
    pub score: usize,
    /// How many there are.
    pub out_of: usize,
    /// Each of them.
    pub lines: Vec<Practice>,
}

/// One line of the checklist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Practice {
    /// "Memory", "Execution" or "Code quality".
    pub group: String,
    /// The practice.
    pub name: String,
    /// The verdict.
    pub state: State,
    /// What was seen, in words.
    pub measurement: String,
    /// The page of the appendix that helps.
    pub page: String,
}
