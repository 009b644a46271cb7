//! What NVIDIA's assembler makes of PTX.

use std::env::consts::OS;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use course_copy::tools;
use lab_schema::terminal::print;

use super::listing::{BOLD, beside, sass_items, title};

/// The assembler repeats its complaint for each instruction.
const MOST_ERRORS: usize = 3;

/// Prints the SASS beside the `lines` of `source`, and each kernel's registers, as far as this machine has the tools.
pub fn show(ptx: &str, arch: &str, source: &str, lines: &[&str]) -> Result<()> {
    let Some(ptxas) = tools::find("ptxas") else {
        print(&lack("SASS, registers and spills", "`ptxas` and `nvdisasm`"));
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let [path, cubin] = ["kernels.ptx", "kernels.cubin"].map(|name| scratch.path().join(name));
    fs::write(&path, ptx)?;
    let (_, resources) = output(
        Command::new(ptxas)
            .args(["-v", "-lineinfo", &format!("-arch={arch}"), "-o"])
            .arg(&cubin)
            .arg(&path),
    )
    .with_context(|| format!("cannot assemble it for {arch}; `--arch` chooses another card"))?;
    if let Some(nvdisasm) = tools::find("nvdisasm") {
        let (sass, _) =
            output(Command::new(nvdisasm).args(["--print-code", "--print-line-info"]).arg(&cubin))?;
        let listing = beside(lines, sass_items(&sass, source));
        print(&format!("\n{BOLD}SASS for {arch}{BOLD:#}\n{listing}\n"));
    } else {
        print(&format!("{}\n\n{BOLD}Registers on {arch}{BOLD:#}", lack("SASS", "`nvdisasm`")));
    }
    for line in resources
        .lines()
        .map(|line| line.trim_start_matches("ptxas info").trim_start_matches([' ', ':']))
    {
        match line.strip_prefix("Function properties for ") {
            Some(kernel) => print(&title(kernel)),
            None if line.contains("spill") || line.starts_with("Used") => {
                print(&format!("  {line}"))
            }
            None => {}
        }
    }
    Ok(())
}

fn lack(what: &str, programs: &str) -> String {
    let repair = match OS {
        "linux" => "run `cargo lab setup --cuda --download-only`",
        "windows" => "install the CUDA toolkit",
        _ => "use Linux or Windows",
    };
    format!("\nTo see {what}, you need {programs}, but no GPU: {repair}.")
}

/// Standard output and standard error.
fn output(command: &mut Command) -> Result<(String, String)> {
    let output = command.output()?;
    let [text, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(
        output.status.success(),
        "{} failed:\n{}",
        command.get_program().display(),
        first_errors(&errors)
    );
    Ok((text, errors))
}

fn first_errors(said: &str) -> String {
    let is_remark = |line: &&str| line.starts_with("ptxas info") || line.contains(" warning :");
    Vec::from_iter(said.lines().filter(|line| !is_remark(line)).take(MOST_ERRORS)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_do_not_hide_an_error() {
        let remarks =
            "ptxas info    : 0 bytes gmem\nptxas k.ptx, line 9; warning : Unused\n".repeat(3);
        let error = "ptxas fatal   : Ptx assembly aborted due to errors";
        assert_eq!(first_errors(&(remarks + error)), error);
    }
}
