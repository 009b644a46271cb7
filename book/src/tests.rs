//! The preprocessor and the checks, on small made-up courses.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::check::faults;
use crate::contents::fill;
use crate::repository::{Repository, SUMMARY};

pub const PAGE: &str = "docs/page.md";

pub fn course(files: &[(&str, &str)]) -> (TempDir, Repository) {
    let folder = tempfile::tempdir().unwrap();
    let usual = [
        ("book.toml", ""),
        (SUMMARY, "- [lab/README.md]()\n- [docs/page.md]()\n"),
        (PAGE, "# Page\n"),
        ("lab/README.md", "# A `lab`\n"),
        ("lab/Cargo.toml", ""),
        ("lab/plot.svg", "<svg/>"),
        ("lab/src/main.rs", "mod given;\nmod solutions;\n// mod unused;\n"),
        ("lab/src/given/mod.rs", "pub mod sum;\n"),
        ("lab/src/given/sum.rs", "fn sum() {\n    let a = 1;\n    let b = 2;\n}\n"),
        ("lab/src/solutions/mod.rs", "let secret = 3;\n"),
        ("lab/src/unused.rs", "let unused = 4;\n"),
        ("target/debug/notes.md", "secret"),
    ];
    for (path, text) in usual.iter().chain(files) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let repository = Repository::open(folder.path()).unwrap();
    (folder, repository)
}

fn entry(page: &str) -> Value {
    json!({"Chapter": {"name": page, "sub_items": []}})
}

/// The book of a course in which `PAGE`, its first chapter, has this text below its heading.
fn book_with(text: &str) -> anyhow::Result<Vec<Value>> {
    let (_folder, repository) =
        course(&[(PAGE, &format!("# Page\n{text}")), ("docs/stray.md", "# Stray")]);
    fill(&repository, &[entry(PAGE), entry("lab/README.md")])
}

fn rewritten(text: &str) -> String {
    let book = book_with(text).unwrap();
    book[0]["Chapter"]["content"].as_str().unwrap().replace("# Page\n", "")
}

#[test]
fn links_lead_to_their_place_in_the_site() {
    for (link, expected) in [
        ("[a](../lab/README.md#goal)", "[a](<../lab/index.md#goal>)"),
        ("[*a* `]`](../lab/)", "[*a* `]`](<../lab/index.md>)"),
        ("[a](../lab/src/main.rs#L2)", "[a](<../source/lab/src/main.rs.md>)"),
        ("[a][r]\n\n[r]: page.md", "[a](<../docs/page.md>)\n\n[r]: page.md"),
        (
            "[![a](../lab/plot.svg)](page.md)",
            "[![a](<data:image/svg+xml;base64,PHN2Zy8+>)](<../docs/page.md>)",
        ),
    ] {
        assert_eq!(rewritten(link), expected);
    }
    let untouched = "[a](https://rustup.rs) [b](#page) <a@b.org> `[c](d)`\n```text\nx[i](j)\n```";
    assert_eq!(rewritten(untouched), untouched);
}

#[test]
fn a_linked_file_is_listed_unless_it_is_private() {
    let text = "[a](../lab/src/given/sum.rs) [b](../lab/src/solutions/mod.rs) \
                [c](../lab/src/given/../solutions/mod.rs) [d](../target/debug/notes.md)";
    let book = Value::from(book_with(text).unwrap()).to_string();
    assert!(book.contains("let b = 2;") && !book.contains("secret"), "{book}");
    assert!(rewritten(text).ends_with(") b c d"));

    let (_folder, repository) = course(&[("lab/SOLUTIONS.md", "# Secret")]);
    let error = fill(&repository, &[entry("lab/SOLUTIONS.md")]).unwrap_err();
    assert!(error.to_string().contains("must stay private"), "{error}");
}

#[test]
fn a_handout_leaves_out_what_it_lacks() {
    let (_folder, repository) =
        course(&[(PAGE, "# Page\n[Lab 9](../lab9/README.md) ![A plot](../lab9/plot.svg)")]);
    let part = |title| json!({"PartTitle": title});
    let outline =
        [part("Later"), entry("lab9/README.md"), part("Now"), entry("lab/README.md"), entry(PAGE)];
    let book = fill(&repository, &outline).unwrap();
    assert_eq!(book[0], part("Now"));
    assert_eq!(book[1]["Chapter"]["name"], "A lab");
    assert_eq!(
        book[2]["Chapter"]["content"],
        "# Page\nLab 9 *A plot (this copy of the course lacks the picture)*"
    );
}

#[test]
fn a_link_that_cannot_be_followed_names_its_page_and_the_cause() {
    for (link, cause) in [
        ("[a](stray.md)", "does not list that page"),
        ("[a](../../elsewhere.rs)", "outside the course"),
        ("![a](../lab/Cargo.toml)", "only PNG, JPEG and SVG"),
    ] {
        let error = format!("{:#}", book_with(link).unwrap_err());
        assert!(error.starts_with(PAGE) && error.contains(cause), "{error}");
    }
}

#[test]
fn the_contents_and_the_pages_must_agree() {
    assert_eq!(faults(&course(&[]).1).unwrap(), [""; 0]);
    let (_folder, repository) = course(&[(SUMMARY, "- [lab/README.md]()\n- [gone.md]()\n")]);
    let faults = faults(&repository).unwrap();
    assert!(faults[0].starts_with("docs/page.md: this page is not in the book"), "{faults:?}");
    assert!(faults[1].ends_with("there is no gone.md"), "{faults:?}");
}

#[test]
fn a_rust_block_must_quote_a_compiled_file() {
    let faults_of = |tag: &str, code: &str| {
        faults(&course(&[(PAGE, &format!("# Page\n\n```{tag}\n{code}\n```\n"))]).1).unwrap()
    };
    assert_eq!(faults_of("rust", "let a = 1;\nlet b = 2;"), [""; 0]);
    for (tag, code) in [
        ("rust", "let a = 5;"),
        ("rust", "a = 1;"),
        ("rust", "fn sum() {\n    let b = 2;"),
        ("rust", "let secret = 3;"),
        ("rust", "let unused = 4;"),
        ("rust,ignore", "let a = 5;"),
        ("rs", "let a = 5;"),
    ] {
        let faults = faults_of(tag, code);
        assert!(
            faults.len() == 1 && faults[0].starts_with("docs/page.md:3:"),
            "{code}: {faults:?}"
        );
    }
}

#[test]
fn a_fence_at_the_end_of_a_line_is_a_fault() {
    let faults = faults(&course(&[(PAGE, "# Page\n\n```text\n1 2 ```\n\nRules.\n")]).1).unwrap();
    assert_eq!(faults, ["docs/page.md:4: a fence must start its line"]);
}

#[test]
fn an_exercise_brings_its_statement_and_its_starter_into_the_book() {
    let catalog =
        "[[exercise]]\nname = 'a'\nlevel = 'basic'\nfile = 'a.rs'\nmanual = 'a.md'\nhints = []";
    let (_folder, repository) = course(&[
        ("lab/exercises.toml", catalog),
        ("lab/a.md", "# Task\n```rust\nfn a() {}\n```\n"),
        ("lab/src/a.rs", "fn a() {}\n"),
    ]);
    assert_eq!(faults(&repository).unwrap(), [""; 0]);
    let book = fill(&repository, &[entry("lab/README.md")]).unwrap();
    assert_eq!(book[0]["Chapter"]["sub_items"][0]["Chapter"]["name"], "Task");
}
