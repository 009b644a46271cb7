//! Tests of `--cuda` on the command line.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use common::checklist::State;
use common::harness::{Skipped, Test, run_as_lab_with};
use common::report::{Lack, Need, Practice, Report, Verdict};
use warplab::cpp::host;
use warplab::emulator::Kind;

const KERNEL: &str = include_str!("../basic/global_index.cu");
const WITH_HOST: &str = include_str!("../basic/vector_add.cu");
const COMPILER: &str = "WARPLAB_CPP_COMPILER";

type InFolder = fn(&Path) -> Result<()>;

pub fn all() -> Vec<Test> {
    let tests: [(&str, InFolder); 3] = [
        ("clang_compiles_a_kernel_whose_fault_is_found", clang_compiles_a_kernel),
        ("host_code_gets_the_checklist_and_a_page", host_code_gets_the_checklist_and_a_page),
        ("a_missing_compiler_is_no_verdict", a_missing_compiler_is_no_verdict),
    ];
    let in_a_folder = |test: InFolder| {
        let folder = tempfile::Builder::new().prefix("mes cours, été ").tempdir()?;
        skipped_without_compiler(test(folder.path()))
    };
    tests
        .map(|(name, test)| Test::skippable(format!("cpp::{name}"), move || in_a_folder(test)))
        .into()
}

pub fn skipped_without_compiler(ending: Result<()>) -> Result<Option<Skipped>> {
    match ending {
        Err(why) if why.downcast_ref().is_some_and(Lack::is_lasting) => {
            Ok(Some(Skipped(why.to_string())))
        }
        ending => ending.map(|()| None),
    }
}

/// Saves `text` as an editor on Windows would, and runs it.
fn run(folder: &Path, variables: &[(&str, &str)], text: &str, options: &str) -> Result<Verdict> {
    fs::write(folder.join("ça.cu"), format!("\u{FEFF}{}", text.replace('\n', "\r\n")))?;
    run_as_lab_with(variables, folder, &format!("--cuda ça.cu {options}"))?.1.and_then(Report::only)
}

fn line_of(text: &str, code: &str) -> u32 {
    text.lines().position(|line| line.contains(code)).expect("the file has that code") as u32 + 1
}

fn clang_compiles_a_kernel(folder: &Path) -> Result<()> {
    let run = |text: &str| run(folder, &[(COMPILER, "clang")], text, "--exercise global-index");
    let right = run(KERNEL)?;
    ensure!(
        right.findings.is_empty() && right.missed().count() == 0 && right.cases > 0,
        right.text
    );

    let wrong = run(&KERNEL.replace("i < indices_len", "i <= indices_len"))?;
    let found = wrong.findings.first().map(|found| (found.kind, &*found.file, found.line));
    ensure!(
        found == Some((Kind::OutOfBounds, "ça.cu", line_of(KERNEL, "indices[i] ="))),
        wrong.text
    );
    Ok(())
}

fn host_code_gets_the_checklist_and_a_page(folder: &Path) -> Result<()> {
    let message = "host code in C++ runs only on Linux".to_owned();
    ensure!(host::IS_SUPPORTED, Lack { needs: Need::Compiler, message });
    let upload = "cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice)";
    let careless = WITH_HOST
        .replace(&format!("CHECK({upload})"), upload)
        .replace("CHECK(cudaFree(device_a));", "");
    let options = "--exercise vector-add --size 5 --checklist --report page.html";
    let verdict = run(folder, &[], &careless, options)?;

    let lines = &verdict.checklist.as_ref().context(verdict.text.clone())?.lines;
    let says = |name: &str, state, words: &str| {
        let is_it = |line: &&Practice| line.name == name && line.state == state;
        lines.iter().find(is_it).is_some_and(|line| line.measurement.contains(words))
    };
    let ignored = format!("`cudaMemcpy` fails at ça.cu:{}", line_of(WITH_HOST, upload));
    ensure!(says("no CUDA error ignored", State::Missed, &ignored), verdict.text);
    ensure!(says("few transfers", State::Met, "3 copies"), verdict.text);
    ensure!(says("coalesced access", State::Met, ""), verdict.text);

    let leaked = verdict.warnings.iter().map(|warning| (warning.kind, warning.line));
    ensure!(leaked.eq([(Kind::Leak, line_of(WITH_HOST, "cudaMalloc(&device_a"))]), verdict.text);
    ensure!(verdict.findings.is_empty() && verdict.text.contains("warning[leak]"), verdict.text);
    let page = fs::read_to_string(folder.join("page.html"))?;
    for words in ["add_elements&lt;&lt;&lt;", "global load requests", ">leak<"] {
        ensure!(page.contains(words), "the page has no `{words}`");
    }
    Ok(())
}

fn a_missing_compiler_is_no_verdict(folder: &Path) -> Result<()> {
    let why = run(folder, &[(COMPILER, "absent")], KERNEL, "--exercise global-index").err();
    let lack = why.and_then(|why| why.downcast::<Lack>().ok()).context("nothing was lacking")?;
    ensure!(lack.needs == Need::Compiler && lack.message.contains("`absent`"), lack.message);
    Ok(())
}
