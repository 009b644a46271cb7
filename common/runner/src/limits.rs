//! Refuses a size before it can exhaust the machine.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::HumanBytes;
use lab_schema::playground::positive;
use sysinfo::System;
use warplab::DeviceInfo;

use lab_task::{Cost, Resident};

const GIB: f64 = (1u64 << 30) as f64;
/// Any machine has this much memory to spare, whatever it says.
const LEAST_MEMORY: f64 = GIB / 16.0;
/// A rough rate, only for putting steps into words.
const STEPS_PER_SECOND: f64 = 3e7;
/// The race check keeps 52 bytes for each 4 that a kernel may write.
const SHADOW_FACTOR: f64 = 13.0;

/// How much a run may take.
#[derive(Args, Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most work to start in the emulator; a step is about one loop iteration of one thread
    #[arg(long, global = true, env = "WARPLAB_MAX_STEPS", value_name = "STEPS", default_value = "4e9", value_parser = positive)]
    pub max_steps: f64,

    /// The most host memory to plan for, in GiB [default: what is available]
    #[arg(long, global = true, env = "WARPLAB_MAX_MEMORY", value_name = "GIB", value_parser = positive)]
    pub max_memory: Option<f64>,

    /// How long code may run without a sign of progress; large sizes get more
    #[arg(long, global = true, env = "WARPLAB_TIMEOUT", value_name = "SECONDS", default_value = "10", value_parser = positive)]
    pub timeout: f64,
}

impl Limits {
    /// The defaults, or what the environment sets.
    pub fn from_env() -> Result<Self, clap::Error> {
        let matches =
            Self::augment_args(clap::Command::new("limits")).try_get_matches_from(["limits"])?;
        clap::FromArgMatches::from_arg_matches(&matches)
    }

    /// The host memory that a run may use.
    pub(crate) fn memory_bytes(&self) -> f64 {
        self.max_memory.map_or_else(|| LEAST_MEMORY.max(available_memory() as f64), |gib| gib * GIB)
    }

    pub(crate) fn admit_to_emulator(&self, cost: &Cost) -> Result<()> {
        let Resident { host_bytes, device_bytes } = resident(cost);
        self.admit_to_host(host_bytes + device_bytes + SHADOW_FACTOR * cost.output_bytes)?;
        ensure!(
            cost.steps <= self.max_steps,
            "it needs about {:.1e} steps in the emulator (roughly {}), and the limit is {:.1e}; raise it with `--max-steps {:.0e}`",
            cost.steps,
            indicatif::HumanDuration(
                Duration::try_from_secs_f64(cost.steps / STEPS_PER_SECOND)
                    .unwrap_or(Duration::from_secs(1 << 40))
            ),
            self.max_steps,
            cost.steps * 2.0
        );
        Ok(())
    }

    pub(crate) fn admit_to_gpu(&self, cost: &Cost, gpu: &DeviceInfo) -> Result<()> {
        let Resident { host_bytes, device_bytes } = resident(cost);
        let (needed, present) =
            (HumanBytes(device_bytes as u64), HumanBytes(gpu.memory_bytes as u64));
        ensure!(
            needed.0 < present.0,
            "it needs {needed} on the GPU, and {} has {present}",
            gpu.name
        );
        self.admit_to_host(host_bytes)
    }

    /// A dry run holds the input on the host, on its way to the device, and there.
    pub fn admit_to_estimate(&self, cost: &Cost) -> Result<()> {
        self.admit_to_host((3.0 * cost.input_bytes).min(resident(cost).host_bytes))
    }

    fn admit_to_host(&self, bytes: f64) -> Result<()> {
        // Asking the system takes a moment.
        if self.max_memory.is_none() && bytes < LEAST_MEMORY {
            return Ok(());
        }
        let limit = self.memory_bytes();
        ensure!(
            bytes <= limit,
            "it needs about {:.1} GiB of memory, and the limit is {:.1} GiB; if the machine has more, say so with `--max-memory GIB`",
            bytes / GIB,
            limit / GIB
        );
        Ok(())
    }

    /// The steps after which an emulated run counts as endless: many times what a plain solution takes.
    pub(crate) fn step_limit(&self, cost: &Cost) -> u64 {
        (2e7 + 16.0 * cost.steps) as u64
    }

    /// A compiler gives no sign of progress, and nvcc takes most of a minute over CUB on a slow machine.
    pub(crate) fn patience_with_compiler(&self) -> Duration {
        Duration::try_from_secs_f64(18.0 * self.timeout).unwrap_or(Duration::MAX)
    }

    /// A dry run makes its input, but computes next to nothing.
    pub(crate) fn patience_with_estimate(&self, cost: &Cost) -> Duration {
        self.patience(&Cost { flops: 0.0, ..*cost }).saturating_mul(3)
    }

    /// How long a worker may be silent: a slow card and a slow host get time for the size itself.
    pub(crate) fn patience(&self, cost: &Cost) -> Duration {
        let seconds =
            self.timeout + cost.flops / 2e9 + (cost.input_bytes + cost.output_bytes) / 2e7;
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }
}

/// The worker and the judge each hold the input, and the oracle holds it again in `f64`.
fn resident(cost: &Cost) -> Resident {
    let device_bytes = cost.input_bytes + cost.output_bytes;
    cost.resident.unwrap_or(Resident { host_bytes: 7.0 * device_bytes, device_bytes })
}

fn available_memory() -> u64 {
    // One thread asks at a time, since Wine tells a second one that there is no memory.
    static SYSTEM: LazyLock<Mutex<System>> = LazyLock::new(|| Mutex::new(System::new()));
    let mut system = SYSTEM.lock().unwrap_or_else(PoisonError::into_inner);
    system.refresh_memory();
    let container = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(container)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    #[test]
    fn threads_that_ask_at_once_are_all_told_of_some_memory() {
        const THREADS: usize = 32;
        let together = Barrier::new(THREADS);
        thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| {
                    together.wait();
                    assert_ne!(available_memory(), 0);
                });
            }
        });
    }
}
