//! A mark in words, for staff: from the files to the total.

use std::fmt::Write;

use anyhow::Result;
use lab_schema::terminal::printable;

use crate::assignment::{Assignment, Counts};
use crate::book::Gradebook;
use crate::feedback;
use crate::mark::{Handed, Mark};
use crate::term::Student;
use crate::text::points;
use crate::time;

impl Handed {
    /// As in `7: download/s1, at 2027-01-31 10:00:00 CET: it counts`.
    pub fn describe(&self, assignment: &Assignment<'_>) -> String {
        let time = self
            .time
            .map_or("no known time".to_owned(), |time| time::show(time, &assignment.policy.zone));
        let doubt = self.doubt.as_ref().map(|doubt| format!("; {doubt}")).unwrap_or_default();
        format!("{}: {}, at {time}: {}{doubt}", self.id, self.source, self.standing)
            .replace(char::is_control, "?")
    }
}

impl Gradebook<'_> {
    pub fn explain(
        &self,
        assignment: &Assignment<'_>,
        student: &Student,
        mark: &Mark,
    ) -> Result<String> {
        let Assignment { name, rubric, policy, .. } = assignment;
        let (mut text, work) = (String::new(), self.counted_work(mark)?);
        let due = policy.due.map(|due| format!(", due {}", time::show(due, &policy.zone)));
        writeln!(text, "{name}{}", due.unwrap_or_default())?;

        if !mark.submissions.is_empty() {
            let which = if policy.counts == Counts::Best { "best" } else { "last" };
            writeln!(text, "  Submissions, of which the {which} counts:")?;
        }
        for handed in &mark.submissions {
            writeln!(text, "    {}", handed.describe(assignment))?;
        }
        for (file, code) in &work.submission.sources {
            writeln!(text, "  It has {file}, of {} lines.", code.lines().count())?;
        }
        for note in &work.submission.notes {
            writeln!(text, "  Note: {}", note.replace('\n', " "))?;
        }
        for ((exercise, worth), own) in rubric.items.iter().zip(&mark.exercises) {
            let headings = feedback::sections(exercise, worth, &work.marks)
                .into_iter()
                .map(|(heading, _)| heading);
            let headings =
                headings.reduce(|first, second| format!("{first} (counted in place of {second})"));
            let [earned, most] = [own.points, worth.most()].map(points);
            writeln!(text, "  {earned:>6} of {most:<4} {}", headings.unwrap_or(exercise.id()))?;
        }
        if !mark.exercises.is_empty() {
            let how =
                if rubric.counts_best_level() { "the best level of each lab" } else { "the sum" };
            writeln!(text, "  {:>6} of {:<4} {how}", points(mark.earned), points(rubric.most()))?;
        }
        for line in
            [feedback::provenance(assignment, &work), feedback::steps(assignment, mark)].concat()
        {
            writeln!(text, "  {line}")?;
        }
        match mark.total {
            Some(total) => {
                write!(text, "  Total: {} of {}", points(total), points(assignment.most()))?
            }
            None => write!(text, "  Total: {}", mark.status)?,
        }
        if mark.pending > 0.0 {
            write!(text, ", and up to {} pending", points(mark.pending))?;
        }

        let mut history = self.history(Some(&student.id))?;
        history.retain(|entry| entry.assignment.as_ref().is_none_or(|other| other == name));
        write!(text, "\n  History:")?;
        for entry in history {
            write!(text, "\n    {}", entry.describe(&policy.zone))?;
        }
        Ok(printable(&text))
    }
}
