//! The course's own figures, and the mechanism on small made-up courses.

use super::{faults, rewrite};
use crate::markdown;
use crate::repository::{MANIFEST, Repository};
use crate::tests::{PAGE, course};

const TEMPLATE: &str = "docs/figures/sum.jinja";
const SUM: &str = r#"{% set run = load("docs/data/sum.toml") %}
{% set best = run.rows | ratios("peer_ms", "ms") | max | times %}
{% set table %}
| ms |
|---|
{% for row in run.rows %}
| {{ row.ms | sig }} |
{% endfor %}
{% endset %}
"#;
const DATA: (&str, &str) =
    ("docs/data/sum.toml", "rows = [{ ms = 2, peer_ms = 3 }, { ms = 0.5, peer_ms = 0.5 }]\n");
const RIGHT: &str = "# Page
It is <!--sum.best-->1.50×<!--/--> as fast.

<!--sum.table-->
| ms |
|---|
| 2.00 |
| 0.500 |
<!--/-->
";

/// The faults of a course that has the topic `sum`, this page, and these files besides.
fn faults_with(page: &str, files: &[(&str, &str)]) -> Vec<String> {
    faults(&course(&[&[(TEMPLATE, SUM), DATA, (PAGE, page)], files].concat()).1).unwrap()
}

