//! `grade --only`: one student, afresh.

use std::process::ExitCode;

use anyhow::{Context, Result};
use course_copy::Course;
use course_gradebook::{Assignment, Gradebook};
use course_grader::Marker;
use lab_schema::terminal::{print, printable};

/// A verdict that waits for staff is replaced. Any other stands; a difference is shown, and is exit status 1.
pub fn run(
    course: &Course,
    book: &Gradebook<'_>,
    who: &str,
    assignment: &Assignment<'_>,
    marker: &Marker<'_>,
    id: &str,
) -> Result<ExitCode> {
    let term = book.term()?;
    let position = term.position(Some(&assignment.name))?;
    let counted = term
        .students
        .iter()
        .find(|student| student.id == id)
        .and_then(|one| one.marks[position].counted);
    let counted = counted.with_context(|| format!("no submission has the id `{id}`"))?;
    if let Some(task) = book.change(who, |change| change.retry(assignment, counted, marker))? {
        let judged = task.run(course, marker)?;
        book.change(who, |change| change.record(&judged))?;
        for (exercise, now) in &judged.results.exercises {
            print(&format!("{exercise}: {}\n{}\n", now.verdict, printable(&now.report)));
        }
        print(&format!(
            "{id} had no final verdict on these from this version of the course on this sort of device, so the run is recorded."
        ));
        return Ok(ExitCode::SUCCESS);
    }

    let (work, mut is_same) = (book.work(counted)?, true);
    for (run, ids) in work.runs_for(&assignment.rubric) {
        let mut exercises = assignment.rubric.exercises();
        exercises.retain(|exercise| ids.contains(&exercise.id()));
        for (exercise, now) in
            marker.judge_only(&exercises, &work.submission.sources, run.seed)?.exercises
        {
            let before = work.marks.get(&exercise).map(|before| before.verdict);
            is_same &= before == Some(now.verdict);
            print(&format!(
                "{exercise}: {} now, {} before\n{}\n",
                now.verdict,
                before.map_or("nothing".to_owned(), |verdict| verdict.to_string()),
                printable(&now.report)
            ));
        }
    }
    print(if is_same {
        "The verdicts are the same."
    } else {
        "The verdicts differ. The recorded ones stand."
    });
    Ok(if is_same { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
