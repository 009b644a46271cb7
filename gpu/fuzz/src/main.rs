//! Feeds arbitrary bytes to the readers of fat binaries and PTX, and runs what they accept.
//!
//! `docs/ptx.md` says how to build it for libFuzzer. Built plainly, it tries the files that it is given.

#![cfg_attr(fuzzing, no_main)]

use warplab_emulator::{Caller, Config, Device, Language, MemoryKind, Shape, StreamId};
use warplab_ptx::{Module, Request};
use warplab_runtime::fatbin;

/// Larger parameters are refused, so there is no need to make them.
const MAX_ARGUMENT_BYTES: usize = 1 << 16;

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    try_input(bytes);
});

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    for path in std::env::args_os().skip(1) {
        let outcome = try_input(&std::fs::read(&path)?).map_or("is refused", |()| "runs");
        println!("{} {outcome}", path.display());
    }
    Ok(())
}

fn try_input(bytes: &[u8]) -> Option<()> {
    let text = fatbin::ptx(bytes).ok().or(str::from_utf8(bytes).ok())?;
    let module = Module::parse(text).ok()?;
    let mut device = Device::default();
    device.start(Config { step_limit: 1 << 12, memory_bytes: 1 << 16, ..Config::default() });
    let loaded = module.load(&mut device, Language::Cpp).ok()?;
    let kernel = loaded.kernel(loaded.kernel_names().next()?)?;
    let buffer = device.allocate(MemoryKind::Device, 256).ok()?;
    let argument = |len: usize| {
        buffer.to_le_bytes().into_iter().cycle().take(len.min(MAX_ARGUMENT_BYTES)).collect()
    };
    let request = Request {
        caller: Caller::here(),
        stream: StreamId::DEFAULT,
        grid: Shape([1, 1, 1]),
        block: Shape([2, 1, 1]),
        shared_bytes: 16,
        large_shared: false,
        grid_workspace: 0,
        arguments: kernel.parameter_sizes().into_iter().map(argument).collect(),
        buffers: Vec::new(),
    };
    kernel.launch(&mut device, request).ok()?;
    // The emulator takes a panic within a launch for the kernel's own, but PTX cannot panic.
    let findings = device.finish().findings;
    assert!(
        !findings.iter().any(|finding| finding.message.contains("` panicked: ")),
        "{findings:?}"
    );
    Some(())
}
