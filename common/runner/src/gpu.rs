//! Chooses the GPU.

use anyhow::{Result, anyhow, ensure};
use lab_schema::Backend;
use warplab::NoGpu;

use crate::check::Gpu;
use crate::heading::Heading;
use crate::lab::Lab;

/// The GPU that `--backend` and `--device` come to. `heading` gets its name, or the reason why there is none.
pub fn choose_gpu(
    lab: &Lab,
    backend: Backend,
    device: Option<u32>,
    heading: &mut Heading,
) -> Result<Option<Gpu>> {
    if backend == Backend::Emulator {
        return Ok(None);
    }
    match find_gpu(lab, device.unwrap_or(0)) {
        Ok(gpu) => {
            heading.gpu = Some(gpu.info.name.clone());
            Ok(Some(gpu))
        }
        // Whoever names a device wants that device.
        Err(why) if backend == Backend::Gpu || device.is_some() => {
            Err(why.context("cannot use a GPU"))
        }
        Err(why) => {
            heading.needs_attention =
                !matches!(why.downcast_ref(), Some(NoGpu::NoDriver | NoGpu::NoDevice));
            heading.why_no_gpu = Some(why.to_string());
            Ok(None)
        }
    }
}

/// The GPU with this number, if this program can use it.
pub fn find_gpu(lab: &Lab, ordinal: u32) -> Result<Gpu> {
    warplab::probe()?;
    let info = warplab::usable_gpu(ordinal).map_err(|error| anyhow!("{:#}", error.cause()))?;
    ensure!(
        lab.has_gpu_code,
        "{} is there, but this program was built without `rust-src`. Run `cargo lab setup` to enable it",
        info.name
    );
    Ok(Gpu { ordinal, info })
}
