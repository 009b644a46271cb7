//! Runs a program in the emulator.

use warplab_emulator::{Caller, Device, Language, MemoryKind, Report, Shape, StreamId};
use warplab_ptx::{Module, Request};

use crate::program::{ENTRY, Program};

/// The output of a program that has no fault.
pub fn run(program: &Program) -> Vec<u64> {
    let (output, report) = launch(&program.ptx(), program);
    let name = &program.checks[0].name;
    assert!(report.unsupported.is_none(), "in the program of {name}: {:?}", report.unsupported);
    assert!(report.findings.is_empty(), "in the program of {name}: {:?}", report.findings);
    output
}

/// Runs any PTX with the launch and the buffers of `program`.
pub fn launch(ptx: &str, program: &Program) -> (Vec<u64>, Report) {
    let mut device = Device::default();
    let loaded = Module::parse(ptx).unwrap().load(&mut device, Language::Cpp).unwrap();
    let mut output = vec![0; program.output_words];
    let buffers = [&program.input, &output].map(|words| {
        let address = device.allocate(MemoryKind::Device, 8 * words.len().max(1)).unwrap();
        device.upload(address, bytemuck::cast_slice(words), None).unwrap();
        address
    });
    let request = Request {
        caller: Caller::here(),
        stream: StreamId::DEFAULT,
        grid: Shape([program.blocks, 1, 1]),
        block: Shape([program.threads, 1, 1]),
        shared_bytes: 0,
        large_shared: false,
        grid_workspace: 0,
        arguments: buffers.map(|address| address.to_le_bytes().into()).into(),
        buffers: Vec::new(),
    };
    loaded.kernel(ENTRY).unwrap().launch(&mut device, request).unwrap();
    // After a fault this fails, and the report says why.
    let _ = device.download(bytemuck::cast_slice_mut(&mut output), buffers[1], None);
    (output, device.finish())
}
