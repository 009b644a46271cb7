//! The Rust files whose kernels are replaced, and what replaces them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cust::sys::{self, CUfunction};
use warplab_cpp::{Parameter, Signature};
use warplab_device::__private::Module;
use warplab_driver::{Backend, backend};
use warplab_emulator::Language;

use super::misfit::noted;
use super::program::{Code, Program};
use super::source::{Options, Source, Target};
use crate::error::check;
use crate::{DeviceInfo, Result, interpreted, modules};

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

struct Installed {
    program: Program,
    loaded: Loaded,
    /// The kernels whose signatures have been checked.
    checked: BTreeSet<&'static str>,
    is_muted: bool,
}

enum Loaded {
    Interpreted(warplab_ptx::Loaded),
    /// With the module's handle.
    OnGpu(usize),
}

/// By the Rust file.
fn installed() -> MutexGuard<'static, BTreeMap<String, Installed>> {
    static INSTALLED: Mutex<BTreeMap<String, Installed>> = Mutex::new(BTreeMap::new());
    INSTALLED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Compiles the C++ code for this thread's back end, and uses it for the rest of the process. The cause
/// of an error is a [`Refusal`](super::Refusal) if the code is at fault.
pub fn replace(Replacement { rust_file, source, is_muted }: &Replacement) -> Result<()> {
    let is_current = |known: &Installed| known.program.source == *source && known.suits_backend();
    if !installed().get(rust_file).is_some_and(is_current) {
        let target = match backend() {
            Backend::Emulator => Target::Emulator,
            Backend::Gpu => Target::Gpu { sm_version: DeviceInfo::current()?.sm_version() },
        };
        install(rust_file, Program::build(source.clone(), &Options::default(), target)?)?;
    }
    mute(rust_file, *is_muted);
    Ok(())
}

/// Uses `program`, which was built for this thread's back end, in place of the kernels of `rust_file`.
pub fn install(rust_file: &str, program: Program) -> Result<()> {
    let loaded = match &program.code {
        Code::Ptx(ptx) => Loaded::Interpreted(interpreted::load(ptx, Language::Cpp)?),
        Code::Cubin(image) => Loaded::OnGpu(modules::load_image(image)?.expose_provenance()),
    };
    installed().insert(
        rust_file.to_owned(),
        Installed { program, loaded, checked: BTreeSet::new(), is_muted: false },
    );
    Ok(())
}

/// Sets whether the launches of the kernels of `rust_file` do nothing at all, if they are replaced.
pub fn mute(rust_file: &str, is_muted: bool) {
    installed().entry(rust_file.to_owned()).and_modify(|known| known.is_muted = is_muted);
}

impl Installed {
    fn suits_backend(&self) -> bool {
        matches!(self.loaded, Loaded::OnGpu(_)) == (backend() == Backend::Gpu)
    }
}

/// Lets `work` use the C++ code that replaces `module` on this back end, if any does.
fn with_replacement<R>(
    module: &Module,
    work: impl FnOnce(&mut Installed) -> Result<R>,
) -> Result<Option<R>> {
    installed().get_mut(module.file).filter(|known| known.suits_backend()).map(work).transpose()
}

/// What a launch runs in place of its Rust kernel.
pub(crate) enum StandIn {
    Interpreted(warplab_ptx::Kernel),
    Function(CUfunction),
    Nothing,
}

/// `None` if the kernel is not replaced.
pub(crate) fn stand_in(
    module: &Module,
    entry: &'static str,
    parameters: impl FnOnce() -> Vec<Parameter>,
) -> Result<Option<StandIn>> {
    with_replacement(module, |Installed { program, loaded, checked, is_muted }| {
        if !checked.contains(entry) {
            let signature = Signature { name: entry.to_owned(), parameters: parameters() };
            program.misfit(&signature).map(noted).map_or(Ok(()), Err)?;
            checked.insert(entry);
        }
        Ok(match loaded {
            _ if *is_muted => StandIn::Nothing,
            Loaded::Interpreted(loaded) => {
                StandIn::Interpreted(interpreted::kernel(loaded, entry)?)
            }
            Loaded::OnGpu(handle) => {
                let module = ptr::with_exposed_provenance_mut(*handle);
                StandIn::Function(modules::function_in(module, entry)?)
            }
        })
    })
}

/// The address of the `__constant__` that replaces a `#[constant]` of `bytes` bytes, if one does.
pub(crate) fn constant(module: &Module, name: &str, bytes: usize) -> Result<Option<u64>> {
    with_replacement(module, |Installed { program, loaded, .. }| {
        let found = match loaded {
            Loaded::Interpreted(loaded) => loaded.variable(name),
            Loaded::OnGpu(handle) => {
                let module = ptr::with_exposed_provenance_mut(*handle);
                let (symbol, mut address, mut len) = (CString::new(name)?, 0, 0);
                // SAFETY: the module is loaded, and the name ends in a zero.
                let code = unsafe {
                    sys::cuModuleGetGlobal_v2(
                        &raw mut address,
                        &raw mut len,
                        module,
                        symbol.as_ptr(),
                    )
                };
                check(code).ok().map(|()| (address, len))
            }
        };
        match found {
            Some((address, len)) if len == bytes => Ok(address),
            _ => Err(noted(program.lacks_constant(name, bytes)).into()),
        }
    })
}
