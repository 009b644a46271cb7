//! The `query` command.

use std::process::ExitCode;

use anyhow::Result;
use common::{Context, render};
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;
use serde_json::json;
use warplab::cust::device::Device;
use warplab::emulator::Config;
use warplab::{BoundsChecks, DeviceInfo, Error, Session};

use super::generation::{self, GENERATIONS};

#[derive(Serialize)]
struct Entry {
    /// What `--device` takes; `None` for the emulator.
    ordinal: Option<u32>,
    is_emulator: bool,
    #[serde(flatten)]
    info: DeviceInfo,
    generation: Option<&'static str>,
    runs_the_labs: bool,
}

impl Entry {
    fn new(ordinal: Option<u32>, info: DeviceInfo) -> Self {
        Self {
            ordinal,
            is_emulator: ordinal.is_none(),
            generation: ordinal.map(|_| generation::name_of(info.compute_capability)),
            runs_the_labs: generation::runs_the_labs(info.compute_capability),
            info,
        }
    }
}

pub fn run(context: &Context<'_>) -> Result<ExitCode> {
    let heading = &context.heading;
    // A card that the labs cannot use is listed too. If the driver fails, the heading says why.
    let mut entries = match (&context.settings.gpu, &heading.why_no_gpu) {
        (Some(gpu), _) => gpus(gpu.ordinal).map_err(Error::into_anyhow)?,
        (None, Some(_)) => gpus(0).unwrap_or_default(),
        (None, None) => Vec::new(),
    };
    entries.push(emulator().map_err(Error::into_anyhow)?);

    if context.json {
        let fields = [("devices", json!(entries)), ("generations", json!(GENERATIONS))];
        render::print(&render::json::object(heading, context.settings.seed, fields));
    } else {
        let parts = [heading.text()].into_iter().chain(entries.iter().map(describe));
        render::print(&parts.chain([generations()]).collect::<Vec<_>>().join("\n\n"));
    }
    Ok(ExitCode::SUCCESS)
}

/// A session on one GPU can ask about all of them.
fn gpus(session_on: u32) -> warplab::Result<Vec<Entry>> {
    let _session = Session::gpu(session_on, BoundsChecks::On)?;
    let entry =
        |ordinal| Ok(Entry::new(Some(ordinal), DeviceInfo::of(Device::get_device(ordinal)?)?));
    (0..Device::num_devices()?).map(entry).collect()
}

fn emulator() -> warplab::Result<Entry> {
    let _session = Session::emulated(Config::default())?;
    Ok(Entry::new(None, DeviceInfo::current()?))
}

fn describe(entry: &Entry) -> String {
    let info = &entry.info;
    let (major, minor) = info.compute_capability;
    let bytes = |bytes: usize| HumanBytes(bytes as u64).to_string();
    let hardware = |text: String| if entry.is_emulator { "not emulated".to_owned() } else { text };
    let supports = match generation::of(info.compute_capability) {
        _ if entry.is_emulator => {
            "all that the labs' kernels use; it counts, and does not time".to_owned()
        }
        Some(generation) => format!("{}, and earlier features", generation.adds),
        None => "unknown".to_owned(),
    };
    let runs =
        if entry.runs_the_labs { "yes" } else { "no: they need 7.0, so the emulator runs them" };
    let rows = [
        (
            "compute capability",
            format!("{major}.{minor} ({})", entry.generation.unwrap_or("emulated on the CPU")),
        ),
        ("supports", supports),
        ("runs the labs", runs.to_owned()),
        ("SMs", info.sm_count.to_string()),
        ("warp size", info.warp_size.to_string()),
        ("threads per block", info.threads_per_block.to_string()),
        ("threads per SM", info.threads_per_sm.to_string()),
        ("registers per SM", HumanCount(info.registers_per_sm as u64).to_string()),
        (
            "shared memory per block",
            format!(
                "{}, or {} by opting in",
                bytes(info.shared_bytes_per_block),
                bytes(info.shared_bytes_opt_in)
            ),
        ),
        ("memory", bytes(info.memory_bytes)),
        ("L2 cache", hardware(bytes(info.l2_bytes))),
        (
            "memory bus",
            hardware(format!(
                "{} bits, at most {:.0} GB/s",
                info.bus_bits,
                info.peak_bandwidth() / 1e9
            )),
        ),
        ("driver", hardware(format!("CUDA {}.{}", info.driver.0, info.driver.1))),
    ];
    let title =
        entry.ordinal.map_or(info.name.clone(), |ordinal| format!("GPU {ordinal}: {}", info.name));
    rows.iter().fold(title, |text, (name, value)| format!("{text}\n  {name:25}{value}"))
}

fn generations() -> String {
    let line = |[name, from, cards, runs, adds]: [&str; 5]| {
        format!("{name:12}{from:6}{cards:14}{runs:10}{adds}")
    };
    let rows = GENERATIONS.iter().map(|generation| {
        let first = *generation.span.start();
        let runs = if generation::runs_the_labs(first) { "yes" } else { "no" };
        line([
            generation.name,
            &format!("{}.{}", first.0, first.1),
            generation.cards,
            runs,
            generation.adds,
        ])
    });
    let heading = line(["Generation", "From", "Cards", "Labs run", "Adds"]);
    [heading].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}
