//! Kernels in CUDA C++, which take the place of one Rust file's kernels on a GPU.
//!
//! The host code stays as it is. Each launch of a kernel of that file goes to the
//! `extern "C" __global__` function of the same name, once its parameters are known to agree.

mod program;

use std::collections::BTreeMap;
use std::ffi::CString;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cust::sys::{self, CUfunction, CUmodule};
pub use program::{Program, Refusal, Source};
pub use warplab_compilers::NO_NVRTC;
pub use warplab_cpp::{MAX_BYTES, Parameter, Passing, Signature, TODO, is_number, type_of};
use warplab_device::__private::Module;

use crate::error::check;
use crate::{DeviceInfo, Error, Result, modules};

/// Where NVRTC was found, if it was.
pub fn location() -> Option<std::path::PathBuf> {
    warplab_system::libraries::NVRTC.location()
}

/// Which kernels are replaced, and by what.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Replacement {
    /// The Rust file, from its package's folder on.
    pub rust_file: String,
    /// The C++ code.
    pub source: Source,
    /// Whether their launches do nothing at all: for seeing that the answer depends on them.
    pub is_muted: bool,
}

struct Loaded {
    replacement: Replacement,
    program: Program,
    /// The module's handle.
    module: usize,
    /// The handle of each kernel whose signature has been checked.
    functions: BTreeMap<&'static str, usize>,
}

static LOADED: Mutex<Option<Loaded>> = Mutex::new(None);

/// Compiles the C++ code for this thread's GPU, and uses it for the rest of the process. The cause
/// of an error is a [`Refusal`] if the code is at fault.
pub fn replace(replacement: &Replacement) -> Result<()> {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    match loaded.as_mut().filter(|loaded| loaded.program.source == replacement.source) {
        Some(loaded) => loaded.replacement = replacement.clone(),
        None => {
            let version = DeviceInfo::current()?.sm_version();
            // Hopper's own instructions, such as `wgmma`, need the `a`.
            let arch = format!("sm_{version}{}", if version == 90 { "a" } else { "" });
            let program = Program::compile(replacement.source.clone(), &arch)?;
            let module = modules::load_image(&program.cubin)?.expose_provenance();
            let (replacement, functions) = (replacement.clone(), BTreeMap::new());
            *loaded = Some(Loaded { replacement, program, module, functions });
        }
    }
    Ok(())
}

/// Lets `work` use the C++ code that replaces `module`, if any does.
fn with_replacement<R>(module: &Module, work: impl FnOnce(&mut Loaded) -> R) -> Option<R> {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.as_mut().filter(|loaded| loaded.replacement.rust_file == module.file).map(work)
}

/// What a launch runs in place of its Rust kernel.
pub(crate) enum StandIn {
    Function(CUfunction),
    Nothing,
}

/// `None` if the kernel is not replaced.
pub(crate) fn stand_in(
    module: &Module,
    entry: &'static str,
    parameters: impl FnOnce() -> Vec<Parameter>,
) -> Result<Option<StandIn>> {
    with_replacement(module, |loaded| {
        if !loaded.functions.contains_key(entry) {
            loaded
                .program
                .check(&Signature { name: entry.to_owned(), parameters: parameters() })?;
            let function = modules::function_in(loaded.handle(), entry)?;
            loaded.functions.insert(entry, function.expose_provenance());
        }
        Ok(match loaded.replacement.is_muted {
            true => StandIn::Nothing,
            false => StandIn::Function(ptr::with_exposed_provenance_mut(loaded.functions[entry])),
        })
    })
    .transpose()
}

/// The address of the `__constant__` that replaces a `#[constant]` of `bytes` bytes, if one does.
pub(crate) fn constant(module: &Module, name: &str, bytes: usize) -> Result<Option<u64>> {
    with_replacement(module, |loaded| {
        let (symbol, mut address, mut found) = (CString::new(name)?, 0, 0);
        // SAFETY: the module is loaded, and the name ends in a zero.
        let looked_up = check(unsafe {
            sys::cuModuleGetGlobal_v2(
                &raw mut address,
                &raw mut found,
                loaded.handle(),
                symbol.as_ptr(),
            )
        });
        if looked_up.is_err() || found != bytes {
            return Err(Error::from(loaded.program.lacks_constant(name, bytes)));
        }
        Ok(address)
    })
    .transpose()
}

impl Loaded {
    fn handle(&self) -> CUmodule {
        ptr::with_exposed_provenance_mut(self.module)
    }
}
