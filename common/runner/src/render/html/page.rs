//! The page, and the section of each exercise.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use warplab::cpp::Source;
use warplab::emulator::{Counters, Report};
use warplab::estimate::Estimate;

use super::listing::Listing;
use super::prose::prose;
use super::{access, estimate, listing, map, roofline};
use crate::assembler::Assembled;
use crate::check::{GpuRun, Outcome, Status, Trial};
use crate::lab::Lab;
use crate::render::bench::{Rates, kernel_lines};
use crate::render::remarks::{self, Remark};
use crate::render::{self, Heading, figure, goal, replay, text};
use crate::sources::Sources;

/// The whole page.
pub fn page(lab: &Lab, heading: &Heading, outcomes: &[Outcome<'_>]) -> String {
    let links = html! {
        @if outcomes.len() > 1 {
            nav { @for outcome in outcomes { a href={ "#" (outcome.exercise.name) } { (outcome.exercise.name) " " (badge(outcome)) } } }
        }
    };
    let sections = html! { @for outcome in outcomes { (exercise(lab, outcome)) } };
    frame(lab.name, &heading.sentence(), links, sections)
}

/// The page of a whole program, whose `main` is in `file`. An estimate comes with the sentences about it.
pub fn program(
    sources: Sources,
    file: &str,
    what_ran: &str,
    report: &Report,
    estimated: Option<(&str, &Estimate, &Assembled)>,
) -> String {
    let work = &estimated.map(|(_, found, _)| found.work()).unwrap_or_default();
    let Report { findings, warnings, .. } = report;
    let listing =
        Listing { section: "program", sources, file, findings, warnings, todo: None, work };
    let section = html! {
        section {
            (finding_cards(listing))
            @if report.counters.launches > 0 { h3 { "Counted" } (counts(&report.counters)) }
            @if let Some((sentences, found, assembled)) = estimated { (estimate::section(sentences, found, assembled)) }
            (code(listing, report, &remarks::remarks(report)))
        }
    };
    frame(file, what_ran, html! {}, section)
}

fn frame(name: &str, what_ran: &str, links: Markup, sections: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (name) " report" }
                style { (PreEscaped(lab_schema::PALETTE)) (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (name) } p { "What ran: " (what_ran) "." } (links) }
                (sections)
            }
        }
    };
    page.into_string()
}

fn badge(outcome: &Outcome<'_>) -> Markup {
    html! { span.badge.(outcome.status.to_string()) { (outcome.status) (goal::proviso(outcome)) } }
}

fn exercise(lab: &Lab, outcome: &Outcome<'_>) -> Markup {
    let exercise = outcome.exercise;
    let report = outcome.shown.as_ref().map(|trial| trial.report.clone()).unwrap_or_default();
    let remarks =
        if outcome.status == Status::Failed { Vec::new() } else { remarks::remarks(&report) };
    let found = outcome.estimate.as_ref().and_then(|(_, found)| found.as_ref().ok());
    let listing = Listing {
        work: &found.map(Estimate::work).unwrap_or_default(),
        section: exercise.name,
        sources: lab.sources,
        file: &Source::file_at(outcome.file()),
        findings: outcome.findings(),
        warnings: &outcome.warnings,
        todo: outcome.todo(),
    };
    html! {
        section id=(exercise.name) {
            h2 { (exercise.name) " " small { (exercise.level) } " " (badge(outcome)) }
            @match (outcome.status, &outcome.shown) {
                (Status::Todo, _) => p { "Replace the " code { (text::todo_mark(outcome)) } " that is marked below." },
                (Status::Failed, Some(trial)) => { (finding_cards(listing)) (failure(lab, outcome, trial)) },
                _ => { (success(lab.sources, outcome)) (finding_cards(listing)) },
            }
            (code(listing, &report, &remarks))
        }
    }
}

/// The remarks, the source, and the pictures of its accesses.
fn code(listing: Listing<'_>, report: &Report, remarks: &[Remark]) -> Markup {
    html! {
        @for remark in remarks { div.card.remark { b { (prose(&remark.message)) } p { (prose(&remark.help)) } } }
        (listing::files(listing, report, remarks))
        (access::pictures(listing.sources, report))
    }
}

