//! The front page, signing in and out, and what needs no account.

use anyhow::Result;
use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde_json::json;

use super::call::{self, Call};
use super::{guard, layout};
use crate::accounts;
use crate::class::Class;
use crate::refusal::{absent, invalid};
use crate::store::{SERVER, locked};

fn introduction(class: &Class) -> Markup {
    html! {
        h1 { "A hands-on CUDA course" }
        p {
            "You write GPU kernels in Rust or in CUDA C++. An emulator runs them, and names each race and each slow access "
            "by its line. You need no GPU, and a browser is enough."
        }
        p { (class.hardware) }
    }
}

/// The front page of one who is not signed in. They go on to `wanted` once they are.
pub fn welcome(class: &Class, trouble: Option<&str>, wanted: Option<&str>) -> Response {
    let content = html! {
        .narrow {
            (introduction(class))
            form.card method="post" action="/sign-in" {
                @if let Some(trouble) = trouble { p.failed role="alert" { (trouble) } }
                label {
                    "Your pincode"
                    input name="pincode" type="password" autocomplete="current-password" required autofocus;
                }
                input type="hidden" name="next" value=[wanted];
                button.primary { "Sign in" }
                p.faint { "Your instructor has sent it to you. Once you are signed in, this page also has the course to download." }
            }
        }
    };
    layout::page(None, "Sign in", content)
}

pub fn page(call: &Call) -> Result<Response> {
    let Some(account) = &call.account else { return Ok(welcome(call.class, None, None)) };
    let is_open = !call.read(|book| call.class.material.open_labs(book))?.is_empty();
    let content = html! {
        .narrow {
            (introduction(call.class))
            h2 { "In the browser" }
            p { "Pick one of " a href="/exercises" { "the exercises" } ", or try a program of your own in " a href="/playground" { "the playground" } "." }
            h2 { "On your own machine" }
            @if is_open {
                p { a href="/handout.tar.gz" { "Download the course" } ", with the labs that are open. It needs only Rust. Then, with this page's address as the URL:" }
                (layout::listing("tar -xzf handout.tar.gz && cd warplab\ncargo lab join URL\ncargo lab next\ncargo lab submit NAME"))
            } @else {
                p { "You can download the course here once its first lab has opened." }
            }
            h2 { "Your sessions" }
            form method="post" action="/sign-out" { (layout::sender(call)) button name="everywhere" value="yes" { "Sign out in every browser" } }
        }
    };
    Ok(layout::page(Some(account), "Welcome", content))
}

pub fn sign_in(call: &Call) -> Result<Response> {
    let account = guard::for_pincode(call.class, call.optional("pincode").unwrap_or_default())?;
    call.class.rates.requests.spend(account.id)?;
    let token =
        call.class.store.write(SERVER, |book, _| accounts::start_session(book, account.id))?;
    // A browser takes `//host` and `/\host` for other sites.
    let is_here = |path: &&str| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.chars().all(|c| c.is_ascii_graphic() && c != '\\')
    };
    let next = call.optional("next").filter(is_here).unwrap_or("/");
    Ok((guard::cookie(&call.headers, Some(&token)), Redirect::to(next)).into_response())
}

pub fn sign_out(call: &Call) -> Result<Response> {
    call.class.store.write(SERVER, |book, _| match call.optional("everywhere") {
        Some(_) => accounts::end_sessions(book, call.account()?.id),
        None => accounts::end_session(book, guard::session(&call.headers).unwrap_or_default()),
    })?;
    Ok((guard::cookie(&call.headers, None), Redirect::to("/")).into_response())
}

pub fn handout(call: &Call) -> Result<Response> {
    let labs = call.read(|book| call.class.material.open_labs(book))?;
    anyhow::ensure!(!labs.is_empty(), invalid("No lab is open yet."));
    Ok(call::download("handout.tar.gz", call.class.material.handout(labs)?))
}

pub fn style(_: &Call) -> Result<Response> {
    let sheet = [lab_schema::PALETTE, include_str!("page.css")].concat();
    Ok(asset("text/css; charset=utf-8", Bytes::from(sheet)))
}

pub fn script(call: &Call) -> Result<Response> {
    Ok(asset("text/javascript; charset=utf-8", call.class.script.clone().ok_or_else(absent)?))
}

fn asset(sort: &'static str, bytes: Bytes) -> Response {
    ([(header::CONTENT_TYPE, sort), (header::CACHE_CONTROL, "max-age=600")], bytes).into_response()
}

/// It is 503 while a worker is broken, and 500 if the database cannot be read.
pub fn health(call: &Call) -> Result<Response> {
    call.read(|book| book.assignments().map(drop))?;
    let workers = locked(&call.class.workers).clone();
    let count = |name| workers.values().filter(|one| one.name() == name).count();
    let (code, status) = match (count("broken"), count("starting"), count("ready")) {
        (1.., _, _) => (StatusCode::SERVICE_UNAVAILABLE, "broken"),
        (_, 1.., 0) => (StatusCode::OK, "starting"),
        _ => (StatusCode::OK, "ok"),
    };
    let tickets = call.class.queue.tickets();
    let figures = json!({ "status": status, "waiting": tickets.waiting.len(), "running": tickets.running.len() });
    Ok((code, call::json(&figures)?).into_response())
}
