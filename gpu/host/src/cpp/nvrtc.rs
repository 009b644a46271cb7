//! NVRTC, NVIDIA's run-time compiler, loaded if the machine has it. It needs no GPU.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;
use std::ptr;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use warplab_system::libraries::NVRTC;
use warplab_system::toolkit;

/// What to tell a user whose machine lacks it.
pub const NO_NVRTC: &str =
    "CUDA C++ needs NVRTC, which was not found; install the CUDA toolkit, or set CUDA_PATH to it";

/// `NVRTC_ERROR_COMPILATION`: the one status that is the code's fault.
const DOES_NOT_COMPILE: i32 = 6;

/// NVRTC has no C library. These headers all stand for `standard.cuh`, which has what kernels use of them.
const STANDARD_HEADERS: [&CStr; 15] = [
    c"assert.h",
    c"cassert",
    c"cfloat",
    c"climits",
    c"cmath",
    c"cstddef",
    c"cstdint",
    c"cstdio",
    c"cuda_runtime.h",
    c"float.h",
    c"limits.h",
    c"math.h",
    c"stddef.h",
    c"stdint.h",
    c"stdio.h",
];

type Handle = *mut c_void;
type Text = *const c_char;
/// The new handle, the source, its name, and the number, texts and names of the headers.
type Create = unsafe extern "C" fn(*mut Handle, Text, Text, i32, *const Text, *const Text) -> i32;
type Compile = unsafe extern "C" fn(Handle, i32, *const Text) -> i32;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> i32;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> i32;
type Destroy = unsafe extern "C" fn(*mut Handle) -> i32;

/// Where NVRTC was found, if it was.
pub fn location() -> Option<PathBuf> {
    NVRTC.location()
}

/// What the compiler made of a file.
pub enum Output {
    Code { ptx: String, cubin: Vec<u8> },
    Errors { log: String },
}

/// Compiles `text`, which messages call `name`, to machine code for `arch`. Unlike PTX, that loads
/// under a driver older than the compiler.
pub fn compile(name: &str, text: &str, arch: &str) -> Result<Output> {
    let mut options =
        vec![format!("-arch={arch}"), "-std=c++17".to_owned(), "-lineinfo".to_owned()];
    if let Some(headers) = toolkit::headers() {
        // Since CUDA 13, libcu++ and CUB have a folder of their own.
        let folders = [headers.join("cccl"), headers];
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
    }
    let unit = Unit::new(name, text)?;
    let status = unit.compile(&options)?;
    let text_of = |part| {
        unit.get(part)
            .map(|bytes| String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    };
    let log = text_of("ProgramLog")?;
    if status == DOES_NOT_COMPILE {
        return Ok(Output::Errors { log });
    }
    ensure!(status == 0, "NVRTC cannot compile for {arch} (status {status}): {}", log.trim());
    Ok(Output::Code { ptx: text_of("PTX")?, cubin: unit.get("CUBIN")? })
}

/// An `nvrtcProgram`.
struct Unit {
    library: &'static Library,
    handle: Handle,
}

impl Unit {
    fn new(name: &str, text: &str) -> Result<Self> {
        let library = NVRTC.load().context(NO_NVRTC)?;
        let (name, text) = (CString::new(name)?, CString::new(text)?);
        let standard = CString::new(include_str!("standard.cuh"))?;
        let header_texts = STANDARD_HEADERS.map(|_| standard.as_ptr());
        let header_names = STANDARD_HEADERS.map(CStr::as_ptr);
        let mut handle = ptr::null_mut();
        // SAFETY: this is the signature in `nvrtc.h`. Every text ends in a zero, and is copied.
        let status = unsafe {
            library.get::<Create>("nvrtcCreateProgram")?(
                &raw mut handle,
                text.as_ptr(),
                name.as_ptr(),
                STANDARD_HEADERS.len() as i32,
                header_texts.as_ptr(),
                header_names.as_ptr(),
            )
        };
        ensure!(status == 0, "NVRTC does not start (status {status})");
        Ok(Self { library, handle })
    }

    fn compile(&self, options: &[String]) -> Result<i32> {
        let options = options.iter().map(|option| CString::new(option.as_str()));
        let options = options.collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: this is the signature in `nvrtc.h`, the handle is alive, and the count is the list's.
        Ok(unsafe {
            let compile = self.library.get::<Compile>("nvrtcCompileProgram")?;
            compile(self.handle, pointers.len() as i32, pointers.as_ptr())
        })
    }

    /// The result that `nvrtcGet<part>` gives.
    fn get(&self, part: &str) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: each part has this pair of functions in `nvrtc.h`, and the first says how many bytes
        // the second writes.
        unsafe {
            let get_size = self.library.get::<GetSize>(format!("nvrtcGet{part}Size"))?;
            let get_bytes = self.library.get::<GetBytes>(format!("nvrtcGet{part}"))?;
            ensure!(get_size(self.handle, &raw mut len) == 0, "NVRTC has no {part}");
            let mut bytes = vec![0; len];
            ensure!(get_bytes(self.handle, bytes.as_mut_ptr()) == 0, "NVRTC has no {part}");
            Ok(bytes)
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: this is the signature in `nvrtc.h`, and the handle is not used again.
        unsafe {
            if let Ok(destroy) = self.library.get::<Destroy>("nvrtcDestroyProgram") {
                destroy(&raw mut self.handle);
            }
        }
    }
}
