//! What a student is told: as text, and in Gradescope's format.

use anyhow::Result;
use course_copy::Exercise;
use course_grader::{Marked, Marks, Points, Verdict};
use lab_schema::stored::{self, Format};
use lab_schema::terminal::printable;
use serde_json::json;

use crate::assignment::Assignment;
use crate::book::{Gradebook, SubmissionId};
use crate::mark::{Adjustment, Mark, Standing, Subject, by_language};
use crate::term::Student;
use crate::text::{days, points};
use crate::time;
use crate::work::{Run, Work};

impl Gradebook<'_> {
    /// `None` until there is something to tell. It shows no seed on which other files are marked, unless staff
    /// chose one for an assignment without a deadline.
    pub fn feedback(
        &self,
        assignment: &Assignment<'_>,
        student: &Student,
        mark: &Mark,
    ) -> Result<Option<String>> {
        let work = mark.has_feedback().then(|| self.counted_work(mark)).transpose()?;
        Ok(work.map(|work| text(assignment, student, mark, &work)))
    }

    /// What all of a group may read: the verdicts on its files. It has no total, since lateness and what staff
    /// decide are each member's own.
    pub fn shared_feedback(&self, assignment: &Assignment<'_>, id: SubmissionId) -> Result<String> {
        let work = self.work(id)?;
        let mut parts = vec![
            "These are the points of your group's files. Each member's own mark may differ."
                .to_owned(),
        ];
        parts.extend(work.submission.notes.iter().map(|note| format!("Note: {note}")));
        let earned =
            assignment.rubric.items.iter().map(|(one, worth)| worth.score(one, &work.marks).earned);
        Ok(with_reports(parts, assignment, earned, &work))
    }

    /// It is empty where there is no submission.
    pub(crate) fn counted_work(&self, mark: &Mark) -> Result<Work> {
        mark.counted.map_or_else(|| Ok(Work::default()), |id| self.work(id))
    }
}

impl Mark {
    pub(crate) fn has_feedback(&self) -> bool {
        self.total.is_some() || !self.exercises.is_empty()
    }
}

/// Whatever stands between the exercises' points and the total, a sentence each.
pub(crate) fn steps(assignment: &Assignment<'_>, mark: &Mark) -> Vec<String> {
    let show = |time| time::show(time, &assignment.policy.zone);
    let mut lines = Vec::from_iter(
        mark.extension.map(|due| format!("The deadline was extended to {}.", show(due))),
    );
    for (handed, time) in mark.submissions.iter().filter_map(|one| Some((one, one.time?))) {
        let verdict = match handed.standing {
            Standing::TooEarly => {
                "came before the assignment opened, and does not count".to_owned()
            }
            Standing::TooLate => "came after the assignment closed, and does not count".to_owned(),
            Standing::Counts if mark.days_late > 0 => {
                let slipped = (mark.slip_days > 0)
                    .then(|| format!("{} and ", days(mark.slip_days, "slip day")));
                let cost = format!(
                    "{}{} of its {} points",
                    slipped.unwrap_or_default(),
                    points(mark.penalty),
                    points(mark.earned)
                );
                format!("is {} late, which costs {cost}", days(mark.days_late, "day"))
            }
            _ => continue,
        };
        lines.push(format!("The work of {} {verdict}.", show(time)));
    }
    if mark.lacks_a_time {
        lines.push("The platform calls the work late, and its time is not known yet.".to_owned());
    }
    for Adjustment { subject, points: given, comment } in &mark.adjustments {
        let line = match subject {
            Subject::Extra(_) => format!("Staff added {} for {subject}. {comment}", points(*given)),
            _ => format!("Staff set {subject} to {}. {comment}", points(*given)),
        };
        lines.push(line.trim_end().to_owned());
    }
    lines
}

fn overview(assignment: &Assignment<'_>, mark: &Mark, work: &Work) -> String {
    let mut lines =
        vec![format!("Total: {} of {}", points(mark.so_far), points(assignment.most()))];
    let has = |verdict| work.marks.values().any(|marked| marked.verdict == verdict);
    let causes = [
        (Verdict::NeedsResources, "this is marked again"),
        (Verdict::Unconfirmed, "staff have looked at this"),
        (Verdict::NeedsStaff, "staff have looked at this"),
        (Verdict::NeedsCompiler, "this is run with a CUDA compiler"),
    ];
    let until = causes
        .into_iter()
        .find(|(verdict, _)| has(*verdict))
        .map_or("this is run on a GPU", |(_, words)| words);
    let is_by_hand = mark.exercises.iter().all(|one| one.pending == 0.0);
    let until = if is_by_hand { "staff have judged the rest of your work" } else { until };
    let until = if mark.lacks_a_time { "staff have entered when this came" } else { until };
    if mark.pending > 0.0 {
        lines.push(format!(
            "Up to {} more points are pending, until {until}.",
            points(mark.pending)
        ));
    }
    if assignment.rubric.counts_best_level() {
        lines.push("In each lab, only your best level counts.".to_owned());
    }
    lines.extend(steps(assignment, mark));
    lines.extend(work.submission.notes.iter().map(|note| format!("Note: {note}")));
    lines.join("\n")
}