fn finding_cards(listing: Listing<'_>) -> Markup {
    html! {
        @for (class, finding) in listing.marked() {
            div.card.(class) {
                b { span.kind { (finding.kind) } " " (prose(&finding.message)) }
                ul {
                    @for label in finding.labels.iter().rev() {
                        li { a href={ "#" (listing.anchor(&label.site.file, label.site.line)) } { "line " (label.site.line) } ": " (prose(&label.text)) }
                    }
                    @for note in &finding.notes { li { (prose(note)) } }
                }
                @if let Some(help) = &finding.help { p { b { "Likely repair: " } (prose(help)) } }
            }
        }
    }
}

fn counts(counters: &Counters) -> Markup {
    html! {
        table.figures {
            @for (position, row) in text::traffic_table(counters).iter().enumerate() {
                tr { @for cell in row { @if position == 0 { th { (cell) } } @else { td { (cell) } } } }
            }
        }
        p { (text::other_counts(counters)) }
    }
}

fn failure(lab: &Lab, outcome: &Outcome<'_>, trial: &Trial) -> Markup {
    html! {
        @for sentence in text::about_failure(outcome, trial) { p { (sentence) } }
        pre { (replay(lab, outcome.exercise, trial)) }
        (printed(trial))
        @if let Some(map) = &trial.map { (map::picture(map)) }
    }
}

fn printed(trial: &Trial) -> Markup {
    let (shown, left_out) = text::excerpt(&trial.printed);
    html! {
        @if !shown.is_empty() {
            h3 { "What it printed" }
            pre { (shown.join("\n")) @if left_out > 0 { "\n… and " (left_out) " more lines" } }
        }
    }
}

fn success(sources: Sources, outcome: &Outcome<'_>) -> Markup {
    let (task, sizes) = (&outcome.exercise.task, outcome.exercise.task.sizes());
    html! {
        p { (text::about_cases(outcome)) }
        @for (heading, targets) in goal::groups(outcome) {
            h3 { (heading) }
            table.figures {
                @for target in targets {
                    tr {
                        td { (target.name) @for line in goal::about_miss(sources, outcome, target) { br; small { (prose(&line)) } } }
                        td { b { (crate::render::goal::value_of(target)) } }
                        td { (target.relation) " " (figure(target.bound)) }
                        td { @if target.met { span.badge.passed { "met" } } @else { span.badge.slow { "missed" } } }
                    }
                }
            }
        }
        @if let Some((why, remedy)) = outcome.why_unjudged.as_ref().map(goal::about_unjudged) {
            p { (prose(&why)) ":" }
            ul { @for name in &outcome.unjudged { li { (name) } } }
            p { (prose(remedy)) }
        }
        @if let Some(trial) = &outcome.shown {
            @if task.is_about_printing() { (printed(trial)) }
            h3 { "Counted at " (sizes.describe_case(&trial.case)) }
            (counts(&trial.report.counters))
        }
        @if let Some(GpuRun { device, timed: Some((case, timing)), .. }) = &outcome.gpu {
            @let rates = Rates::new(&task.cost_of(case), timing.milliseconds, device);
            h3 { "Timed on " (device.name) " at " (sizes.describe_case(case)) }
            p { b { (figure(timing.milliseconds)) " ms" } ": " (rates.describe(&**task)) @if let Some(time) = timing.copy_milliseconds { ". Copies: " (figure(time)) " ms" } }
            @for line in kernel_lines(timing) { p { (prose(&line)) } }
            (roofline::measured(outcome, device, &rates))
        }
        @if let Some(((case, found), ending)) = outcome.estimate.as_ref().zip(render::estimate::ending(outcome)) {
            @match found {
                Ok(found) => {
                    (estimate::section(&ending, found, &outcome.assembled))
                    @if outcome.gpu.is_none() { (roofline::estimated(outcome, &task.cost_of(case), found)) }
                },
                Err(_) => p { (prose(&ending)) },
            }
        }
    }
}
