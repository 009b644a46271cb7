//! Judges a device query against the course's own, on whichever device runs it.

use common::compare::Mismatch;
use common::cpp::{Char, Source, Struct, call};
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use serde_json::{Map, Value};
use warplab::cust::context::CurrentContext;
use warplab::cust::device::Device;
use warplab::{DeviceInfo, Result};

use super::packing::{pack, unpack};
use super::sizes::untimed_sizes;
use crate::given::device_query::Properties;

pub fn judge(query: fn(Device) -> Result<Properties>) -> Judge {
    Judge::new(DeviceQuery(query))
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|device| {
        let mut found =
            Struct(in_cpp::Properties { name: [Char(0); 256], numbers: [usize::MAX; 8] });
        call!(query(device = device.as_raw(), properties = &mut found))?;
        let in_cpp::Properties { name, numbers } = found.0;
        let [
            major,
            minor,
            sm_count,
            warp_size,
            memory_bytes,
            shared_bytes_per_block,
            threads_per_block,
            resident_warps,
        ] = numbers;
        Ok(Properties {
            name: Char::text_of(&name),
            compute_capability: (major, minor),
            sm_count,
            warp_size,
            memory_bytes,
            shared_bytes_per_block,
            threads_per_block,
            resident_warps,
        })
    })
}

mod in_cpp {
    /// As in `given/device_query.cuh`.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Properties {
        pub name: [super::Char; 256],
        pub numbers: [usize; 8],
    }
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
