//! A lab's command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use lab_schema::Backend;
use warplab::estimate::Card;

use crate::check::Settings;
use crate::limits::Limits;
use lab_task::{Size, Values};

/// Checks your kernels against the oracle in the emulator, then checks and times them on a GPU if
/// there is one. Choose the level with cargo's `--features basic`, `intermediate` or `advanced`; add
/// `solutions` to run the course's code in place of yours.
#[derive(Parser)]
#[command(
    after_help = "Exit status: 1 if an exercise failed; 2 for bad usage, bad input or a missing GPU; else 0."
)]
pub struct Cli<C: Subcommand> {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Option<Command<C>>,
}

#[derive(Subcommand)]
pub enum Command<C: Subcommand> {
    /// Time the code beside its peer at several sizes; without a GPU, estimate those times
    Bench {
        /// Go straight to the timing: for a profiler, which should meet no other launches first
        #[arg(long, hide = true)]
        unchecked: bool,
    },
    #[command(flatten)]
    Own(C),
}

/// The commands of a lab that has none of its own.
#[derive(Subcommand)]
pub enum NoCommands {}

#[derive(Args)]
pub struct Options {
    /// Where to run
    #[arg(long, global = true, env = "WARPLAB_BACKEND", default_value = "auto")]
    pub backend: Backend,

    /// The GPU's number, counted from 0 [default: 0]
    #[arg(long, global = true, value_name = "N")]
    pub device: Option<u32>,

    /// The card that times are estimated for: h100, t4, rtx4060 or rtx5070
    #[arg(long, global = true, env = "WARPLAB_ESTIMATE_FOR", value_name = "CARD", default_value = "h100", value_parser = Card::named)]
    pub estimate_for: &'static Card,

    /// Leave the estimated time out of the report; so does setting WARPLAB_NO_ESTIMATE
    #[arg(long)]
    pub no_estimate: bool,

    /// Run only this exercise
    #[arg(long, global = true, value_name = "NAME")]
    pub exercise: Option<String>,

    /// Decides the random sizes, the numbers and the emulator's schedule
    #[arg(long, global = true, value_name = "N", default_value_t = Settings::DEFAULT_SEED)]
    pub seed: u64,

    /// Run this size, such as 256, 2^20 or 100x200x300, in place of the generated ones; may be repeated
    #[arg(long, global = true)]
    pub size: Vec<Size>,

    /// Use only this sort of numbers
    #[arg(long, global = true)]
    pub values: Option<Values>,

    /// Run only this form of the problem, in an exercise whose manual lists several
    #[arg(long, global = true)]
    pub variant: Option<String>,

    /// Run on your own data; repeat it for each of the exercise's inputs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "values"])]
    pub input: Vec<PathBuf>,

    /// Save the answer for your own data, if it is right
    #[arg(long, value_name = "FILE", requires = "input")]
    pub output: Option<PathBuf>,

    /// Also write a page with the source, its counters and pictures of its accesses
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,

    /// Run this file of CUDA C++ in place of the exercise's kernels, and of its host code if it has any
    #[arg(long, global = true, value_name = "FILE.cu")]
    pub cuda: Option<PathBuf>,

    /// In the emulator, run Rust kernels from the PTX that a GPU would time; needs `rust-src`
    #[arg(long, global = true)]
    pub ptx: bool,

    /// Also have a witness confirm a right answer, as marking does; needs `rust-src`
    #[arg(long)]
    pub witnessed: bool,

    /// Show all that the cases of --size or --input print, whether they pass or not
    #[arg(long)]
    pub print: bool,

    /// Also score right code against eleven best practices
    #[arg(long)]
    pub checklist: bool,

    /// Print one JSON object in place of the text
    #[arg(long, global = true)]
    pub json: bool,

    /// Also write that object to this file
    #[arg(long, env = "WARPLAB_JSON_FILE", value_name = "FILE")]
    pub json_file: Option<PathBuf>,

    /// Leave out the large sizes and all times, and record no verdict: for running under a sanitizer
    #[arg(long)]
    pub small: bool,

    /// Exit with 1 unless every exercise passed, so also for `todo` and `slow`
    #[arg(long, global = true)]
    pub strict: bool,

    /// Run one case in this process, with no worker and no limit: for a debugger
    #[arg(long, hide = true, conflicts_with_all = ["cuda", "ptx"])]
    pub in_process: bool,

    #[command(flatten, next_help_heading = "Limits")]
    pub limits: Limits,
}
