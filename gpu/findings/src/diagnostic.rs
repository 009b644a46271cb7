//! Findings and remarks, drawn as rustc draws its errors.
//!
//! Each function is given `source`, which has the text of a file if its lines are worth quoting.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::finding::{Finding, Label, Unsupported};
use crate::site::Site;
use crate::words::{count, harmless};

/// A finding, with the lines that it is about.
pub fn finding(source: &dyn Fn(&str) -> Option<Cow<'static, str>>, finding: &Finding) -> String {
    at_level(Level::ERROR, source, finding)
}

/// A finding that fails nothing.
pub fn warning(source: &dyn Fn(&str) -> Option<Cow<'static, str>>, warning: &Finding) -> String {
    at_level(Level::WARNING, source, warning)
}

/// What the emulator lacks, with the line that needs it.
pub fn unsupported(
    source: &dyn Fn(&str) -> Option<Cow<'static, str>>,
    Unsupported { what, site }: &Unsupported,
) -> String {
    let message = harmless(&format!("the emulator does not support {what}"));
    let title = Level::ERROR.with_name("unsupported").primary_title(message);
    let label = site.clone().map(|site| Label { site, text: "needed here".to_owned() });
    let note = "this says nothing about your code, which may well run on a GPU".to_owned();
    draw(Group::with_title(title), source, label.as_slice(), [note].into_iter(), None)
}

fn at_level(
    level: Level<'_>,
    source: &dyn Fn(&str) -> Option<Cow<'static, str>>,
    finding: &Finding,
) -> String {
    let title = level.primary_title(harmless(&finding.message)).id(finding.kind.to_string());
    let repeats = (finding.count > 1)
        .then(|| format!("this happened {} times in this case", count(finding.count)));
    let notes = finding.notes.iter().cloned().chain(repeats);
    draw(Group::with_title(title), source, &finding.labels, notes, finding.help.as_deref())
}

/// Something that is slow, though not wrong.
pub fn remark(
    source: &dyn Fn(&str) -> Option<Cow<'static, str>>,
    message: &str,
    labels: &[Label],
    help: &str,
) -> String {
    let title = Level::NOTE.primary_title(message);
    draw(Group::with_title(title), source, labels, [].into_iter(), Some(help))
}

fn draw<'a>(
    mut group: Group<'a>,
    source: &dyn Fn(&str) -> Option<Cow<'static, str>>,
    labels: &'a [Label],
    notes: impl Iterator<Item = String>,
    help: Option<&'a str>,
) -> String {
    for (position, first) in labels.iter().enumerate() {
        let file = &first.site.file;
        if labels[..position].iter().any(|earlier| earlier.site.file == *file) {
            continue;
        }
        // A line of `cust` or of the runner is of no use to a student, but its place may be.
        let Some(text) = source(file) else {
            group = group.element(Origin::path(file).line(first.site.line as usize));
            continue;
        };
        let annotations = labels.iter().filter(|label| label.site.file == *file).map(|label| {
            let kind = if std::ptr::eq(label, &labels[0]) {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            kind.span(span(&text, &label.site)).label(&label.text)
        });
        let annotations: Vec<_> = annotations.collect();
        group = group.element(Snippet::source(text).path(file).annotations(annotations));
    }
    group = group.elements(notes.map(|note| Level::NOTE.message(harmless(&note))));
    Renderer::styled().render(&[group.elements(help.map(|help| Level::HELP.message(help)))])
}

/// The bytes of the expression that starts at `site`: a name, and the brackets that follow on its line.
/// NVIDIA's compilers give only a statement's start, so in C++ it is all up to the statement's end.
pub fn span(text: &str, site: &Site) -> Range<usize> {
    let line_start: usize =
        text.split_inclusive('\n').take(site.line.saturating_sub(1) as usize).map(str::len).sum();
    let line = text[line_start..].lines().next().unwrap_or("");
    let indent = line.len() - line.trim_start().len();
    let column =
        site.column.checked_sub(1).and_then(|column| line.char_indices().nth(column as usize));
    let is_rust = site.file.ends_with(".rs");
    // nvcc counts columns after it has expanded macros, so only one that can start a statement is believed.
    let starts_statement = |start: usize| {
        let before = line[..start].trim_end();
        before.is_empty() || before.ends_with([';', '{', '}', '(', ')'])
    };
    let column = column.filter(|&(start, c)| is_rust || c != '{' && starts_statement(start));
    let Some((start, _)) = column else { return line_start + indent..line_start + line.len() };

    let goes_on = |c: char| match is_rust {
        true => c.is_alphanumeric() || "_:.!".contains(c),
        false => !";{)]".contains(c),
    };
    let mut depth = 0usize;
    let len = line[start..].find(|c: char| match c {
        '(' | '[' => {
            depth += 1;
            false
        }
        ')' | ']' if depth > 0 => {
            depth -= 1;
            false
        }
        _ => depth == 0 && !goes_on(c),
    });
    let end = start + line[start..len.map_or(line.len(), |len| start + len)].trim_end().len();
    line_start + start..line_start + end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_covers_one_access_whatever_the_line_ends_and_letters() {
        let text = "// é\r\n  ü += tile[(y, f(x))] * b[i];\r\n";
        let at = |line, column| &text[span(text, &Site::new("a.rs", line, column))];
        assert_eq!(
            [at(2, 8), at(2, 26), at(2, 0), at(9, 1)],
            ["tile[(y, f(x))]", "b[i]", "ü += tile[(y, f(x))] * b[i];", ""]
        );
    }

    #[test]
    fn a_span_in_cpp_covers_its_statement() {
        let text = "if (i < n) { y[i] = f(x[i]) + 1; }";
        let at = |column| &text[span(text, &Site::new("a.cu", 1, column))];
        assert_eq!([at(1), at(5), at(14)], ["if (i < n)", "i < n", "y[i] = f(x[i]) + 1"]);
        assert_eq!([at(7), at(12)], [text, text]);
    }
}
