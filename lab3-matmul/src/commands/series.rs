//! Several kernels, timed at one size on one GPU: what `sweep` and `ladder` both show.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use common::matmul::cost;
use common::render::{self, columns, figure};
use common::{Context, Size, output};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::plot;

/// The length of the longest bar, in characters.
const BAR: f64 = 24.0;

#[derive(Args)]
pub struct Files {
    /// Also draw the speeds
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Series {
    pub gpu: String,
    pub size: Size,
    /// `None` if the machine has no cuBLAS.
    pub cublas_ms: Option<f64>,
    pub rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// With any pre-pass.
    pub ms: f64,
    pub registers: usize,
    pub spilled_bytes: usize,
    pub occupancy: f64,
}

/// What the emulator predicts a speed from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// Values from global memory, for each multiply-add.
    pub global_loads: f64,
    /// Wavefronts of shared loads, for 1,024 multiply-adds.
    pub wavefronts: f64,
}

impl Series {
    /// A series from `data/`, which holds what `--json` printed under "series" on a real GPU.
    pub fn shipped(text: &str) -> Result<Self> {
        serde_json::from_str(text).context("the times in lab3-matmul/data are damaged")
    }

    /// In TFLOP/s.
    pub fn rate(&self, milliseconds: f64) -> f64 {
        cost(&self.size).flops / milliseconds / 1e9
    }

    pub fn title(&self) -> String {
        format!("C = A·B at {} on {}", self.size.to_string().replace('x', "×"), self.gpu)
    }

    /// A table with a bar for each row. `heading` is that of the rows' names.
    pub fn text(&self, heading: &str) -> String {
        let headings =
            [heading, "global", "shared", "registers", "spilled", "occupancy", "ms", "TFLOP/s"];
        let mut table = vec![Vec::from(headings.map(str::to_owned))];
        table[0].extend(self.cublas_ms.map(|_| "cuBLAS".to_owned()));
        for row in &self.rows {
            let mut cells = vec![
                row.name.clone(),
                figure(row.counts.global_loads),
                figure(row.counts.wavefronts),
                row.registers.to_string(),
                row.spilled_bytes.to_string(),
                format!("{:.0}%", 100.0 * row.occupancy),
                figure(row.ms),
                figure(self.rate(row.ms)),
            ];
            cells.extend(self.cublas_ms.map(|cublas| format!("{:.2}×", cublas / row.ms)));
            table.push(cells);
        }
        let best = self.rows.iter().map(|row| row.ms).fold(f64::INFINITY, f64::min);
        let bars = self.rows.iter().map(|row| "█".repeat((BAR * best / row.ms).ceil() as usize));
        let lines = columns(&table).into_iter().zip([String::new()].into_iter().chain(bars));
        let body: String =
            lines.map(|(line, bar)| format!("\n  {line}  {bar}").trim_end().to_owned()).collect();
        format!(
            "{}:{body}\n\n  global: values loaded per multiply-add. shared: wavefronts of loads per 1,024 multiply-adds.\n  spilled: bytes for each thread. cuBLAS: the speed against its fp32 product.",
            self.title()
        )
    }
}

impl Files {
    /// Fails before anything is measured.
    pub fn check(&self) -> Result<()> {
        let Some(plot) = &self.plot else { return Ok(()) };
        let is_svg = plot.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
        ensure!(is_svg, "the plot is an SVG picture, so {} must end in .svg", plot.display());
        output::check_writable(plot)
    }

    /// Prints `series`, which is this machine's if it has a GPU, and draws it if that was asked for.
    pub fn show(&self, series: &Series, heading: &str, context: &Context<'_>) -> Result<()> {
        let is_shipped = context.settings.gpu.is_none();
        if let Some(path) = &self.plot {
            output::write(path, plot::svg(series)?.as_bytes())?;
        }
        if context.json {
            let source = if is_shipped { "shipped" } else { "measured" };
            let fields = [("source", json!(source)), ("series", json!(series))];
            render::print(&render::json::object(&context.heading, context.settings.seed, fields));
            return Ok(());
        }
        let source = if is_shipped {
            "These times ship with the course. They are not this machine's, nor your code's."
                .to_owned()
        } else {
            context.heading.text()
        };
        render::print(&format!("{source}\n\n{}", series.text(heading)));
        if let Some(path) = &self.plot {
            render::print(&format!("\nThe plot is in {}", path.display()));
        }
        Ok(())
    }
}
