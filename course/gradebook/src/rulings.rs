//! What staff decide by hand. Each decision has a reason, and marking never undoes it.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::assignment::Assignment;
use crate::book::SubmissionId;
use crate::change::Change;
use crate::mark::{Adjustment, Subject};
use crate::submissions::Owners;
use crate::text::{points, rounded};
use crate::time;

impl Change<'_, '_> {
    /// Enters a decision on these students, and the marks that it moves.
    fn rule(
        &self,
        students: &[impl AsRef<str>],
        assignment: Option<&str>,
        what: &str,
        why: &str,
    ) -> Result<()> {
        for student in students {
            self.log(Some(student.as_ref()), assignment, what, why)?;
        }
        self.settle(students, why)
    }

    /// Gives a student a later deadline of their own, or with `None` that of the class again.
    pub fn extend(
        &self,
        assignment: &Assignment<'_>,
        student: &str,
        until: Option<Timestamp>,
        why: &str,
    ) -> Result<()> {
        let Assignment { name, policy, .. } = assignment;
        let due = policy.due.with_context(|| format!("{name} has no deadline"))?;
        let what = match until {
            Some(until) => {
                let [own, usual] = [until, due].map(|time| time::show(time, &policy.zone));
                ensure!(until > due, "{own} is not after the deadline of {name}, which is {usual}");
                let values = (student, name, until.as_second());
                self.book.execute("INSERT OR REPLACE INTO extensions VALUES (?, ?, ?)", values)?;
                format!("an extension until {own}")
            }
            None => {
                let sql = "DELETE FROM extensions WHERE student = ? AND assignment = ?";
                ensure!(
                    self.book.execute(sql, (student, name))? > 0,
                    "{student} has no extension for {name}"
                );
                "no extension any more".to_owned()
            }
        };
        self.rule(&[student], Some(name), &what, why)
    }

    /// Sets the slip days for the whole term: of one student, or of all who have no number of their own.
    pub fn set_slip_days(&self, student: Option<&str>, days: u32, why: &str) -> Result<()> {
        let what = format!("slip days for the term: {days}");
        match student {
            Some(student) => {
                self.book
                    .execute("INSERT OR REPLACE INTO slip_days VALUES (?, ?)", (student, days))?;
                self.rule(&[student], None, &what, why)
            }
            None => {
                self.book.execute("UPDATE book SET slip_days = ?", [days])?;
                self.log(None, None, &what, why)?;
                self.settle_all(why)
            }
        }
    }

    /// Overrides or adds points. It replaces an adjustment with the same subject.
    pub fn adjust(
        &self,
        assignment: &Assignment<'_>,
        student: &str,
        adjustment: &Adjustment,
        why: &str,
    ) -> Result<()> {
        let Adjustment { subject, points: given, comment } = adjustment;
        let (least, most) = match subject {
            Subject::Total => (0.0, assignment.most()),
            Subject::Extra(_) => (-assignment.most(), assignment.most()),
            Subject::Exercise(id) => {
                let item =
                    assignment.rubric.items.iter().find(|(exercise, _)| exercise.id() == *id);
                (0.0, item.with_context(|| format!("{id} is not in {}", assignment.name))?.1.most())
            }
        };
        ensure!(
            (least..=most).contains(given),
            "the points must be from {} to {}",
            points(least),
            points(most)
        );
        self.book.execute(
            "INSERT OR REPLACE INTO adjustments VALUES (?, ?, ?, ?, ?)",
            (student, &assignment.name, serde_json::to_string(subject)?, rounded(*given), comment),
        )?;
        self.rule(
            &[student],
            Some(&assignment.name),
            &format!("{} for {subject}", points(*given)),
            why,
        )
    }

    /// Takes back an adjustment.
    pub fn unadjust(
        &self,
        assignment: &Assignment<'_>,
        student: &str,
        subject: &Subject,
        why: &str,
    ) -> Result<()> {
        let sql = "DELETE FROM adjustments WHERE student = ? AND assignment = ? AND subject = ?";
        let removed =
            self.book.execute(sql, (student, &assignment.name, serde_json::to_string(subject)?))?;
        ensure!(
            removed > 0,
            "there is nothing to remove: staff gave {student} no points for {subject}"
        );
        self.rule(
            &[student],
            Some(&assignment.name),
            &format!("no points by hand for {subject}"),
            why,
        )
    }

    /// Makes a submission these students', whatever any roster says. If there are none, it counts for nobody.
    pub fn assign(&self, id: SubmissionId, students: &[String], why: &str) -> Result<()> {
        let assignment = self.book.assignment_of(id)?;
        self.book.execute("UPDATE submissions SET is_pinned = true WHERE id = ?", [id])?;
        let mut affected =
            self.give(id, &Owners { ids: students.to_vec(), ..Owners::default() })?;
        affected.retain(|former| !students.contains(former));
        affected.extend_from_slice(students);
        let whom = if students.is_empty() { "nobody".to_owned() } else { students.join(", ") };
        self.rule(&affected, Some(&assignment), &format!("submission {id} goes to {whom}"), why)
    }

    /// Takes an assignment out of the term. Nothing of it is lost, and taking its rubric in again brings it back.
    pub fn withdraw(&self, assignment: &Assignment<'_>, why: &str) -> Result<()> {
        self.book.execute(
            "UPDATE assignments SET is_withdrawn = true WHERE name = ?",
            [&assignment.name],
        )?;
        self.log(None, Some(&assignment.name), "it is withdrawn", why)?;
        self.settle_all(why)
    }

    /// Says when a submission was handed in, whatever the platform does.
    pub fn date(&self, id: SubmissionId, time: Timestamp, why: &str) -> Result<()> {
        let assignment = self.book.assignment(Some(&self.book.assignment_of(id)?))?;
        let sql = "UPDATE submissions SET time = ?1 WHERE id = ?2 AND time IS NOT ?1";
        if self.book.execute(sql, (time.to_string(), id))? == 0 {
            return Ok(());
        }
        let what = format!(
            "submission {id} was handed in at {}",
            time::show(time, &assignment.policy.zone)
        );
        self.rule(&self.book.owners(id)?, Some(&assignment.name), &what, why)
    }
}
