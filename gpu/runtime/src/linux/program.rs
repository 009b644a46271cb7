//! Loads what a [`Build`](crate::Build) made, and runs it.

use std::convert::Infallible;
use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr;

use anyhow::{Context, Result};
use libloading::Library;
use libloading::os::unix;
use warplab_emulator::Finding;

use super::{call, entry_points, files, heap, lines, signals, system_calls};

/// The shim lies beside its library, under that name with this ending.
pub const SHIM_ENDING: &str = "shim.so";

pub fn require_system() -> Result<()> {
    Ok(())
}

/// Whether the emulator has the runtime's function of this name.
pub fn answers(name: &str) -> bool {
    entry_points::find(name).is_some()
}

/// Loads a library of C++ for good. If it was built for the emulator, its calls of the runtime then go to this
/// process's device.
///
/// # Safety
///
/// It runs the library's constructors, which may do anything.
pub unsafe fn load(library: &Path) -> Result<&'static Library> {
    type Find = unsafe extern "C" fn(*const c_char) -> *const c_void;
    unsafe extern "C" fn find(name: *const c_char) -> *const c_void {
        // SAFETY: the shim passes a literal.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        entry_points::find(&name).or_else(|| system_calls::find(&name)).unwrap_or(ptr::null())
    }
    let open = |path: &Path, flags| {
        // SAFETY: the caller accepts what the constructors do.
        let opened = unsafe { unix::Library::open(Some(path), flags) };
        let opened = opened.with_context(|| format!("cannot load {}", path.display()))?;
        anyhow::Ok(&*Box::leak(Box::new(Library::from(opened))))
    };

    let library = std::path::absolute(library)?;
    let shim = library.with_extension(SHIM_ENDING);
    if shim.exists() {
        // SAFETY: this is the type of the shim's variable.
        unsafe { **open(&shim, libc::RTLD_LAZY)?.get::<*mut Find>("warplab_find")? = find };
    }
    lines::follow(&library);
    // As in a program of its own, the library's symbols and the shim's come before the system's.
    open(&library, libc::RTLD_NOW | libc::RTLD_DEEPBIND)
}

/// Makes this process the program in `library`, with this process's arguments, under the supervisor that
/// started it. Findings name its `sources` as they are spelled here. It returns only if the program cannot start.
///
/// # Safety
///
/// It runs the program, which may do anything.
pub unsafe fn run_main(library: &Path, sources: &[PathBuf]) -> Result<Infallible> {
    type Enter = unsafe extern "C" fn(*const c_void, c_int, *mut *mut c_char) -> !;
    extern "C" fn at_exit() {
        let warnings = end_run();
        call::locked("exit", |_, device| warnings.into_iter().for_each(|found| device.warn(found)));
    }

    // SAFETY: it has no pointer. A program must not outlive a supervisor that is killed.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    files::spell_as(sources);
    warplab_driver::start_program();
    call::locked("main", |state, device| {
        device.run_work_at_once();
        state.is_program = true;
    });
    heap::follow();
    signals::install();
    let arguments = env::args_os().map(|text| Ok(CString::new(text.into_vec())?.into_raw()));
    let mut arguments = arguments.collect::<Result<Vec<_>>>()?;
    let count = arguments.len() as c_int;
    arguments.push(ptr::null_mut());
    // SAFETY: the handler is part of this program, and `Enter` is the type of the shim's function. The rest is the caller's risk.
    unsafe {
        // Handlers run in reverse, so this one sees what the program's destructors have freed.
        libc::atexit(at_exit);
        let main = load(library)?.get("main")?;
        // The linker leaves the shim out of a program that calls nothing in it.
        let shim = Library::new(std::path::absolute(library)?.with_extension(SHIM_ENDING))?;
        let enter = shim.get::<Enter>("warplab_enter")?;
        enter(*main, count, arguments.as_mut_ptr())
    }
}

/// Waits for the work of the C++ code, frees all that it has left, and clears this thread's last error. It returns
/// the warnings: errors that nobody read, and leaks.
pub fn end_run() -> Vec<Finding> {
    let warnings = call::enter("exit", None, |call| {
        // After a kernel's fault nothing can be freed, so nothing counts as a leak.
        let leaks = call.device.wait_for_all().map_or(Vec::new(), |()| call.leaks());
        call.free_all();
        call.destroy_all_handles();
        // A report numbers the streams of its own run.
        call.state.spare_streams = Default::default();
        call.state.unread.take().chain(leaks).collect()
    });
    call::last_error(true);
    warnings
}
