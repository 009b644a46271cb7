//! Times on a GPU, and how near they come to its limits.

use warplab::DeviceInfo;
use warplab::timing::KernelProfile;

use super::{BOLD, columns, figure};
use crate::exercise::Exercise;
use lab_task::{Cost, Size, Task, Timing};

/// One size of one exercise in `bench`.
pub struct Row {
    /// The exercise.
    pub name: &'static str,
    /// The size.
    pub size: Size,
    /// What that size takes.
    pub cost: Cost,
    /// How long it took.
    pub timing: Timing,
}

/// The speed of a run. Bytes are those that any solution must move: the input once, and the output.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Rates {
    /// Floating-point operations a second.
    pub flops: f64,
    /// Their share of the card's `f32` peak.
    pub flops_share: f64,
    /// Bytes a second.
    pub bandwidth: f64,
    /// Their share of the memory bus's peak.
    pub bandwidth_share: f64,
}

impl Rates {
    /// The rates of a run of this cost and time.
    pub fn new(cost: &Cost, milliseconds: f64, device: &DeviceInfo) -> Self {
        let per_second =
            |amount: f64| if milliseconds > 0.0 { amount / milliseconds * 1e3 } else { 0.0 };
        let (flops, bandwidth) =
            (per_second(cost.flops), per_second(cost.input_bytes + cost.output_bytes));
        Self {
            flops,
            flops_share: flops / device.peak_flops(),
            bandwidth,
            bandwidth_share: bandwidth / device.peak_bandwidth(),
        }
    }

    /// The rate that is nearer its limit, that limit's name, and the share of it.
    fn binding(&self) -> (String, &'static str, String) {
        let percent = |share: f64| format!("{}%", figure(100.0 * share));
        if self.flops_share > self.bandwidth_share {
            (
                format!("{} TFLOP/s", figure(self.flops / 1e12)),
                "arithmetic",
                percent(self.flops_share),
            )
        } else {
            (
                format!("{} GB/s", figure(self.bandwidth / 1e9)),
                "bandwidth",
                percent(self.bandwidth_share),
            )
        }
    }

    /// Such as "2821 GB/s, 84.2% of peak bandwidth".
    pub fn describe(&self, task: &dyn Task) -> String {
        let (rate, limit, share) = self.binding();
        if task.is_bound_by_peaks() { format!("{rate}, {share} of peak {limit}") } else { rate }
    }
}

/// The resources of each kernel.
pub(super) fn kernel_lines(timing: &Timing) -> impl Iterator<Item = String> {
    timing.kernels.iter().map(|KernelProfile { name, registers, local_bytes, shared_bytes, occupancy, .. }| {
        format!(
            "`{name}`: {registers} registers, {local_bytes} bytes spilled or local, {shared_bytes} bytes shared, {:.0}% occupancy",
            100.0 * occupancy
        )
    })
}

/// The rows of one exercise.
pub fn table(exercise: &Exercise, rows: &[Row], device: &DeviceInfo) -> String {
    let peer = rows.iter().find_map(|row| row.timing.peer.as_deref());
    let has_copies = rows.iter().any(|row| row.timing.copy_milliseconds.is_some());
    let mut heading: Vec<_> = ["size", "ms", "rate"].map(str::to_owned).into();
    let has_peak = exercise.task.is_bound_by_peaks();
    heading.extend(has_peak.then(|| "of peak".to_owned()));
    heading.extend(has_copies.then(|| "copies, ms".to_owned()));
    heading.extend(
        peer.iter().flat_map(|peer| [format!("{peer}, ms"), "speed against it".to_owned()]),
    );
    heading.extend(rows.iter().any(|row| row.timing.note.is_some()).then(|| "note".to_owned()));

    let mut table = vec![heading];
    for Row { size, cost, timing, .. } in rows {
        let (rate, _, share) = Rates::new(cost, timing.milliseconds, device).binding();
        let mut cells = vec![size.to_string(), figure(timing.milliseconds), rate];
        cells.extend(has_peak.then_some(share));
        cells.extend(timing.copy_milliseconds.map(figure));
        match timing.peer_milliseconds {
            Some(time) => {
                cells.extend([figure(time), format!("{:.3}×", time / timing.milliseconds)])
            }
            None => cells.extend(peer.map(|_| "not found".to_owned())),
        }
        cells.extend(timing.note.clone());
        table.push(cells);
    }
    let kernels = rows.last().into_iter().flat_map(|row| kernel_lines(&row.timing));
    let body: String =
        columns(&table).into_iter().chain(kernels).map(|line| format!("\n  {line}")).collect();
    format!("\n{BOLD}{}{BOLD:#} ({}){body}", exercise.name, exercise.level)
}
