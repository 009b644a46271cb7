//! Every change is one transaction, and leaves its trace in the history.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::Params;

use crate::book::Gradebook;
use crate::mark::Status;
use crate::text::points;
use crate::time;

/// The way to write to a gradebook.
pub struct Change<'b, 'c> {
    pub(crate) book: &'b Gradebook<'c>,
    who: &'b str,
    /// In seconds since 1970.
    pub(crate) at: i64,
}

/// Something that staff did, or a change of a mark.
#[derive(Clone, Debug)]
pub struct Entry {
    pub at: Timestamp,
    pub who: String,
    pub why: String,
    pub student: Option<String>,
    pub assignment: Option<String>,
    pub what: String,
}

impl Entry {
    /// As in `2027-01-31 10:00:00 CET, ann: s1, week2: 5 -> 8 (the rubric changed)`.
    pub fn describe(&self, zone: &TimeZone) -> String {
        format!("{}, {}: {self}", time::show(self.at, zone), self.who.escape_debug())
    }
}

/// As in `s1, week2: 5 -> 8 (the rubric changed)`.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let student = self.student.as_deref().unwrap_or("the class");
        let assignment = self.assignment.as_deref().unwrap_or("the term");
        let line = format!("{student}, {assignment}: {} ({})", self.what, self.why);
        f.write_str(&line.replace(char::is_control, "?"))
    }
}

impl<'c> Gradebook<'c> {
    /// All that `edit` does is kept, in the name of `who`. If it fails, nothing is.
    pub fn change<T>(
        &self,
        who: &str,
        edit: impl FnOnce(&Change<'_, 'c>) -> Result<T>,
    ) -> Result<T> {
        let result = self
            .exclusively(|| edit(&Change { book: self, who, at: Timestamp::now().as_second() }));
        result.map_err(|error| match error.downcast_ref::<rusqlite::Error>() {
            Some(cause) => {
                anyhow!("cannot write {}: {cause}", self.folder.join(Self::FILE).display())
            }
            None => error,
        })
    }

    /// From the earliest on: all of it, or what concerns one student or the whole class.
    pub fn history(&self, student: Option<&str>) -> Result<Vec<Entry>> {
        match student {
            Some(id) => self.entries("student = ? OR student IS NULL", [id]),
            None => self.entries("true", ()),
        }
    }

    /// The number of the latest entry in the history.
    pub fn latest_entry(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(id), 0) FROM history", ())
    }

    /// What `who` has decided after that entry, without the changes of marks that followed from it.
    pub fn rulings_after(&self, entry: i64, who: &str) -> Result<Vec<Entry>> {
        self.entries("NOT changes_a_mark AND id > ? AND who = ?", (entry, who))
    }

    /// Gives `show` the changes of marks that it has not been given yet. So a run that is killed hides none.
    pub fn list_changes<T>(&self, show: impl FnOnce(&[Entry]) -> Result<T>) -> Result<T> {
        let last = self.latest_entry()?;
        let shown = show(
            &self
                .entries("changes_a_mark AND id > (SELECT listed FROM book) AND id <= ?", [last])?,
        )?;
        self.execute("UPDATE book SET listed = ?1 WHERE listed < ?1", [last])?;
        Ok(shown)
    }

    fn entries(&self, condition: &str, values: impl Params) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT at, who, why, student, assignment, what FROM history WHERE {condition} ORDER BY id"
        );
        self.rows(&sql, values, |row| {
            Ok(Entry {
                at: Timestamp::from_second(row.get(0)?)?,
                who: row.get(1)?,
                why: row.get(2)?,
                student: row.get(3)?,
                assignment: row.get(4)?,
                what: row.get(5)?,
            })
        })
    }
}

impl Change<'_, '_> {
    /// Enters something that was done.
    pub fn log(
        &self,
        student: Option<&str>,
        assignment: Option<&str>,
        what: &str,
        why: &str,
    ) -> Result<()> {
        ensure!(!why.trim().is_empty(), "a change by hand needs a reason");
        let sql = "INSERT INTO history (at, who, why, student, assignment, what) VALUES (?, ?, ?, ?, ?, ?)";
        self.book.execute(sql, (self.at, self.who, why, student, assignment, what)).map(drop)
    }

    /// Enters each mark of these students that is not what it was.
    pub(crate) fn settle(
        &self,
        students: impl IntoIterator<Item = impl AsRef<str>>,
        why: &str,
    ) -> Result<()> {
        let (book, mut students) = (self.book, students.into_iter().peekable());
        let assignments = if students.peek().is_some() { book.assignments()? } else { Vec::new() };
        for id in students {
            let id = id.as_ref();
            let known =
                book.rows("SELECT assignment, total FROM totals WHERE student = ?", [id], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })?;
            let known: BTreeMap<String, Option<f64>> = known.into_iter().collect();
            for (assignment, mark) in assignments.iter().zip(book.student(&assignments, id)?.marks)
            {
                let (name, before) =
                    (&assignment.name, known.get(&assignment.name).copied().flatten());
                // Work that waits to be judged has changed no mark yet.
                if mark.status == Status::NotMarked || mark.total == before {
                    continue;
                }
                book.execute(
                    "INSERT OR REPLACE INTO totals VALUES (?, ?, ?)",
                    (id, name, mark.total),
                )?;
                let [from, to] =
                    [before, mark.total].map(|total| total.map_or("no mark".to_owned(), points));
                book.execute(
                    "INSERT INTO history (at, who, why, student, assignment, what, changes_a_mark)
                     VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (self.at, self.who, why, id, name, format!("{from} -> {to}"), before.is_some()),
                )?;
            }
        }
        Ok(())
    }

    pub(crate) fn settle_all(&self, why: &str) -> Result<()> {
        let sql = "SELECT student FROM owners UNION SELECT student FROM adjustments UNION SELECT student FROM totals";
        self.settle(self.book.column::<String>(sql, ())?, why)
    }
}
