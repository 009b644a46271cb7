//! The mdBook preprocessor that `book.toml` names, the pages' figures, and their checks. See `README.md`.

mod check;
mod contents;
mod figures;
mod links;
mod markdown;
mod repository;
#[cfg(test)]
mod tests;

use std::process::ExitCode;
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::repository::Repository;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    // mdBook starts a preprocessor in the folder of `book.toml`.
    let repository = Repository::open(".")?;
    let arguments: Vec<_> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => preprocess(&repository),
        ["supports", _renderer] => Ok(()),
        ["check"] => report(&[check::faults(&repository)?, figures::faults(&repository)?].concat()),
        ["figures"] => report(&figures::rewrite(&repository)?),
        _ => bail!("run `mdbook build`, or `cargo run -p book --` with `check` or `figures`"),
    }
}

fn report(faults: &[String]) -> Result<()> {
    ensure!(faults.is_empty(), "the pages have faults:\n{}", faults.join("\n"));
    Ok(())
}

/// mdBook writes its settings and the book as JSON, and reads the changed book back.
fn preprocess(repository: &Repository) -> Result<()> {
    let (_settings, mut book): (Value, Value) =
        serde_json::from_reader(io::stdin().lock()).context("this input is not mdBook's")?;
    let outline = book["items"].as_array().context("the book needs mdBook 0.5 or later")?;
    book["items"] = contents::fill(repository, outline)?.into();
    Ok(serde_json::to_writer(io::stdout().lock(), &book)?)
}
