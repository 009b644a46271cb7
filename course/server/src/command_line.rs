//! `cargo lab serve`.

use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use course_copy::Course;
use course_grader::Limits;
use course_jobs::choice::BackendChoice;
use lab_schema::terminal::print;

use crate::serve::{self, FIRST_STAFF, Plan};
use crate::store::{SERVER, Store};
use crate::workplace::{Means, Site, work_on_node};
use crate::{accounts, backup, script};

/// For instructors: run the class server, or back it up
#[derive(Parser)]
#[command(
    name = "cargo lab serve",
    bin_name = "cargo lab serve",
    args_conflicts_with_subcommands = true
)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Option<Options>,
}

#[derive(Args)]
// Beside a flattened field, clap must be told which argument shows that these are given.
#[group(arg = "data")]
struct Options {
    /// The folder with all that the server keeps
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// An assignment: its dates, and the points for each exercise. It may be given several times
    #[arg(long, value_name = "FILE")]
    rubric: Vec<PathBuf>,
    /// The class, as a CSV file with a column `id`
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Where to listen
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// How many jobs run at once on this machine [default: one for each core, at most 8; with `--slurm`, 1]
    #[arg(long, value_name = "N")]
    workers: Option<NonZero<usize>>,
    #[command(flatten)]
    backend: BackendChoice,
    /// Mark in up to this many Slurm jobs, as `course.toml` describes them
    #[arg(long, value_name = "JOBS", num_args = 0..=1, require_equals = true, default_missing_value = "8")]
    slurm: Option<NonZero<usize>>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Subcommand)]
enum Command {
    /// Write all that the server keeps to one new file, even while it runs
    Backup {
        file: PathBuf,
        /// The server's folder
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// Make a new folder for a server from a backup
    Restore {
        file: PathBuf,
        /// The new folder
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// Print a new pincode for a member of staff. Their old one and its sessions end
    Staff {
        /// Who that is in the history
        #[arg(default_value = FIRST_STAFF)]
        name: String,
        /// The server's folder
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// This process is a job of `--slurm`, and takes its orders from this folder
    #[command(hide = true)]
    Work { folder: PathBuf },
}

/// Each takes a copy of the course's build, and may take all the memory that the limits allow.
const MOST_WORKERS_UNASKED: usize = 8;

impl CommandLine {
    pub fn run(self) -> Result<()> {
        let course: &Course = Box::leak(Box::new(Course::find()?));
        match self.command {
            None => {
                self.options.context("name the server's folder with `--data DIR`")?.serve(course)?
            }
            Some(Command::Backup { file, data }) => {
                backup::make(course, &data, &file)?;
                print(&format!("Wrote {}. Keep it as private as the marks.", file.display()));
            }
            Some(Command::Restore { file, data }) => {
                backup::restore(course, &file, &data)?;
                print(&format!(
                    "It is restored. To serve it: cargo lab serve --data {}",
                    data.display()
                ));
            }
            Some(Command::Staff { name, data }) => {
                let (name, store) = (accounts::chosen_name(&name)?, Store::open(course, &data)?);
                let pincode = store.write(SERVER, |book, _| accounts::issue(book, &name, true))?;
                print(&format!("The new pincode of {name}: {pincode}"));
            }
            Some(Command::Work { folder }) => work_on_node(course, &folder)?,
        }
        Ok(())
    }
}

impl Options {
    fn serve(self, course: &'static Course) -> Result<()> {
        let Self { data, rubric, roster, listen, workers, backend, slurm, limits } = self;
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let usual = if slurm.is_some() { 1 } else { cores.min(MOST_WORKERS_UNASKED) };
        let means = Means {
            limits,
            workers: workers.map_or(usual, NonZero::get),
            backend,
            slurm: slurm.map(NonZero::get),
            data: data.clone(),
        };
        let site = Box::leak(Box::new(Site::new(course, means)?));
        serve::start_log();
        serve::serve(course, &Plan { data, rubrics: rubric, roster, listen }, site, || {
            script::bundle(course)
        })
    }
}
