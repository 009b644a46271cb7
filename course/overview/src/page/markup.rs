//! Summaries as HTML. Maud escapes all but the style sheet, so a student's text stays text.

use course_gradebook::text::points;
use course_gradebook::{Student, Term};
use lab_schema::terminal::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::similar::{Side, Similar};
use super::summary::{Common, Outcome, Summary};

const MAX_FINDINGS: usize = 8;
/// Of each assignment. Further pairs are only named.
const MAX_SIDE_BY_SIDE: usize = 20;
/// A longer list starts folded.
const MAX_UNFOLDED: usize = 12;
const BINS: usize = 10;
/// Each with its name, and its class in the style sheet.
const OUTCOMES: [(Outcome, &str, &str); 5] = [
    (Outcome::Passed, "passed", "passed"),
    (Outcome::Slow, "right but slow", "slow"),
    (Outcome::Failed, "wrong", "failed"),
    (Outcome::Pending, "pending", "pending"),
    (Outcome::NotTried, "not tried", "untried"),
];

pub fn page(term: &Term<'_>, summaries: &[Summary<'_>]) -> Markup {
    let students = term.students.iter().filter(|student| !term.is_stranger(student)).count();
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "The class" }
                style { (PreEscaped(lab_schema::PALETTE)) (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "The class" }
                p.faint { "Students: " (students) ". This page has their names, marks and code, and may show solutions, so it is for staff only." }
                (contents(summaries))
                @for summary in summaries { (assignment(summary)) }
            }
        }
    }
}

