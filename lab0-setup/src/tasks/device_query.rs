//! Judges a device query against the course's own, on whichever device runs it.

use common::compare::Mismatch;
use common::{Answer, Case, Cost, Size, Sizes, Task, Values};
use serde::Serialize;
use serde_json::{Map, Value};
use warplab::cust::context::CurrentContext;
use warplab::cust::device::Device;
use warplab::{DeviceInfo, Result};

use super::{pack, unpack, untimed_sizes};

/// What a program needs to know of a device to size its launches.
#[derive(Serialize)]
pub struct Properties {
    pub name: String,
    /// Major and minor.
    pub compute_capability: (usize, usize),
    pub sm_count: usize,
    pub warp_size: usize,
    pub memory_bytes: usize,
    /// Without opting in to more.
    pub shared_bytes_per_block: usize,
    /// The most that a block may have.
    pub threads_per_block: usize,
    /// The most warps that all SMs together hold at one time.
    pub resident_warps: usize,
}

impl From<DeviceInfo> for Properties {
    fn from(info: DeviceInfo) -> Self {
        let (major, minor) = info.compute_capability;
        Self {
            name: info.name,
            compute_capability: (major as usize, minor as usize),
            sm_count: info.sm_count,
            warp_size: info.warp_size,
            memory_bytes: info.memory_bytes,
            shared_bytes_per_block: info.shared_bytes_per_block,
            threads_per_block: info.threads_per_block,
            resident_warps: info.threads_per_sm / info.warp_size * info.sm_count,
        }
    }
}

pub struct DeviceQuery(pub fn(Device) -> Result<Properties>);

impl Task for DeviceQuery {
    fn sizes(&self) -> Sizes {
        untimed_sizes("queries", 1..=1, &[1])
    }

    fn cost(&self, _: &Size) -> Cost {
        Cost::default()
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn is_about_printing(&self) -> bool {
        true
    }

    fn run(&self, _: &Case) -> Result<Answer> {
        let device = CurrentContext::get_device()?;
        let answer = pack(&[self.0(device)?, DeviceInfo::of(device)?.into()])?;
        let [found, _] = fields(&answer)?;
        found.iter().for_each(|(name, value)| println!("{name}: {value}"));
        Ok(answer)
    }

    fn judge(&self, _: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let [found, truth] = fields(answer)?;
        Ok(truth.iter().find(|(name, value)| found[*name] != **value).map(|(name, value)| {
            Mismatch::new(format!("`{name}` is {}, and should be {value}", found[name])).with_help(
                "ask the device, and mind whether an attribute is for a block or for an SM",
            )
        }))
    }
}

/// The student's properties, and the true ones.
fn fields(answer: &Answer) -> anyhow::Result<[Map<String, Value>; 2]> {
    unpack(answer)
}
