//! Several kernels, timed at one size on one GPU: what `sweep` and `ladder` both show.

use anyhow::{Context as _, Result};
use common::matmul::cost;
use common::render::{self, figure};
use common::{Context, Size};
use lab_ladder::{Files, Ladder, Rung, Source};
use serde::{Deserialize, Serialize};
use serde_json::json;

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
    /// A series from `data/`, which holds what `--save` kept on a real GPU.
    pub fn shipped(text: &str) -> Result<Self> {
        serde_json::from_str(text).context("the times in lab3-matmul/data are damaged")
    }

    /// In TFLOP/s.
    fn rate(&self, milliseconds: f64) -> f64 {
        cost(&self.size).flops / milliseconds / 1e9
    }

    /// `heading` is that of the rows' names.
    pub fn ladder(&self, heading: &str) -> Ladder {
        let headings =
            [heading, "global", "shared", "registers", "spilled", "occupancy", "ms", "TFLOP/s"];
        let headings = headings.into_iter().chain(self.cublas_ms.map(|_| "cuBLAS"));
        let rung = |row: &Row| {
            let mut cells = vec![
                figure(row.counts.global_loads),
                figure(row.counts.wavefronts),
                row.registers.to_string(),
                row.spilled_bytes.to_string(),
                format!("{:.0}%", 100.0 * row.occupancy),
                figure(row.ms),
                figure(self.rate(row.ms)),
            ];
            cells.extend(self.cublas_ms.map(|cublas| format!("{:.2}×", cublas / row.ms)));
            Rung { name: row.name.clone(), cells, speeds: vec![self.rate(row.ms)] }
        };
        Ladder {
            title: format!("C = A·B at {} on {}", self.size.to_string().replace('x', "×"), self.gpu),
            unit: "TFLOP/s",
            sizes: Vec::new(),
            headings: headings.map(str::to_owned).collect(),
            rungs: self.rows.iter().map(rung).collect(),
            peer: self.cublas_ms.map(|time| ("cuBLAS fp32", self.rate(time))),
            key: "global: values loaded per multiply-add. shared: wavefronts of loads per 1,024 multiply-adds.\n\
                  spilled: bytes for each thread. cuBLAS: the speed against its fp32 product."
                .to_owned(),
        }
    }

    /// Prints the series, which is this machine's if it has a GPU, and writes the files that were asked for.
    pub fn show(&self, heading: &str, files: &Files, context: &Context<'_>) -> Result<()> {
        let ladder = self.ladder(heading);
        let written = files.write(self, || ladder.svg())?;
        let (source, origin) = match context.settings.gpu {
            Some(_) => (Source::Measured, context.heading.text()),
            None => (
                Source::Shipped,
                "These times ship with the course. They are not this machine's, nor your code's."
                    .to_owned(),
            ),
        };
        render::print(&if context.json {
            let fields = [("source", json!(source)), ("series", json!(self))];
            render::json::object(&context.heading, context.settings.seed, fields)
        } else {
            format!("{origin}\n\n{}{written}", ladder.text())
        });
        Ok(())
    }
}
