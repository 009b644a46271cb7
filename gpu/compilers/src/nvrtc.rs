//! NVRTC, NVIDIA's run-time compiler, loaded if the machine has it. It needs no GPU.

use std::ffi::{CString, c_char, c_void};
use std::{env, ptr};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use warplab_system::libraries::NVRTC;
use warplab_system::toolkit;

use crate::messages::Rejection;
use crate::unit::{Detail, Outcome, Unit, headers, with_given_names};

/// What to tell a user whose machine lacks it.
pub const NO_NVRTC: &str = "CUDA C++ needs NVRTC, which was not found; run `cargo lab setup --cuda`, or set CUDA_PATH to a toolkit";

/// `NVRTC_ERROR_COMPILATION`: the one status that is the code's fault.
const DOES_NOT_COMPILE: i32 = 6;

type Handle = *mut c_void;
type Text = *const c_char;
/// The new handle, the source, its name, and the number, texts and names of the headers.
type Create = unsafe extern "C" fn(*mut Handle, Text, Text, i32, *const Text, *const Text) -> i32;
type Compile = unsafe extern "C" fn(Handle, i32, *const Text) -> i32;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> i32;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> i32;
type Destroy = unsafe extern "C" fn(*mut Handle) -> i32;

/// Machine code for one architecture. Unlike PTX, it loads under a driver older than the compiler.
pub struct Cubin {
    /// What the driver loads.
    pub image: Vec<u8>,
    /// The optimised PTX from which it was assembled.
    pub ptx: String,
}

/// Compiles for a GPU. Only NVRTC can.
pub fn cubin(unit: &Unit) -> Outcome<Cubin> {
    Ok(match compile(unit, unit.arch, &["-lineinfo"])? {
        Ok(program) => Ok(Cubin { image: program.get("CUBIN")?, ptx: program.ptx(unit)? }),
        Err(rejection) => Err(rejection),
    })
}

pub(crate) fn ptx(unit: &Unit, detail: Detail) -> Outcome<String> {
    let options: &[&str] = match detail {
        Detail::Optimised => &["-lineinfo"],
        // This gives the code of `-G`, without its tables for a debugger.
        Detail::EveryAccess if NVRTC.version() >= Some((13, 0)) => {
            &["-lineinfo", "--Ofast-compile=max"]
        }
        Detail::EveryAccess => &["-G"],
    };
    // For a virtual architecture, the assembler does not run.
    Ok(match compile(unit, &unit.arch.replace("sm_", "compute_"), options)? {
        Ok(program) => Ok(program.ptx(unit)?),
        Err(rejection) => Err(rejection),
    })
}

fn compile(unit: &Unit, arch: &str, further_options: &[&str]) -> Outcome<Program> {
    let mut options = unit.options();
    options.push(format!("-arch={arch}"));
    options.extend(further_options.iter().map(|option| option.to_string()));
    if let Some(headers) = toolkit::headers() {
        // Since CUDA 13, libcu++ and CUB have a folder of their own.
        let folders = [headers.join("cccl"), headers];
        options.extend(folders.map(|folder| format!("-I{}", folder.display())));
    }
    let program = Program::new(unit.name, unit.text)?;
    let status = program.compile(&options)?;
    let log = program.text("ProgramLog")?;
    if status == DOES_NOT_COMPILE {
        return Ok(Err(Rejection::by_nvrtc(log)));
    }
    ensure!(
        status == 0,
        "NVRTC cannot compile for {} (status {status}): {}",
        unit.arch,
        log.trim()
    );
    Ok(Ok(program))
}

/// An `nvrtcProgram`.
struct Program {
    library: &'static Library,
    handle: Handle,
}

impl Program {
    fn new(name: &str, text: &str) -> Result<Self> {
        let library = NVRTC.load().context(NO_NVRTC)?;
        let (name, text) = (CString::new(name)?, CString::new(text)?);
        let given = headers().map(|(name, text)| Ok((CString::new(name)?, CString::new(text)?)));
        let given = given.collect::<Result<Vec<_>>>()?;
        let (header_names, header_texts): (Vec<_>, Vec<_>) =
            given.iter().map(|(name, text)| (name.as_ptr(), text.as_ptr())).unzip();
        let mut handle = ptr::null_mut();
        // SAFETY: this is the signature in `nvrtc.h`. Every text ends in a zero, and is copied.
        let status = unsafe {
            library.get::<Create>("nvrtcCreateProgram")?(
                &raw mut handle,
                text.as_ptr(),
                name.as_ptr(),
                given.len() as i32,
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

    fn ptx(&self, unit: &Unit) -> Result<String> {
        Ok(with_given_names(&self.text("PTX")?, unit, &env::current_dir().unwrap_or_default()))
    }

    fn text(&self, part: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get(part)?).trim_end_matches('\0').to_owned())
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

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the signature in `nvrtc.h`, and the handle is not used again.
        unsafe {
            if let Ok(destroy) = self.library.get::<Destroy>("nvrtcDestroyProgram") {
                destroy(&raw mut self.handle);
            }
        }
    }
}
