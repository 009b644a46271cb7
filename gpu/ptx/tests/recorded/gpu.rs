//! Runs a program on a real card, straight through NVIDIA's driver.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;

use warplab_system::Gpu;
use warplab_system::driver::explain;

use crate::program::{ENTRY, Program};

warplab_system::driver_functions! {
    fn cuDevicePrimaryCtxRetain(context: *mut usize, device: i32);
    fn cuCtxSetCurrent(context: usize);
    fn cuModuleLoadData(module: *mut usize, image: *const c_char);
    fn cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char);
    fn cuMemAlloc_v2(address: *mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemcpyHtoD_v2(to: u64, from: *const u64, bytes: usize);
    fn cuMemcpyDtoH_v2(to: *mut u64, from: u64, bytes: usize);
    fn cuLaunchKernel(
        function: usize, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32,
        threads_z: u32, shared_bytes: u32, stream: usize, arguments: *mut *mut u64, extra: *mut c_void
    );
}

fn check(code: u32) -> Result<(), String> {
    if code == 0 { Ok(()) } else { Err(explain(code).0) }
}

/// Makes the first card current, and says what it is.
pub fn open() -> String {
    let gpu = Gpu::numbered(0).expect("recording needs a GPU");
    let mut context = 0;
    // SAFETY: the pointer is to a local variable, and the context is the driver's own.
    unsafe {
        check(cuDevicePrimaryCtxRetain(&raw mut context, 0)).unwrap();
        check(cuCtxSetCurrent(context)).unwrap();
    }
    format!("{}, with the driver of CUDA {}.{}", gpu.name, gpu.driver.0, gpu.driver.1)
}

pub fn run(program: &Program) -> Result<Vec<u64>, String> {
    let (ptx, entry) = (CString::new(program.ptx()).unwrap(), CString::new(ENTRY).unwrap());
    let mut output = vec![0; program.output_words];
    let (mut module, mut function, mut buffers) = (0, 0, [0; 2]);
    // SAFETY: both texts end in a zero, each copy has its vector's size, and the kernel takes two pointers.
    unsafe {
        check(cuModuleLoadData(&raw mut module, ptx.as_ptr()))?;
        check(cuModuleGetFunction(&raw mut function, module, entry.as_ptr()))?;
        for (buffer, words) in buffers.iter_mut().zip([&program.input, &output]) {
            check(cuMemAlloc_v2(buffer, 8 * words.len()))?;
            check(cuMemcpyHtoD_v2(*buffer, words.as_ptr(), 8 * words.len()))?;
        }
        let (blocks, threads) = (program.blocks as u32, program.threads as u32);
        let mut arguments = buffers.each_mut().map(std::ptr::from_mut);
        check(cuLaunchKernel(
            function,
            blocks,
            1,
            1,
            threads,
            1,
            1,
            0,
            0,
            arguments.as_mut_ptr(),
            null_mut(),
        ))?;
        check(cuMemcpyDtoH_v2(output.as_mut_ptr(), buffers[1], 8 * output.len()))?;
        buffers.into_iter().try_for_each(|buffer| check(cuMemFree_v2(buffer)))?;
    }
    Ok(output)
}
