//! Text for a terminal, so that a lab and `cargo lab` look alike.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};

use crate::words::Status;

/// The colour of a verdict.
pub fn style_of(status: Status) -> Style {
    let colour = match status {
        Status::Passed => AnsiColor::Green,
        Status::Failed => AnsiColor::Red,
        Status::Todo => AnsiColor::Cyan,
        Status::Slow => AnsiColor::Yellow,
    };
    colour.on_default().bold()
}

/// Why standard output could not be written, the first time that it could not.
static UNPRINTED: OnceLock<io::Error> = OnceLock::new();

/// Prints a line, without colours unless on a terminal. If that fails the work goes on, and [`exit_code`]
/// says so. A reader that has gone, as `head` does, is no failure.
pub fn print(text: &str) {
    if let Err(error) = writeln!(anstream::stdout(), "{text}")
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        UNPRINTED.get_or_init(|| error);
    }
}

/// The exit status of a program that ends with `result`. An error is shown, and gives 2, as does output
/// that could not be printed.
pub fn exit_code(result: anyhow::Result<ExitCode>) -> ExitCode {
    let result = result.and_then(|code| match UNPRINTED.get() {
        Some(why) => Err(anyhow::anyhow!("cannot write to standard output: {why}")),
        None => Ok(code),
    });
    result.unwrap_or_else(|why| {
        let _ = writeln!(anstream::stderr(), "{}", error(&why));
        ExitCode::from(2)
    })
}

/// A report without its colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// What a stranger wrote, or their code printed, must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "?")
}

/// An error, as rustc would head it.
pub fn error(error: &anyhow::Error) -> String {
    let style = style_of(Status::Failed);
    format!("{style}error{style:#}: {error:#}")
}

/// To three significant digits, without an exponent or needless zeros.
pub fn figure(value: f64) -> String {
    let decimals =
        if value.is_normal() { (2 - value.abs().log10().floor() as i32).clamp(0, 9) } else { 0 };
    let text = format!("{value:.*}", decimals as usize);
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        text
    }
}

/// Lines up `rows` in columns: the first on the left, the others on the right.
pub fn columns(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(0)),
            _ => format!("{cell:>0$}", width(column) + 3),
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        assert_eq!(
            [0.0, 0.015625, 2.0, 31.96, 12345.6, 100.0].map(figure),
            ["0", "0.0156", "2", "32", "12346", "100"]
        );
    }

    #[test]
    fn a_strangers_text_cannot_steer_the_terminal() {
        assert_eq!(printable("a\x1b[2J\n"), "a?[2J\n");
    }
}
