//! What all pages share.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use course_grader::Verdict;
use lab_schema::terminal::printable;
use maud::{DOCTYPE, Markup, html};

use super::call::{Call, address};
use crate::accounts::Account;

const FOR_STUDENTS: [(&str, &str); 4] = [
    ("/exercises", "Exercises"),
    ("/playground", "Playground"),
    ("/marks", "Marks"),
    ("/course/README.md", "Manual"),
];
const FOR_STAFF: [(&str, &str); 7] = [
    ("/staff", "Students"),
    ("/staff/class", "Class"),
    ("/staff/queue", "Queue"),
    ("/staff/term", "Term"),
    ("/staff/history", "History"),
    ("/exercises", "Exercises"),
    ("/playground", "Playground"),
];

pub fn page(account: Option<&Account>, title: &str, content: Markup) -> Response {
    frame(account, title, html! { main id="main" { (content) } })
}

/// The same for a page that has its own `main`.
pub fn frame(account: Option<&Account>, title: &str, main: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Warplab" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="/page.css";
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    a.brand href="/" { "Warplab" }
                    @if let Some(account) = account {
                        nav aria-label="Main" {
                            @for (path, name) in if account.is_staff { &FOR_STAFF[..] } else { &FOR_STUDENTS } {
                                a href=(path) aria-current=[(*name == title).then_some("page")] { (name) }
                            }
                        }
                        form method="post" action="/sign-out" {
                            bdi.faint { (account.name) } " " button { "Sign out" }
                        }
                    }
                }
                (main)
            }
        }
    };
    Html(page.into_string()).into_response()
}

pub fn refusal(account: Option<&Account>, status: StatusCode, message: &str) -> Response {
    let title = status.canonical_reason().unwrap_or_default();
    page(
        account,
        title,
        html! { h1 { "That did not work" } pre.prose role="alert" { (printable(message)) } },
    )
}

/// Its words say all, and its colour only helps.
pub fn badge(verdict: Verdict) -> Markup {
    let colour = match verdict {
        Verdict::Passed | Verdict::Right => "passed",
        Verdict::Slow => "slow",
        Verdict::Failed | Verdict::DoesNotCompile => "failed",
        Verdict::Todo | Verdict::Untouched | Verdict::Missing => "faint",
        _ => "pending",
    };
    html! { span.badge.(colour) { @if verdict == Verdict::Missing { "not submitted" } @else { (verdict) } } }
}

/// Text that keeps its lines. One can scroll it by keyboard.
pub fn listing(text: &str) -> Markup {
    html! { pre tabindex="0" { (printable(text.trim_end())) } }
}

/// The same with a number for each line.
pub fn source(text: &str) -> Markup {
    html! { pre.numbered tabindex="0" { @for line in printable(text).lines() { span { (line) "\n" } } } }
}

pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scrolls tabindex="0" { table {
            thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
            tbody { (rows) }
        } }
    }
}

pub fn address_of_student(id: &str) -> String {
    address("/staff/student", &[("id", id)])
}

/// Tells the server for whom a form was made.
pub fn sender(call: &Call) -> Markup {
    html! { input type="hidden" name="account" value=[call.account.as_ref().map(|account| account.id)]; }
}

/// One thing that staff can do. `hidden` are the fields that say to whom.
pub fn form(
    call: &Call,
    action: &str,
    hidden: &[(&str, &str)],
    button: &str,
    fields: Markup,
) -> Markup {
    html! {
        form.ruling method="post" action=(action) enctype="multipart/form-data" {
            (sender(call))
            @for (name, value) in hidden { input type="hidden" name=(name) value=(value); }
            (fields)
            button { (button) }
        }
    }
}

pub fn field(label: &str, name: &str, is_required: bool) -> Markup {
    html! { label { (label) input name=(name) required[is_required] autocomplete="off"; } }
}

pub fn reason() -> Markup {
    field("Reason, for the history", "reason", true)
}
