//! The database.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use course_copy::Course;
use course_grader::{Meanings, Roster};
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

use crate::assignment::Assignment;

/// The version of `schema.sql`.
const FORMAT: u32 = 1;
/// How long to wait for another process to finish a change.
const PATIENCE: Duration = Duration::from_secs(120);

/// The number by which staff name a submission.
pub type SubmissionId = i64;

/// A folder of marks. Several processes of one machine may have it open.
pub struct Gradebook<'c> {
    pub folder: PathBuf,
    pub(crate) course: &'c Course,
    db: Connection,
    /// By their text and its meanings. Each verdict that is recorded needs them all.
    parsed: RefCell<HashMap<(String, String), Assignment<'c>>>,
}

impl<'c> Gradebook<'c> {
    pub const FILE: &'static str = "gradebook.sqlite";

    /// Fails if `folder` has none.
    pub fn open(course: &'c Course, folder: &Path) -> Result<Self> {
        ensure!(
            folder.join(Self::FILE).exists(),
            "{} has no {}. Name your folder of marks, or the server's data folder, with `--out`. For a new term, `cargo lab marks assignment RUBRIC` or `cargo lab grade` makes one",
            folder.display(),
            Self::FILE
        );
        Self::open_or_create(course, folder)
    }

    pub fn open_or_create(course: &'c Course, folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let open = || {
            fs::create_dir_all(folder)?;
            // The journal stays SQLite's default, since a write-ahead log does not work on a shared file system.
            let db = Connection::open(&path)?;
            db.busy_timeout(PATIENCE)?;
            db.set_prepared_statement_cache_capacity(64);
            let book = Self {
                folder: std::path::absolute(folder)?,
                course,
                db,
                parsed: RefCell::default(),
            };
            if book.format()? == 0 {
                book.exclusively(|| book.create())?;
            }
            let format = book.format()?;
            ensure!(
                format == FORMAT,
                "its format is {format}, and this copy of the course reads only {FORMAT}"
            );
            Ok(book)
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    /// For tables of the caller's own. What it writes to them during a change is kept with that change, or not at all.
    pub fn connection(&self) -> &Connection {
        &self.db
    }

    /// Whether staff chose one seed for all work without a deadline.
    pub fn has_one_seed(&self) -> Result<bool> {
        self.value("SELECT seed IS NOT NULL FROM book", ())
    }

    fn format(&self) -> Result<u32> {
        self.value("PRAGMA user_version", ())
    }

    fn create(&self) -> Result<()> {
        // Another process may have been quicker.
        if self.format()? == 0 {
            self.db.execute_batch(include_str!("schema.sql"))?;
            let secret = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
            self.execute("INSERT INTO book (secret) VALUES (?)", [secret])?;
            self.db.pragma_update(None, "user_version", FORMAT)?;
        }
        Ok(())
    }

    /// While `work` runs, nobody else writes. What it writes is kept whole, or not at all.
    pub(crate) fn exclusively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    /// All that `read` sees is of one moment.
    pub fn at_once<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _snapshot =
            self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        read()
    }

    /// Returns the number of rows that changed.
    pub fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(values)?)
    }

    /// What `read` makes of each row.
    pub fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(values, read)?.collect()
    }

    /// The first column of each row.
    pub fn column<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<Vec<T>> {
        self.rows(sql, values, |row| Ok(row.get(0)?))
    }

    /// The first column of the one row.
    pub fn value<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<T> {
        Ok(self.db.prepare_cached(sql)?.query_one(values, |row| row.get(0))?)
    }

    /// In the order of their deadlines, which is that in which slip days are spent.
    pub fn assignments(&self) -> Result<Vec<Assignment<'c>>> {
        let mut parsed = self.parsed.borrow_mut();
        let mut all = self.rows(
            "SELECT name, rubric, meanings FROM assignments WHERE NOT is_withdrawn ORDER BY rowid",
            (),
            |row| {
                let name: String = row.get(0)?;
                Ok(match parsed.entry((row.get(1)?, row.get(2)?)) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(new) => {
                        let assignment =
                            Assignment::parse_with(self.course, new.key().0.as_bytes(), |_| {
                                json(row, 2)
                            })
                            .with_context(|| format!("cannot read the rubric of {name}"))?;
                        new.insert(assignment).clone()
                    }
                })
            },
        )?;
        all.sort_by_key(|one| one.policy.due);
        Ok(all)
    }

    /// What the names in an assignment's rubric must go on meaning. Nothing is fixed until it has work.
    pub fn meanings(&self, assignment: &str) -> Result<Meanings> {
        let sql = "SELECT meanings FROM assignments
                   WHERE name = ?1 AND EXISTS (SELECT * FROM submissions WHERE assignment = ?1)";
        Ok(self.rows(sql, [assignment], |row| json(row, 0))?.pop().unwrap_or_default())
    }

    pub fn has_submissions(&self, assignment: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT * FROM submissions WHERE assignment = ?)", [assignment])
    }

    pub fn roster(&self) -> Result<Option<Roster>> {
        let members =
            self.rows("SELECT member FROM students ORDER BY rowid", (), |row| json(row, 0))?;
        Ok((!members.is_empty()).then_some(Roster(members)))
    }
}

/// A column that holds JSON.
pub(crate) fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?)
}
