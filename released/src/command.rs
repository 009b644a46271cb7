//! Runs a program to its end.

use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Each method's error holds all that the program said.
pub trait Run {
    /// Its standard output. It must succeed.
    fn bytes(&mut self) -> Result<Vec<u8>>;

    /// The same, as text.
    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.bytes()?)?)
    }

    /// The JSON that it prints, whatever its exit status.
    fn json(&mut self) -> Result<Value>;
}

impl Run for Command {
    fn bytes(&mut self) -> Result<Vec<u8>> {
        let output = finish(self)?;
        ensure!(
            output.status.success(),
            "{} ended with {}:\n{}{}",
            name_of(self),
            output.status,
            prose(&output.stdout),
            prose(&output.stderr)
        );
        Ok(output.stdout)
    }

    fn json(&mut self) -> Result<Value> {
        let output = finish(self)?;
        serde_json::from_slice(&output.stdout).with_context(|| {
            let said = prose(&output.stdout) + &prose(&output.stderr);
            format!("{} printed no JSON:\n{said}", name_of(self))
        })
    }
}

/// Says where the time goes, since CI has little.
fn finish(command: &mut Command) -> Result<Output> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("cannot start {}", name_of(command)))?;
    if let seconds @ 2.. = start.elapsed().as_secs() {
        eprintln!("{seconds:4} s  {}", name_of(command));
    }
    Ok(output)
}

fn name_of(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    format!("`{:.160}`", line.replace(&format!("{}/", crate::repository().display()), ""))
}

/// Without cargo's messages for programs, of which there are hundreds.
fn prose(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    text.split_inclusive('\n').filter(|line| !line.starts_with(r#"{"reason":"#)).collect()
}