/// The heading and the report of each language in which an exercise was marked, the one that counts first.
pub(crate) fn sections<'a>(
    exercise: &Exercise,
    worth: &Points,
    marks: &'a Marks,
) -> Vec<(String, &'a Marked)> {
    let section = |(file, marked): (&String, &'a Marked)| {
        let language = if *file == exercise.id() { "" } else { " in C++" };
        let speed =
            marked.speed.map(|share| format!(", at {:.0}% of the solution's speed", 100.0 * share));
        (
            format!("{}{language}: {}{}", exercise.id(), marked.verdict, speed.unwrap_or_default()),
            marked,
        )
    };
    by_language(exercise, worth, marks).into_iter().map(section).collect()
}

/// The seeds, versions and devices of its verdicts, a sentence each.
pub(crate) fn provenance(assignment: &Assignment<'_>, work: &Work) -> Vec<String> {
    let runs = work.runs_for(&assignment.rubric);
    let sentence = |(Run { seed, version, device }, exercises): &(&Run, Vec<String>)| {
        let which =
            if runs.len() > 1 { format!(": {}", exercises.join(", ")) } else { String::new() };
        format!("Marked with seed {seed}, course {version}, on {device}{which}.")
    };
    runs.iter().map(sentence).collect()
}

pub(crate) fn text(
    assignment: &Assignment<'_>,
    student: &Student,
    mark: &Mark,
    work: &Work,
) -> String {
    let start = vec![format!("{}\n{}", student.id, overview(assignment, mark, work))];
    with_reports(start, assignment, mark.exercises.iter().map(|own| own.points), work)
}

/// These paragraphs, and after them each exercise's points and report.
fn with_reports(
    mut parts: Vec<String>,
    assignment: &Assignment<'_>,
    earned: impl Iterator<Item = f64>,
    work: &Work,
) -> String {
    for ((exercise, worth), own) in assignment.rubric.items.iter().zip(earned) {
        for (position, (heading, marked)) in
            sections(exercise, worth, &work.marks).iter().enumerate()
        {
            let earned = match position {
                0 => format!("{} of {}", points(own), points(worth.most())),
                _ => "not counted".to_owned(),
            };
            parts.push(format!("== {heading}, {earned}\n\n{}", marked.report.trim()));
        }
    }
    parts.push(provenance(assignment, work).join("\n"));
    printable(parts.join("\n\n").trim_end()) + "\n"
}

pub(crate) fn gradescope(assignment: &Assignment<'_>, mark: &Mark, work: &Work) -> Result<Vec<u8>> {
    let rubric = &assignment.rubric;
    let tests = rubric.items.iter().zip(&mark.exercises).filter_map(|((exercise, worth), own)| {
        let (heading, marked) = sections(exercise, worth, &work.marks).into_iter().next()?;
        // Points that nobody could earn here must not look lost.
        let has_gpu = work.runs.get(&exercise.id())?.device != warplab_findings::limits::NAME;
        let undecided = own.pending.max(if has_gpu { 0.0 } else { worth.speed });
        let has_passed = matches!(marked.verdict, Verdict::Passed | Verdict::Right);
        Some(json!({
            "name": heading,
            "score": own.points,
            "max_score": worth.most() - undecided,
            "status": if has_passed { "passed" } else { "failed" },
            "output": marked.report,
            "output_format": "text",
            "visibility": rubric.visibility,
        }))
    });
    let extra = work.runs_for(rubric).first().map(|(Run { seed, version, device }, _)| {
        json!({ "format": Format::default(), "seed": seed, "version": version, "device": device })
    });
    stored::to_json(&json!({
        "score": mark.so_far,
        "output": overview(assignment, mark, work),
        "output_format": "text",
        "visibility": rubric.visibility,
        "tests": tests.collect::<Vec<_>>(),
        "extra_data": extra.unwrap_or(json!({})),
    }))
}
