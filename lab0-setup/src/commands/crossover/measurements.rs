//! The times of one machine, and where its GPU overtakes its CPU.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::judge::crossover::Times;

/// What `crossover --save` wrote on a real GPU, or `null`.
const SHIPPED: &str = include_str!("../../../data/crossover.json");
const MAX_FILE_BYTES: u64 = 1 << 20;

/// One way to add two vectors.
pub struct Way {
    pub name: &'static str,
    pub milliseconds: fn(&Times) -> f64,
}

/// The CPU first.
pub const WAYS: [Way; 3] = [
    Way { name: "CPU, one core", milliseconds: |times| times.cpu_ms },
    Way { name: "GPU alone", milliseconds: |times| times.gpu_ms },
    Way { name: "GPU with transfers", milliseconds: |times| times.gpu_with_transfers_ms },
];

#[derive(Serialize, Deserialize)]
pub struct Measurements {
    pub gpu: String,
    pub cpu: String,
    /// The shortest first.
    pub rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub elements: usize,
    #[serde(flatten)]
    pub times: Times,
}

/// Where a way of the GPU's becomes faster than the CPU, and stays so.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "faster")]
pub enum Crossover {
    Always,
    /// Somewhere between two measured lengths; `elements` is where the plot's lines meet.
    From {
        elements: f64,
        between: [usize; 2],
    },
    /// The CPU is faster at the greatest length.
    Never,
}

impl Measurements {
    pub fn shipped() -> Result<Option<Self>> {
        let shipped: Option<Self> =
            serde_json::from_str(SHIPPED).context("data/crossover.json is damaged")?;
        shipped.iter().try_for_each(Self::check).context("data/crossover.json is damaged")?;
        Ok(shipped)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "it is over the limit of 1 MiB");
            let measurements: Self =
                serde_json::from_slice(&bytes).context("it is not what `--save` writes")?;
            measurements.check().map(|()| measurements)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Fails unless the rows can be drawn on logarithmic axes.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.rows.is_empty(), "there are no rows");
        ensure!(
            !self.hardware().contains(char::is_control),
            "the hardware's name holds a control character"
        );
        let mut previous = 0;
        for Row { elements, times } in &self.rows {
            ensure!(
                *elements > previous,
                "the lengths must be above 0 and rise, and {elements} does not"
            );
            for way in &WAYS {
                let time = (way.milliseconds)(times);
                ensure!(
                    (1e-9..=1e9).contains(&time),
                    "at {elements} elements a time is {time:?} ms, which no run takes"
                );
            }
            previous = *elements;
        }
        Ok(())
    }

    pub fn hardware(&self) -> String {
        format!("{} and {}", self.gpu, self.cpu)
    }

    pub fn crossover(&self, way: &Way) -> Crossover {
        let lead = |row: &Row| (row.times.cpu_ms / (way.milliseconds)(&row.times)).ln();
        let Some(last_loss) = self.rows.iter().rposition(|row| lead(row) <= 0.0) else {
            return Crossover::Always;
        };
        let [before, after, ..] = &self.rows[last_loss..] else { return Crossover::Never };
        let share = lead(before) / (lead(before) - lead(after));
        let (shorter, longer) = (before.elements as f64, after.elements as f64);
        Crossover::From {
            elements: shorter * (longer / shorter).powf(share),
            between: [before.elements, after.elements],
        }
    }
}