#[test]
fn the_pages_of_this_course_say_what_their_data_give() {
    // Cargo runs a test in its package's folder.
    let faults = faults(&Repository::open("..").unwrap()).unwrap();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn a_figure_that_differs_is_named_by_its_line_and_rewritten() {
    for line_end in ["\n", "\r\n"] {
        let [template, right] = [SUM, RIGHT].map(|text| text.replace('\n', line_end));
        let wrong = right.replace("1.50×", "2×").replace("0.500", "0.4");
        let (_folder, repository) = course(&[(TEMPLATE, &template), DATA, (PAGE, &wrong)]);
        let found = faults(&repository).unwrap();
        assert_eq!(found.len(), 2, "{found:?}");
        assert!(found[0].starts_with(r#"docs/page.md:2: the page has "2×""#), "{found:?}");
        assert!(found[1].starts_with(r#"docs/page.md:8: the page has "| 0.4 |""#), "{found:?}");

        assert_eq!(rewrite(&repository).unwrap(), [""; 0]);
        assert_eq!(repository.text(PAGE).unwrap(), right);
        assert_eq!(faults(&repository).unwrap(), [""; 0]);
    }
}

#[test]
fn a_broken_marker_is_a_fault_and_its_text_is_kept() {
    for (text, cause) in [
        ("a <!--sum.best-->1", "closes this marker"),
        ("a <!--sum.best-->1 <!--sum.best-->1.50×<!--/-->", "closes this marker"),
        ("a <!--sum.best-->1\nand 2<!--/-->", "closes this marker"),
        ("<!--sum.table-->\na 1<!--/-->", "closes this marker"),
        ("a 1<!--/-->", "closes no marker"),
        ("<!--sum.best-->1<!--/--> a", "put a word before it"),
        ("- <!--sum.best-->1<!--/--> a", "put a word before it"),
        ("a <!--sum.table--><!--/-->", "several lines"),
        ("a <!--sum-->1<!--/-->", "`topic.name`"),
        ("a <!--sum.worst-->1<!--/-->", "sets no `worst`"),
        ("a <!--sum.run.rows-->1<!--/-->", "neither text nor a number"),
        ("a <!--product.best-->1<!--/-->", "cannot read docs/figures/product.jinja"),
    ] {
        let page = format!("# Page\n{text}\n");
        let (_folder, repository) = course(&[(TEMPLATE, SUM), DATA, (PAGE, &page)]);
        let faults = rewrite(&repository).unwrap();
        assert_eq!(faults.len(), 1, "{text}: {faults:?}");
        assert!(
            faults[0].starts_with("docs/page.md:2:") && faults[0].contains(cause),
            "{faults:?}"
        );
        assert_eq!(repository.text(PAGE).unwrap(), page);
    }
}

/// mdBook and the class server use this parser.
#[test]
fn markers_stay_comments_and_leave_a_table_whole() {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, markdown::events(RIGHT).map(|(event, _)| event));
    assert!(!html.contains("&lt;") && html.matches("<td>").count() == 2, "{html}");
}

#[test]
fn code_and_other_comments_are_no_markers() {
    let page = format!("{RIGHT}`<!--a.b-->` <!-- a remark -->\n```text\n<!--/-->\n```\n");
    assert_eq!(faults_with(&page, &[]), [""; 0]);
}

#[test]
fn a_gap_in_the_data_is_a_fault() {
    for data in ["rows = [{ ms = 2 }]", "rows = [{ ms = 0, peer_ms = 1 }]", "rows = []", "rows = ["]
    {
        let faults = faults_with(RIGHT, &[(DATA.0, data)]);
        assert!(faults[0].starts_with("docs/page.md:2: `sum.best`: "), "{data}: {faults:?}");
    }
}

#[test]
fn a_file_that_nothing_uses_is_a_fault() {
    for file in ["docs/data/old.toml", "lab/data/old.csv", "docs/figures/old.jinja"] {
        assert_eq!(faults_with(RIGHT, &[(file, "")]), [format!("{file}: no page uses this file")]);
    }
    let code = ("lab/src/main.rs", r#"include_str!("../data/shown.json")"#);
    let others = [("lab/data/shown.json", ""), code, ("playground/data/mine.csv", "")];
    assert_eq!(faults_with(RIGHT, &others), [""; 0]);
}

#[test]
fn only_a_handout_may_lack_a_lab() {
    let page = "# Page\nIt takes <!--headline.ms-->1<!--/--> ms.\n";
    let files = [
        ("docs/figures/headline.jinja", r#"{% import "later" as later %}{% set ms = later.ms %}"#),
        ("docs/figures/later.jinja", r#"{% set ms = load("lab9/data/run.json").ms %}"#),
        (MANIFEST, ""),
    ];
    assert_eq!(faults_with(page, &files), [""; 0]);
    let private = (files[1].0, r#"{% set ms = load("lab/data/solutions.toml").ms %}"#);
    assert_eq!(faults_with(page, &[files[0], private, files[2]]), [""; 0]);
    let is_missed = |faults: Vec<String>| faults[0].contains("cannot read lab9/data/run.json");
    assert!(is_missed(faults_with(page, &files[..2])));
    assert!(is_missed(faults_with(page, &[&files[..], &[("lab9/README.md", "")]].concat())));
}

#[test]
fn the_filters_give_what_the_readme_says() {
    let rows = ("docs/data/rows.csv", "# A remark\nsize, ms, peer\n1, 0.5, 1\n2, 2, 16\n");
    for (expression, expected) in [
        ("1234567.26 | fixed(1)", "1,234,567.3"),
        ("-123.4 | fixed", "-123"),
        ("0.0095 | sig", "0.00950"),
        ("9.996 | sig", "10.0"),
        ("1039.3 | sig(2)", "1,039"),
        ("1.008 | times", "1.01×"),
        ("0.952 | percent(1)", "95.2%"),
        ("0.00000192 | sci", "1.9e-6"),
        ("1048576 | power", "2²⁰"),
        ("[64, 64, 64] | shape", "64³"),
        ("[16, 64, 64] | shape", "16×64×64"),
        ("'NVIDIA H100 80GB HBM3' | card", "H100"),
        ("(rows | row(size=2)).peer", "16"),
        ("rows | ratios('peer', 'ms') | geomean | sig", "4.00"),
        ("[9, 1, 2] | median", "2.0"),
        ("[9, 1, 2, 4] | median", "3.0"),
    ] {
        let template =
            format!("{{% set rows = load('{}') %}}{{% set it = {expression} %}}", rows.0);
        let page = format!("{RIGHT}It is <!--one.it-->{expected}<!--/-->.\n");
        assert_eq!(faults_with(&page, &[rows, ("docs/figures/one.jinja", &template)]), [""; 0]);
    }
}
