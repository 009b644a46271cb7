//! What the staff are told.

use anyhow::Result;
use course_gradebook::text::points;
use course_gradebook::{
    Assignment, GRADEBOOK, Gradebook, Mark, Migrated, Status, Student, Term, time,
};
use course_grader::Event;
use lab_schema::terminal::{self, printable};

pub fn show(event: Event<'_>) {
    match event {
        Event::Waiting => eprintln!("Waiting for another `cargo lab grade` in this course"),
        Event::BuildingJudge { lab } => eprintln!(
            "Building {lab} without its solutions; the first time, this takes some minutes"
        ),
        Event::BuildingReference { lab } => eprintln!("Building the solutions of {lab}"),
        Event::Marking { id, number, out_of } => {
            eprintln!("[{number}/{out_of}] {}", id.escape_debug())
        }
        Event::NotMarked { error, .. } => anstream::eprintln!(
            "{}",
            terminal::error(&anyhow::anyhow!(printable(&format!("{error:#}"))))
        ),
    }
}

pub fn migrated(Migrated { submissions, marked, original }: &Migrated) -> String {
    format!(
        "This folder now has a database, with its {submissions} submissions and the verdicts of {marked}. Its files as they were are in {}.",
        original.display()
    )
}

/// How its rubric was understood.
pub fn assignment(assignment: &Assignment<'_>) -> String {
    let Assignment { name, policy, .. } = assignment;
    let mut lines =
        vec![format!("The assignment {name} has {} points.", points(assignment.most()))];
    for (event, time) in
        [("opens", policy.opens), ("is due", policy.due), ("closes", policy.closes)]
    {
        lines.extend(time.map(|time| format!("It {event} at {}.", time::show(time, &policy.zone))));
    }
    lines.join("\n")
}

/// A decision by hand may let a submission count that has not been judged, or add points to no work.
pub fn unmarked(term: &Term<'_>) -> Vec<String> {
    let line = |(position, assignment): (usize, &Assignment<'_>)| {
        let waiting = term
            .students
            .iter()
            .filter(|one| one.marks[position].status == Status::NotMarked)
            .count();
        (waiting > 0).then(|| {
            format!("In {}, {waiting} must be marked by `cargo lab grade`.", assignment.name)
        })
    };
    let mut lines: Vec<_> = term.assignments.iter().enumerate().filter_map(line).collect();
    for student in &term.students {
        for (assignment, mark) in term.assignments.iter().zip(&student.marks) {
            if mark.status == Status::NoSubmission && !mark.adjustments.is_empty() {
                lines.push(printable(&format!(
                    "In {}, the points added for {} count only with a submission or an override.",
                    assignment.name, student.id
                )));
            }
        }
    }
    lines
}

/// How the class stands in one assignment, and whom the instructor should look at.
pub fn summary(
    book: &Gradebook<'_>,
    term: &Term<'_>,
    assignment: &Assignment<'_>,
) -> Result<String> {
    let position = term.position(Some(&assignment.name))?;
    let rows = || term.students.iter().map(|student| (student, &student.marks[position]));
    let count = |test: &dyn Fn(&Mark) -> bool| rows().filter(|(_, mark)| test(mark)).count();
    let mut lines = vec![format!(
        "Marked: {}. The gradebook is {}, and the feedback lies beside it.",
        count(&|mark| mark.total.is_some()),
        book.folder_of(assignment).join(GRADEBOOK).display()
    )];
    let has_pending = |mark: &Mark, is_for_staff: bool| {
        let mut open = mark.exercises.iter().filter(|one| one.pending > 0.0);
        mark.status == Status::Pending && open.any(|one| one.verdict.is_for_staff() == is_for_staff)
    };
    let pending = count(&|mark| has_pending(mark, false));
    if pending > 0 {
        lines.push(format!(
            "Points are pending for {pending}. The same command decides them: on a GPU, or after `cargo lab setup --cuda` where the feedback says `needs a compiler`."
        ));
    }
    let undated = count(&|mark| {
        !mark.lacks_a_time && mark.counted_submission().is_some_and(|one| one.time.is_none())
    });
    if undated > 0 && assignment.policy.due.is_some() {
        lines.push(format!(
            "For {undated} of the students, the download does not say when the work came, so it counts as on time. `cargo lab marks dates` reads times from a list."
        ));
    }

    let (mut repeated, mut strangers, mut doubts, mut noted) = (vec![], vec![], vec![], vec![]);
    let mut claimed = Vec::new();
    for (student, mark) in rows() {
        if let Some(counted) = mark.counted_submission() {
            let source = format!("{}, submission {}", counted.source, counted.id);
            repeated.extend(
                mark.other_work().next().map(|_| format!("{} ({source} counts)", student.id)),
            );
            let details = book.details(counted.id)?;
            noted.extend(details.notes.first().map(|_| student.id.clone()));
            claimed.extend(
                (counted.is_claimed && term.has_roster)
                    .then(|| format!("{} ({source})", student.id)),
            );
        }
        for one in &mark.submissions {
            let source = format!("{} (submission {})", one.source, one.id);
            doubts.extend(one.doubt.as_ref().map(|doubt| format!("Doubtful: {source}: {doubt}")));
            strangers.extend(term.is_stranger(student).then_some(source));
        }
    }
    let ids = |test: &dyn Fn(&Student, &Mark) -> bool| {
        rows()
            .filter(|(student, mark)| test(student, mark))
            .map(|(student, _)| student.id.clone())
            .collect()
    };
    let lists: [(&str, Vec<String>); 11] = [
        (
            "No submission",
            ids(&|student, mark| student.member.is_some() && mark.submissions.is_empty()),
        ),
        ("Late", ids(&|_, mark| mark.days_late > 0)),
        (
            "Only work from before it opened or after it closed",
            ids(&|_, mark| !mark.submissions.is_empty() && mark.counted.is_none()),
        ),
        (
            "Late, says the platform, so pending until `cargo lab marks date` or `dates` sets a time",
            ids(&|_, mark| mark.lacks_a_time),
        ),
        ("Matched only by the id given to `pack`", claimed),
        ("Several submissions", repeated),
        ("Not on the roster", strangers),
        (
            "Stopped at a limit",
            ids(&|_, mark| mark.counted_submission().is_some_and(|one| one.was_stopped())),
        ),
        (
            "Unconfirmed or could not be run, so pending until you override the exercise, or `--only` decides it",
            ids(&|_, mark| has_pending(mark, true)),
        ),
        ("With a note in the gradebook", noted),
        ("Not marked yet", ids(&|_, mark| mark.status == Status::NotMarked)),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    lines.extend(lists.map(|(title, list)| format!("{title}: {}", list.join(", "))).chain(doubts));
    Ok(Vec::from_iter(lines.iter().map(|line| line.replace(char::is_control, "?"))).join("\n"))
}
