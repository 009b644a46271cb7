//! What a folder of marks remembers. Each file is written in one step, so a run can stop anywhere.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use lab_schema::stored::{self, Format};
use serde::{Deserialize, Serialize};

use crate::class::{Class, Student};
use crate::results::Results;
use crate::roster::Roster;
use crate::submissions::Submission;

#[derive(Serialize, Deserialize)]
struct Record {
    format: Format,
    seed: u64,
    #[serde(flatten)]
    class: Class,
}

pub struct Store {
    pub folder: PathBuf,
    record: Record,
    students: Vec<Student>,
    _lock: Option<File>,
}

impl Store {
    const CLASS: &str = "class.json";

    /// For the one process that admits submissions and writes the gradebook.
    pub fn open(folder: &Path, seed: Option<u64>) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join(".lock"))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another `cargo lab grade` is using {}", folder.display());
        }
        let record = match stored::read(&folder.join(Self::CLASS), stored::parse_json)? {
            Some(record) => record,
            // Below 2^53, so that any reader of JSON keeps all its digits.
            None => Record {
                format: Format::default(),
                seed: seed.map_or_else(|| getrandom::u64().map(|bits| bits >> 11), Ok)?,
                class: Class::default(),
            },
        };
        ensure!(
            seed.is_none_or(|seed| seed == record.seed),
            "{} has another seed; name a new folder with `--out`",
            folder.display()
        );
        Self::new(folder, record, Some(lock))
    }

    /// For a task of a job array, which only adds results.
    pub fn join(folder: &Path) -> Result<Self> {
        let Some(record) = stored::read(&folder.join(Self::CLASS), stored::parse_json)? else {
            bail!("{} has no class", folder.display())
        };
        Self::new(folder, record, None)
    }

    fn new(folder: &Path, record: Record, lock: Option<File>) -> Result<Self> {
        let students = record.class.students();
        Ok(Self { folder: std::path::absolute(folder)?, record, students, _lock: lock })
    }

    pub fn seed(&self) -> u64 {
        self.record.seed
    }

    pub fn roster(&self) -> Option<&Roster> {
        self.record.class.roster.as_ref()
    }

    pub fn students(&self) -> &[Student] {
        &self.students
    }

    /// Adds submissions, and perhaps a new roster. Returns the ids that are nobody's any more.
    pub fn admit(&mut self, named: Vec<Submission>, roster: Option<Roster>) -> Result<Vec<String>> {
        let class = &mut self.record.class;
        class.roster = roster.or(class.roster.take());
        class.admit(named);
        let former = std::mem::replace(&mut self.students, class.students());
        stored::write(&self.folder.join(Self::CLASS), &stored::to_json(&self.record)?)?;
        let is_gone = |id: &String| self.students.iter().all(|student| student.id != *id);
        Ok(former.into_iter().map(|student| student.id).filter(is_gone).collect())
    }

    /// `key` names all that the verdicts depend on.
    pub fn results(&self, key: &str) -> Result<Option<Results>> {
        stored::read(&self.path_of(key), stored::parse_json)
    }

    pub fn save(&self, key: &str, results: &Results) -> Result<()> {
        stored::write(&self.path_of(key), &stored::to_json(results)?)
    }

    fn path_of(&self, key: &str) -> PathBuf {
        self.folder.join("results").join(format!("{key}.json"))
    }
}