fn contents(summaries: &[Summary<'_>]) -> Markup {
    html! {
        .scrolls { table.figures {
            tr { @for title in ["Assignment", "Marked", "Median", "Stuck", "Missing", "Similar"] { th { (title) } } }
            @for one in summaries {
                tr {
                    td { a href={ "#assignment-" (one.position) } { (one.assignment.name) } }
                    td { (one.totals.len()) }
                    td { @if let Some(median) = median(&one.totals) { (points(median)) " of " (points(one.assignment.most())) } }
                    td { (one.stuck.len()) }
                    td { (one.missing.len()) }
                    td { (one.similar.len()) }
                }
            }
        } }
    }
}

fn median(sorted: &[f64]) -> Option<f64> {
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

fn assignment(summary: &Summary<'_>) -> Markup {
    let Summary { assignment, position, stuck, missing, unmarked, strangers, .. } = summary;
    let plain = |students: &[&Student]| students.iter().map(|one| name(one)).collect();
    let stuck = stuck.iter().map(|(student, cause)| {
        html! { (name(student)) " " span.faint { (points(student.marks[*position].earned)) " points; " (cause) } }
    });
    let strangers = strangers.iter().map(|student| {
        let doubt =
            student.marks[*position].submissions.iter().find_map(|one| one.doubt.as_deref());
        html! { (name(student)) " " span.faint { (doubt.unwrap_or_default()) } }
    });
    html! {
        section id={ "assignment-" (position) } {
            h2 { (assignment.name) }
            .beside {
                div { h3 { "Marks" } (spread(&summary.totals, assignment.most())) }
                div { h3 { "Exercises" } (pass_rates(summary)) }
            }
            h3 { "Commonest findings" }
            @if summary.findings.is_empty() { p.faint { "There are none." } }
            .cards { @for common in summary.findings.iter().take(MAX_FINDINGS) { (finding(common)) } }
            h3 { "Who needs a look" }
            (list("Stuck below half of the points", stuck.collect()))
            (list("No submission", plain(missing)))
            @if !unmarked.is_empty() { (list("Not marked yet", plain(unmarked))) }
            @if strangers.len() > 0 { (list("Not on the roster", strangers.collect())) }
            h3 { "Similar answers" }
            (similar(&summary.similar))
        }
    }
}

/// `bdi` keeps a name that runs from right to left from turning the text around it.
fn name(student: &Student) -> Markup {
    html! { bdi { (printable(student.name())) } " " bdi.id { (printable(&student.id)) } }
}

fn list(title: &str, items: Vec<Markup>) -> Markup {
    html! {
        details open[(1..=MAX_UNFOLDED).contains(&items.len())] {
            summary { (title) ": " (items.len()) }
            ul.people { @for item in items { li { (item) } } }
        }
    }
}

fn spread(totals: &[f64], most: f64) -> Markup {
    let mut counts = [0; BINS];
    for total in totals {
        counts[((total * BINS as f64 / most) as usize).min(BINS - 1)] += 1;
    }
    let highest = counts.into_iter().fold(1, usize::max);
    html! {
        .spread {
            @for (bin, count) in counts.into_iter().enumerate() {
                div {
                    span { @if count > 0 { (count) } }
                    .bar style={ "height:" (120 * count / highest) "px" } {}
                    small { (100 * bin / BINS) "%" }
                }
            }
        }
        p.faint {
            @if let (Some(lowest), Some(highest)) = (totals.first(), totals.last()) {
                "From " (points(*lowest)) " to " (points(*highest)) " of " (points(most))
                ", with a mean of " (points(totals.iter().sum::<f64>() / totals.len() as f64))
                ". Each bar spans a tenth of the points."
            } @else { "Nobody has a mark yet." }
        }
    }
}

fn pass_rates(summary: &Summary<'_>) -> Markup {
    html! {
        @for (exercise, counts) in &summary.outcomes {
            @let all: usize = counts.values().sum();
            @let passed = counts.get(&Outcome::Passed).unwrap_or(&0);
            @let parts = OUTCOMES.map(|(outcome, words, class)| Some((counts.get(&outcome)?, words, class)));
            .rate {
                span { (exercise.id()) }
                @if all > 0 { b { (percent(*passed as f64 / all as f64)) " passed" } }
            }
            .parts { @for (count, _, class) in parts.iter().flatten() { span class=(class) style={ "flex:" (count) } {} } }
            p.legend { @for (count, words, class) in parts.iter().flatten() { span class=(class) { (count) " " (words) } " " } }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn finding(Common { exercise, count, student, example, code }: &Common<'_>) -> Markup {
    html! {
        .card {
            p { b { (count) " × " (example.kind) } " in " (exercise.name) }
            p { (printable(&example.message)) }
            @if let Some(code) = code { pre { (printable(code)) } }
            p.faint { "From " (name(student)) @if code.is_some() { ", line " (example.line) } }
        }
    }
}

fn similar(pairs: &[Similar<'_>]) -> Markup {
    let (shown, named) = pairs.split_at(pairs.len().min(MAX_SIDE_BY_SIDE));
    let title = |Similar { file, share, sides: [one, other] }: &Similar<'_>| {
        html! { b { (percent(*share)) } " " (authors(one)) " and " (authors(other)) " " span.faint { (file) } }
    };
    html! {
        p.faint {
            @if pairs.is_empty() { "There are none." } @else {
                "Names, comments, layout and the starter's code do not count. Shared lines are shaded. "
                "This is evidence for a person to weigh, and changes no mark."
            }
        }
        @for pair in shown {
            details.pair {
                summary { (title(pair)) }
                .beside { @for side in &pair.sides { div { h4 { (authors(side)) } (listing(side)) } } }
            }
        }
        @if !named.is_empty() { (list("Further pairs", named.iter().map(title).collect())) }
    }
}

fn authors(side: &Side<'_>) -> Markup {
    html! {
        @if side.authors.is_empty() { "the course's solution" }
        @for (count, student) in side.authors.iter().enumerate() { @if count > 0 { " + " } (name(student)) }
    }
}

fn listing(side: &Side<'_>) -> Markup {
    html! {
        pre.listing tabindex="0" { code {
            @for (number, line) in printable(&side.text).lines().enumerate() {
                @if side.lines.contains(&number) { mark { (line) "\n" } } @else { span { (line) "\n" } }
            }
        } }
    }
}
