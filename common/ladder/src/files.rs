//! The options `--plot` and `--save`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use lab_schema::output;
use serde::Serialize;

/// Where a command's figures come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// This run.
    Measured,
    /// The course's own files.
    Shipped,
    /// A file of the user's.
    File,
}

/// The files that a command is to write.
#[derive(Args)]
pub struct Files {
    /// Also draw the figures
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,

    /// Keep the figures that this run measures; needs a GPU
    #[arg(long, value_name = "FILE.json")]
    pub save: Option<PathBuf>,
}

impl Files {
    /// Fails before anything is measured if a file could not be written.
    pub fn check(&self) -> Result<()> {
        if let Some(plot) = &self.plot {
            let is_svg = plot.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
            ensure!(is_svg, "the plot is an SVG picture, so {} must end in .svg", plot.display());
            ensure!(self.save.as_ref() != Some(plot), "`--plot` and `--save` name the same file");
            output::check_for(plot, &["svg"])?;
        }
        self.save.as_deref().map_or(Ok(()), |path| output::check_for(path, output::JSON))
    }

    /// Writes them, and returns a line about each, for the end of a report.
    pub fn write(
        &self,
        figures: &impl Serialize,
        svg: impl FnOnce() -> Result<String>,
    ) -> Result<String> {
        let mut lines = String::new();
        if let Some(path) = &self.save {
            output::write(path, (serde_json::to_string_pretty(figures)? + "\n").as_bytes())?;
            lines += &format!("\nThe figures are in {}", path.display());
        }
        if let Some(path) = &self.plot {
            output::write(path, svg()?.as_bytes())?;
            lines += &format!("\nThe plot is in {}", path.display());
        }
        Ok(if lines.is_empty() { lines } else { format!("\n{lines}") })
    }
}
