//! `marks`: all that staff do with a gradebook, but for marking.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use course_copy::{Course, release};
use course_gradebook::time::{self, END_OF_DAY};
use course_gradebook::{Adjustment, Assignment, Change, Gradebook, Intake, Subject, SubmissionId};
use course_grader::Roster;
use lab_schema::terminal::{print, printable};

use crate::folder::{Folder, publish};
use crate::{outgoing, words};

#[derive(Args)]
#[command(infer_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    folder: Folder,
    /// The assignment's name, if the term has several
    #[arg(long, short, global = true, value_name = "NAME")]
    assignment: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Add an assignment or change its rubric, and mark nothing
    Assignment {
        rubric: PathBuf,
        /// The class, as a CSV file with a column `id`
        #[arg(long, value_name = "FILE")]
        roster: Option<PathBuf>,
    },
    /// Explain a student's marks, from the files to the total
    Explain { student: String },
    /// List the submissions, each with its number
    Submissions,
    /// List all that staff did, and each change of a mark
    History {
        /// Only what concerns this student
        student: Option<String>,
    },
    #[command(flatten)]
    Rule(Ruling),
    #[command(flatten)]
    Outgoing(outgoing::Command),
}

#[derive(Subcommand)]
enum Ruling {
    /// Give a student a later deadline
    Extend {
        student: String,
        /// A time, or a number of days
        #[arg(required_unless_present = "remove")]
        until: Option<String>,
        /// Take the extension back
        #[arg(long, conflicts_with = "until")]
        remove: bool,
        #[command(flatten)]
        reason: Reason,
    },
    /// Grant all the extensions in a CSV file with the columns `id`, and `until` or `days`
    Extensions {
        list: PathBuf,
        /// For the rows that have no `reason`
        #[arg(long, default_value = "")]
        reason: String,
    },
    /// Set how many late days in the term cost nothing
    SlipDays {
        days: u32,
        /// Only for this student
        #[arg(long, value_name = "ID")]
        student: Option<String>,
        #[command(flatten)]
        reason: Reason,
    },
    /// Set a student's total, or the points of one exercise
    Override {
        #[command(flatten)]
        points: ByHand,
        /// Only this exercise's points, of which lateness still costs its share
        #[arg(long, value_name = "NAME")]
        exercise: Option<String>,
        #[command(flatten)]
        reason: Reason,
    },
    /// Add points and a comment for what a person judges
    Add {
        #[command(flatten)]
        points: ByHand,
        /// What was judged, such as "the report". Points for the same thing replace these
        #[arg(long = "for", value_name = "WHAT")]
        subject: String,
    },
    /// Give a submission to a student, or to each of a group
    Assign {
        /// Its number, as `submissions` lists it
        submission: SubmissionId,
        #[arg(required = true)]
        students: Vec<String>,
        #[command(flatten)]
        reason: Reason,
    },
    /// Let a submission count for nobody, until it is assigned again
    Drop {
        /// Its number, as `submissions` lists it
        submission: SubmissionId,
        #[command(flatten)]
        reason: Reason,
    },
    /// Take an assignment out of the term, until its rubric is named again
    Withdraw {
        name: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Say when a submission was handed in
    Date {
        /// Its number, as `submissions` lists it
        submission: SubmissionId,
        time: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Give times to work that has none, from Moodle's grading worksheet or a CSV file with the columns `id` and `time`
    Dates { list: PathBuf },
}

#[derive(Args)]
struct Reason {
    /// For the history. Students do not see it
    #[arg(long = "reason", value_name = "TEXT")]
    why: String,
}

#[derive(Args)]
struct ByHand {
    student: String,
    #[arg(required_unless_present = "remove", allow_negative_numbers = true)]
    points: Option<f64>,
    /// For the student's feedback
    #[arg(long, value_name = "TEXT", default_value = "")]
    comment: String,
    /// Take such points back
    #[arg(long, conflicts_with_all = ["points", "comment"])]
    remove: bool,
}

pub fn run(course: &Course, Options { command, folder, assignment }: &Options) -> Result<()> {
    let (named, open) = (assignment.as_deref(), || Gradebook::open(course, &folder.out));
    match command {
        Command::Assignment { rubric, roster } => {
            let assignment = folder.assignment(course, rubric)?;
            roster.iter().try_for_each(|path| release::require_private(course, path))?;
            let roster = roster.as_deref().map(Roster::read).transpose()?;
            let book = folder.open_or_create(course)?;
            let intake = Intake { roster: roster.as_ref(), ..Intake::default() };
            let taken =
                book.change(&folder.who(), |change| change.take_in(&assignment, &intake))?;
            taken.migrated.iter().for_each(|migrated| print(&words::migrated(migrated)));
            publish(&book, None)?;
            print(&words::assignment(&assignment));
        }
        Command::Explain { student } => explain(&open()?, student, named)?,
        Command::Submissions => submissions(&open()?, named)?,
        Command::History { student } => history(&open()?, student.as_deref(), named)?,
        Command::Outgoing(command) => outgoing::run(course, &open()?, command, named)?,
        Command::Rule(ruling) => {
            let (book, who) = (open()?, folder.who());
            let before = book.latest_entry()?;
            let changed = book.change(&who, |change| rule(course, &book, change, ruling, named))?;
            let rulings = book.rulings_after(before, &who)?;
            rulings.iter().for_each(|ruling| print(&format!("Recorded: {ruling}")));
            let term = publish(&book, changed.as_deref())?;
            words::unmarked(&term).iter().for_each(|line| print(line));
            if rulings.is_empty() {
                print("There was nothing to record.");
            }
        }
    }
    Ok(())
}

/// Returns the assignment that it concerns, if there is only one.
fn rule(
    course: &Course,
    book: &Gradebook<'_>,
    change: &Change<'_, '_>,
    ruling: &Ruling,
    named: Option<&str>,
) -> Result<Option<String>> {
    let adjust = |ByHand { student, points, comment, .. }: &ByHand, subject, why| {
        let (assignment, student) = (book.assignment(named)?, book.id_of(student)?);
        match *points {
            Some(points) => {
                let adjustment = Adjustment { subject, points, comment: comment.clone() };
                change.adjust(&assignment, &student, &adjustment, why)?;
            }
            None => change.unadjust(&assignment, &student, &subject, why)?,
        }
        Ok(Some(assignment.name))
    };
    match ruling {
        Ruling::Extend { student, until, reason, .. } => {
            let assignment = book.assignment(named)?;
            let until = until.as_deref().map(|text| assignment.extended(text)).transpose()?;
            change.extend(&assignment, &book.id_of(student)?, until, &reason.why)?;
            Ok(Some(assignment.name))
        }
        Ruling::Extensions { list, reason } => {
            let granted = fs::read(list)
                .map_err(Into::into)
                .and_then(|bytes| change.extend_all(&bytes, named, reason));
            granted.with_context(|| {
                format!("cannot use {}, so none of it is granted", list.display())
            })?;
            Ok(None)
        }
        Ruling::SlipDays { days, student, reason } => {
            let student = student.as_deref().map(|id| book.id_of(id)).transpose()?;
            change.set_slip_days(student.as_deref(), *days, &reason.why).map(|()| None)
        }
        Ruling::Override { points, exercise, reason } => {
            // The course may have lost it.
            let own = book.assignment(named)?.rubric.exercises();
            let find = |name| match own.iter().find(|one| one.id() == name) {
                Some(&one) => Ok(one),
                None => course.exercise(name),
            };
            let exercise = exercise.as_deref().map(find).transpose()?;
            adjust(
                points,
                exercise.map_or(Subject::Total, |one| Subject::Exercise(one.id())),
                &reason.why,
            )
        }
        Ruling::Add { points, subject } => {
            adjust(points, Subject::Extra(subject.clone()), "judged by hand")
        }
        Ruling::Assign { submission, students, reason } => {
            let students = students.iter().map(|id| book.id_of(id)).collect::<Result<Vec<_>>>()?;
            change.assign(*submission, &students, &reason.why)?;
            book.assignment_of(*submission).map(Some)
        }
        Ruling::Drop { submission, reason } => {
            change.assign(*submission, &[], &reason.why)?;
            book.assignment_of(*submission).map(Some)
        }
        Ruling::Withdraw { name, reason } => {
            change.withdraw(&book.assignment(Some(name))?, &reason.why).map(|()| None)
        }
        Ruling::Date { submission, time, reason } => {
            let assignment = book.assignment(Some(&book.assignment_of(*submission)?))?;
            change.date(
                *submission,
                time::parse(time, &assignment.policy.zone, END_OF_DAY)?,
                &reason.why,
            )?;
            Ok(Some(assignment.name))
        }
        Ruling::Dates { list } => {
            let (assignment, why) =
                (book.assignment(named)?, format!("{} says so", list.display()));
            let unused = fs::read(list)
                .map_err(Into::into)
                .and_then(|bytes| change.date_all(&bytes, &assignment, &why))
                .with_context(|| format!("cannot use {}, so no time is set", list.display()))?;
            unused.iter().for_each(|line| print(&printable(line)));
            Ok(Some(assignment.name))
        }
    }
}

/// The named assignment, or else all, each with its position.
fn chosen<'a, 'c>(
    book: &Gradebook<'c>,
    all: &'a [Assignment<'c>],
    named: Option<&str>,
) -> Result<Vec<(usize, &'a Assignment<'c>)>> {
    named.map(|name| book.assignment(Some(name))).transpose()?;
    Ok(all
        .iter()
        .enumerate()
        .filter(|(_, one)| named.is_none_or(|name| name == one.name))
        .collect())
}

fn explain(book: &Gradebook<'_>, student: &str, named: Option<&str>) -> Result<()> {
    let assignments = book.assignments()?;
    let student = book.student(&assignments, &book.id_of(student)?)?;
    let chosen = chosen(book, &assignments, named)?;
    print(&printable(format!("{} {}", student.id, student.name()).trim_end()));
    for (position, assignment) in chosen {
        print(&format!("\n{}", book.explain(assignment, &student, &student.marks[position])?));
    }
    print(&format!("\nSlip days left: {}", student.slip_days_left));
    Ok(())
}

fn submissions(book: &Gradebook<'_>, named: Option<&str>) -> Result<()> {
    let term = book.term()?;
    for (position, assignment) in chosen(book, &term.assignments, named)? {
        print(&assignment.name);
        for student in &term.students {
            let stranger = if term.is_stranger(student) { " (not on the roster)" } else { "" };
            for handed in &student.marks[position].submissions {
                let id = student.id.escape_debug();
                print(&format!("  {id}{stranger}, submission {}", handed.describe(assignment)));
            }
        }
        for (id, source) in book.dropped(&assignment.name)? {
            print(&format!("  nobody, submission {id}: {}: it was dropped", source.escape_debug()));
        }
    }
    Ok(())
}

fn history(book: &Gradebook<'_>, student: Option<&str>, named: Option<&str>) -> Result<()> {
    let assignments = book.assignments()?;
    let chosen = chosen(book, &assignments, named)?;
    let Some((_, latest)) = chosen.last() else { return Ok(()) };
    let student = student.map(|id| book.id_of(id)).transpose()?;
    for entry in book.history(student.as_deref())? {
        if named.is_none() || entry.assignment.as_deref().is_none_or(|name| name == latest.name) {
            print(&entry.describe(&latest.policy.zone));
        }
    }
    Ok(())
}
