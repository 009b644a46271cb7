//! The one device, and its settings.

use warplab_emulator::limits;

use crate::linux::call::{Call, Out, give};
use crate::linux::failure::{Code, Outcome, require};

/// The numbers of `cudaLimit`, and what each is at first on an H100.
const LIMITS: [usize; 7] = [1024, 8_650_752, 8 << 20, 2, 2048, 64, 0];
/// The number after the last of `cudaDeviceAttr`, with room for later releases.
const ATTRIBUTES: u32 = 256;

pub fn check(device: i32) -> Outcome {
    match device {
        0 => Ok(()),
        _ => Err(Code::InvalidDevice.because("the emulator has only device 0")),
    }
}

pub fn attribute(value: Out<'_, i32>, attribute: u32, device: i32) -> Outcome {
    check(device)?;
    require((1..ATTRIBUTES).contains(&attribute), "there is no such attribute")?;
    give(value, warplab_driver::attribute(attribute))
}

impl Call<'_> {
    /// The properties that are no attributes. The shim fills in the others.
    pub fn describe_device(
        &mut self,
        device: i32,
        name: Out<'_, [u8; 256]>,
        memory: Out<'_, usize>,
    ) -> Outcome {
        check(device)?;
        give(
            name,
            std::array::from_fn(|at| limits::NAME.as_bytes().get(at).copied().unwrap_or(0)),
        )?;
        give(memory, self.device.memory_info().1)
    }

    pub fn limit(&mut self, limit: u32) -> Outcome<&mut usize> {
        let unknown = || Code::UnsupportedLimit.because("there is no such limit");
        let initial = LIMITS.get(limit as usize).ok_or_else(unknown)?;
        Ok(self.state.limits.entry(limit).or_insert(*initial))
    }

    /// Frees all that the program has, and ends a kernel's fault.
    pub fn reset(&mut self) {
        // A fault is in the report.
        let _ = self.device.wait_for_all();
        self.device.recover();
        self.free_all();
        self.destroy_all_handles();
        self.state.limits.clear();
        self.state.modules.reset();
    }
}
