//! `gradescope`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use course_copy::release::Selection;
use course_copy::{Course, archive};
use course_grader::Rubric;
use lab_schema::terminal::print;
use lab_schema::{Language, output};

use super::handout::checked_files;

/// Without them, the points of answers in C++ stay pending, and Rust is marked all the same.
const GET_COMPILERS: &str = "target/debug/course setup --cuda || echo \"C++ will not be marked\"\n";

#[derive(Args)]
pub struct Options {
    /// The zip to write
    #[arg(default_value = "autograder.zip")]
    dest: PathBuf,
    /// The points for each exercise
    #[arg(long, value_name = "FILE")]
    rubric: PathBuf,
}

pub fn run(course: &Course, options: &Options) -> Result<()> {
    ensure!(
        options.dest.extension().is_some_and(|extension| extension == "zip"),
        "Gradescope takes a .zip"
    );
    output::check_for(&options.dest, &["zip"])?;
    let rubric = Rubric::read(course, &options.rubric)?;
    let selection = Selection { labs: rubric.labs(), solved: Vec::new() };
    let languages: &[_] =
        if rubric.accept_cuda { &[Language::Rust, Language::Cuda] } else { &[Language::Rust] };
    let mut files = archive::within("warplab", checked_files(course, &selection, languages)?);
    files.insert("rubric.toml".to_owned(), fs::read(&options.rubric)?);
    let compilers = if rubric.accept_cuda { GET_COMPILERS } else { "" };
    let setup = include_str!("gradescope/setup.sh").to_owned() + compilers;
    files.insert("setup.sh".to_owned(), setup.into());
    files.insert("run_autograder".to_owned(), include_str!("gradescope/run_autograder").into());
    output::write(&options.dest, &archive::to_zip(&files)?)?;
    let most = rubric.most_without_gpu();
    print(&format!("Wrote {}. Set the autograder's points to {most}.", options.dest.display()));
    if rubric.items.iter().any(|(_, points)| points.speed > 0.0) {
        print(
            "Gradescope has no GPU, so it leaves the speed points out, and tells students that they are pending.",
        );
    }
    if rubric.accept_cuda {
        print(
            "Its image gets NVIDIA's compilers, for the answers in C++. `accept_cuda = false` does without them.",
        );
    }
    Ok(())
}
