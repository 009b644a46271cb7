//! What staff do. Each is a call of the gradebook, as the commands of `cargo lab marks` are.

use anyhow::{Context, Error, Result, bail, ensure};
use axum::response::{IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use course_gradebook::time::{self, END_OF_DAY};
use course_gradebook::{Adjustment, Assignment, Change, Intake, Subject, SubmissionId};
use course_grader::Roster;
use course_grader::submissions::Platform;
use course_overview::export::{self, Request, Upload};
use maud::{Markup, html};

use super::call::{Call, address, download};
use super::layout::{self, address_of_student, field, form, listing, reason};
use crate::accounts::Account;
use crate::jobs::Wish;
use crate::material::{has_opened, leaks};
use crate::refusal::invalid;
use crate::store::Book;
use crate::{accounts, enrolment, intake, retraction};

const PLATFORMS: [(&str, Platform); 4] = [
    ("Canvas", Platform::Canvas),
    ("Moodle", Platform::Moodle),
    ("Brightspace", Platform::Brightspace),
    ("Blackboard", Platform::Blackboard),
];

/// The page with all that concerns the whole class.
pub fn page(call: &Call) -> Result<Response> {
    let (assignments, staff) =
        call.read(|book| Ok((book.assignments()?, accounts::staff(book)?)))?;
    let file = |label: &str| html! { label { (label) input type="file" name="file" required; } };
    let content = html! {
        h1 { "Term" }
        @for warning in leaks(call.class.material.course, &assignments) { p.notice { (warning) } }
        p { a href="/staff/table" { "Download all totals" } " as a CSV file." }
        @for assignment in &assignments {
            (of_assignment(call, assignment, &file))
            @let dropped = call.read(|book| book.dropped(&assignment.name))?;
            @if !dropped.is_empty() {
                p { "These submissions count for nobody:" @for (id, _) in dropped { " " a href={ "/submissions/" (id) } { (id) } } }
            }
        }
        h2 { "Add an assignment, or change one" }
        (form(call, "/staff/assignment", &[], "Take it in", file("Its rubric")))
        h2 { "Roster" }
        p { "The file replaces the whole roster. Newcomers get pincodes. Who is left out can no longer sign in, and keeps their work." }
        (form(call, "/staff/roster", &[], "Replace the roster", file("A CSV file with a column id")))
        h2 { "Slip days" }
        (form(call, "/staff/slip-days", &[], "Set for the class", html! { (field("Days for the whole term", "days", true)) (reason()) }))
        h2 { "Staff" }
        @for Account { name, .. } in &staff {
            (form(call, "/staff/revoke", &[("staff", name), ("what", "pincode")], "Revoke", html! { bdi { (name) } }))
        }
        (form(call, "/staff/pincode", &[], "Issue a pincode", field("A name, new or known", "staff", true)))
    };
    Ok(layout::page(call.account.as_ref(), "Term", content))
}

fn of_assignment(
    call: &Call,
    assignment: &Assignment<'_>,
    file: &dyn Fn(&str) -> Markup,
) -> Markup {
    let Assignment { name, policy, text, .. } = assignment;
    let this = [("assignment", &**name)];
    html! {
        h2 { (name) }
        p {
            "It has " (assignment.most()) " points. "
            @for (event, at) in [("opens", policy.opens), ("is due", policy.due), ("closes", policy.closes)] {
                @if let Some(at) = at { "It " (event) " at " (time::show(at, &policy.zone)) ". " }
            }
        }
        nav.shortcuts aria-label=(name) {
            a href=(address("/staff/class", &this)) { "How the class did" }
            a href=(address("/staff/table", &this)) { "Download its marks" }
        }
        details {
            summary { "Edit its rubric" }
            (form(call, "/staff/assignment", &[], "Save", html! { label.whole { "Rubric" textarea name="file" rows="16" spellcheck="false" { (text) } } }))
        }
        details {
            summary { "Export for a learning platform" }
            (form(call, "/staff/export", &this, "Export the marks", html! {
                label { "Platform" select name="platform" { @for (name, _) in PLATFORMS { option { (name) } } } }
                label { "Its own export, to fill in" input type="file" name="file"; }
                (field("The title there, if it differs", "column", false))
                label.tick { input type="checkbox" name="with-pending"; "Also marks with pending points" }
                label.tick { input type="checkbox" name="zero-missing"; "0 without a submission" }
            }))
            (form(call, "/staff/feedback", &this, "Export feedback on work that came from a platform", html! {}))
        }
        details {
            summary { "Extensions, times and withdrawal" }
            (form(call, "/staff/extensions", &this, "Grant extensions", html! { (file("A CSV file with id, and until or days")) (field("Reason, for rows without one", "reason", false)) }))
            (form(call, "/staff/dates", &this, "Date work that has no time", file("A CSV file with id and time")))
            (form(call, "/staff/withdraw", &this, "Withdraw the assignment", reason()))
        }
    }
}

/// The gradebook's errors say what is wrong with what staff gave it.
fn as_refusal(why: Error) -> Error {
    invalid(format!("Nothing was changed: {why:#}"))
}

/// One change, in the name of who asks. Work that counts only now is then queued.
fn rule<T>(call: &Call, edit: impl FnOnce(&Book, &Change<'_, 'static>) -> Result<T>) -> Result<T> {
    let result = call.class.store.write(&call.account()?.name, edit).map_err(as_refusal)?;
    intake::catch_up(call.class, false).map(|_| result)
}

/// The same for the student and the assignment that the form names. It leads back to that student's page.
fn rule_on_mark(
    call: &Call,
    edit: impl FnOnce(&Change<'_, 'static>, &Assignment<'static>, &str) -> Result<()>,
) -> Result<Response> {
    let student = rule(call, |book, change| {
        let student = book.id_of(call.text("student")?)?;
        edit(change, &book.assignment(call.optional("assignment"))?, &student).map(|()| student)
    })?;
    go_to(&address_of_student(&student))
}

fn go_to(path: &str) -> Result<Response> {
    Ok(Redirect::to(path).into_response())
}

fn tell(call: &Call, title: &str, content: Markup) -> Result<Response> {
    Ok(layout::page(call.account.as_ref(), title, html! { h1 { (title) } (content) }))
}

pub fn assignment(call: &Call) -> Result<Response> {
    rule(call, |book, change| {
        let assignment =
            enrolment::assignment(call.class.material.course, book, call.upload("file")?)?;
        change.take_in(&assignment, &Intake::default()).map(drop)
    })?;
    go_to("/staff/term")
}

pub fn withdraw(call: &Call) -> Result<Response> {
    rule(call, |book, change| {
        change.withdraw(&book.assignment(Some(call.text("assignment")?))?, call.text("reason")?)
    })?;
    go_to("/staff/history")
}

pub fn roster(call: &Call) -> Result<Response> {
    let (size, issued) = rule(call, |book, change| {
        let roster = Roster::parse(call.upload("file")?).context("cannot use that roster")?;
        enrolment::set_roster(book, change, &roster)?;
        Ok((roster.0.len(), enrolment::issue_missing(book)?))
    })?;
    let content = html! {
        p { "Students on it: " (size) "." }
        @if let Some(issued) = issued {
            p { "These pincodes are new, and are shown only now. They are also in " code { (issued.file.display()) } " on the server." }
            (layout::table(&["Id", "Name", "Pincode"], html! {
                @for (member, pincode) in &issued.pincodes { tr { td { bdi { (member.id) } } td { bdi { (member.name) } } td { code { (pincode) } } } }
            }))
        }
    };
    tell(call, "The roster is replaced", content)
}

pub fn extend(call: &Call) -> Result<Response> {
    rule_on_mark(call, |change, assignment, student| {
        let until = call.optional("until").map(|text| assignment.extended(text)).transpose()?;
        change.extend(assignment, student, until, call.text("reason")?)
    })
}

pub fn extensions(call: &Call) -> Result<Response> {
    let why = call.optional("reason").unwrap_or_default();
    rule(call, |_, change| {
        change.extend_all(call.upload("file")?, call.optional("assignment"), why)
    })?;
    go_to("/staff/history")
}

pub fn slip_days(call: &Call) -> Result<Response> {
    let student = rule(call, |book, change| {
        let student = call.optional("student").map(|id| book.id_of(id)).transpose()?;
        change
            .set_slip_days(student.as_deref(), call.number("days")?, call.text("reason")?)
            .map(|()| student)
    })?;
    go_to(&student.map_or("/staff/history".to_owned(), |id| address_of_student(&id)))
}

/// An override, or with the field `for` an addition.
pub fn points(call: &Call) -> Result<Response> {
    let subject = match (call.optional("for"), call.optional("exercise")) {
        (Some(what), _) => Subject::Extra(what.to_owned()),
        (None, Some(id)) => Subject::Exercise(id.to_owned()),
        (None, None) => Subject::Total,
    };
    rule_on_mark(call, |change, assignment, student| {
        let why = call.text("reason")?;
        if call.optional("points").is_none() {
            return change.unadjust(assignment, student, &subject, why);
        }
        let comment = call.optional("comment").unwrap_or_default().to_owned();
        change.adjust(
            assignment,
            student,
            &Adjustment { subject, points: call.number("points")?, comment },
            why,
        )
    })
}

pub fn assign(call: &Call) -> Result<Response> {
    let id: SubmissionId = call.number("submission")?;
    rule(call, |book, change| {
        let named = call.optional("students").into_iter().flat_map(|list| list.split(','));
        let students = named.map(|id| book.id_of(id.trim())).collect::<Result<Vec<_>>>()?;
        retraction::assign(book, change, id, &students, call.text("reason")?)
    })?;
    go_to(&format!("/submissions/{id}"))
}

pub fn date(call: &Call) -> Result<Response> {
    let id: SubmissionId = call.number("submission")?;
    rule(call, |book, change| {
        let zone = book.assignment(Some(&book.assignment_of(id)?))?.policy.zone;
        change.date(id, time::parse(call.text("time")?, &zone, END_OF_DAY)?, call.text("reason")?)
    })?;
    go_to("/staff/history")
}

pub fn dates(call: &Call) -> Result<Response> {
    let unused = rule(call, |book, change| {
        change.date_all(
            call.upload("file")?,
            &book.assignment(call.optional("assignment"))?,
            "a list says so",
        )
    })?;
    tell(call, "The times are in", html! { @for line in unused { p { (line) } } })
}

/// One submission anew, or without one all that is due.
pub fn mark(call: &Call) -> Result<Response> {
    call.class.queue.hurry();
    if call.optional("submission").is_none() {
        return intake::catch_up(call.class, true).and_then(|_| go_to("/staff/queue"));
    }
    let id: SubmissionId = call.number("submission")?;
    let assignment = call.read(|book| book.assignment(Some(&book.assignment_of(id)?)));
    ensure!(
        has_opened(&assignment.map_err(as_refusal)?),
        invalid("Its assignment has not opened.")
    );
    intake::queue_old_work(call.class, &[id], &Wish::MarkAgain)?;
    go_to(&format!("/submissions/{id}"))
}

pub fn pincode(call: &Call) -> Result<Response> {
    let issued = call.class.store.write(&call.account()?.name, |book, change| {
        let (name, is_staff) = match call.optional("staff") {
            Some(name) => (accounts::chosen_name(name)?, true),
            None => (book.id_of(call.text("student")?)?, false),
        };
        note(change, &name, is_staff, "a new pincode")?;
        Ok((accounts::issue(book, &name, is_staff)?, name))
    });
    let (pincode, name) = issued.map_err(as_refusal)?;
    let content = html! {
        p { "It is for " bdi { (name) } ", and is shown only now. The old one and its sessions have ended." }
        (listing(&pincode))
    };
    tell(call, "A new pincode", content)
}

/// Takes away a pincode, sessions or a name on the leaderboards.
pub fn revoke(call: &Call) -> Result<Response> {
    let own = call.account()?;
    let revoked = call.class.store.write(&own.name, |book, change| {
        let account = match call.optional("staff") {
            Some(name) => accounts::staff(book)?.into_iter().find(|one| one.name == name),
            None => accounts::of_student(book, &book.id_of(call.text("student")?)?)?,
        };
        let (account, what) = (account.context("there is no such account")?, call.text("what")?);
        ensure!(
            account.id != own.id,
            "nobody can revoke their own access, so that some staff are always left"
        );
        match what {
            "pincode" => accounts::revoke(book, account.id)?,
            "sessions" => accounts::end_sessions(book, account.id)?,
            "alias" => accounts::set_alias(book, account.id, None)?,
            _ => bail!("{what:?} cannot be revoked"),
        }
        note(change, &account.name, account.is_staff, &format!("revoked: {what}"))
    });
    revoked.map_err(as_refusal).and_then(|()| go_to("/staff/history"))
}

/// Enters a change of somebody's access in the history.
fn note(change: &Change<'_, '_>, name: &str, is_staff: bool, what: &str) -> Result<()> {
    let whose = if is_staff { format!("{what}, for {name} of the staff") } else { what.to_owned() };
    change.log((!is_staff).then_some(name), None, &whose, "staff asked for it")
}

pub fn table(call: &Call) -> Result<Response> {
    call.read(|book| {
        let term = book.term()?;
        Ok(match call.optional("assignment") {
            Some(name) => {
                let position = term.position(Some(name)).map_err(as_refusal)?;
                download(course_gradebook::GRADEBOOK, book.table(&term, position)?)
            }
            None => download(course_gradebook::TERM, term.table()?),
        })
    })
}

pub fn export(call: &Call) -> Result<Response> {
    let upload = call.read(|book| {
        let term = book.term()?;
        let (position, named) =
            (term.position(call.optional("assignment"))?, call.text("platform")?);
        let platform = PLATFORMS.iter().find(|(name, _)| *name == named);
        let title = call.optional("column").unwrap_or(&term.assignments[position].name);
        let request = Request {
            platform: platform.context("that is no platform")?.1,
            assignments: vec![(position, title.to_owned())],
            template: call.upload("file").ok(),
            with_pending: call.optional("with-pending").is_some(),
            zero_missing: call.optional("zero-missing").is_some(),
        };
        export::marks(&term, &request)
    });
    offer(call, "upload.csv", upload)
}

pub fn feedback(call: &Call) -> Result<Response> {
    let upload = call.read(|book| {
        let term = book.term()?;
        export::feedback(book, &term, term.position(call.optional("assignment"))?)
    });
    offer(call, "feedback.zip", upload)
}

/// A page with what staff should know of a file, and the file itself in its link.
fn offer(call: &Call, name: &str, upload: Result<Upload>) -> Result<Response> {
    let Upload { bytes, notes } =
        upload.map_err(|why| invalid(format!("There is no export: {why:#}")))?;
    let content = html! {
        @for note in notes { p { (note) } }
        p { a href={ "data:application/octet-stream;base64," (BASE64_STANDARD.encode(bytes)) } download=(name) { "Download " (name) } }
    };
    tell(call, "The export is ready", content)
}
