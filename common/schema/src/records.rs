//! What was done with an exercise's code in earlier runs: `bench` and `cargo lab profile` each leave a
//! record for the checklist, which counts for as long as the code stays the same.

use std::env;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::root::{STATE, course_root};
use crate::stored::{self, Format};
use crate::words::{Code, State};

/// What a record is of.
#[derive(Clone, Copy, Debug)]
pub enum Deed {
    /// `bench` timed the code beside its peer.
    Compared,
    /// A profiler measured it.
    Profiled,
}

/// One file.
#[derive(Serialize, Deserialize)]
pub struct Record {
    format: Format,
    /// The verdict for the checklist.
    pub state: State,
    /// What was seen, in words.
    pub measurement: String,
    /// The code that it holds for.
    pub source: String,
}

/// The records of one exercise.
pub struct Records {
    /// `None` outside a copy of the course.
    pub folder: Option<PathBuf>,
    /// The lab and the exercise, as `cargo lab` takes them.
    pub id: String,
    /// Whose code it is.
    pub code: Code,
    /// Whether its kernels are in C++.
    pub is_cuda: bool,
    /// The code as it is now.
    pub source: String,
}

impl Records {
    /// Names another folder for the records.
    pub const VARIABLE: &str = "WARPLAB_RECORDS";

    /// `id` is such as `lab2-tiled/any-size`, and the texts are those of its Rust file and its C++ file.
    pub fn new(id: String, code: Code, rust: &str, cuda: Option<&str>) -> Self {
        let in_course = || Some(course_root()?.join(STATE).join("records"));
        Self {
            folder: env::var_os(Self::VARIABLE).map(PathBuf::from).or_else(in_course),
            id,
            code,
            is_cuda: cuda.is_some(),
            source: [rust, cuda.unwrap_or_default()].concat().replace(['\u{FEFF}', '\r'], ""),
        }
    }

    fn path(&self, deed: Deed) -> Option<PathBuf> {
        let deed = ["compared", "profiled"][deed as usize];
        let language = if self.is_cuda { "-cuda" } else { "" };
        Some(self.folder.as_ref()?.join(format!("{}.{}{language}.{deed}.json", self.id, self.code)))
    }

    /// Keeps a record. A failure is only a warning, since the deed itself succeeded.
    pub fn note(&self, deed: Deed, state: State, measurement: String) {
        let Some(path) = self.path(deed) else { return };
        let record =
            Record { format: Format::default(), state, measurement, source: self.source.clone() };
        if let Err(why) = stored::to_json(&record).and_then(|json| stored::write(&path, &json)) {
            eprintln!("warning: `--checklist` will not know of this run: {why:#}");
        }
    }

    /// The latest record, if there is one that can be read. It may be of older code.
    pub fn latest(&self, deed: Deed) -> Option<Record> {
        stored::read(&self.path(deed)?, stored::parse_json).ok()?
    }
}
