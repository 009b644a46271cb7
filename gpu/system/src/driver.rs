//! NVIDIA's driver, loaded at run time.

use std::ffi::{CStr, c_char};
use std::fmt;
use std::sync::LazyLock;

use libloading::Library;

const NO_DEVICE: u32 = 100;
/// The result of a call that the driver does not have.
pub const NOT_SUPPORTED: u32 = 801;

/// Where the driver is looked for. WSL2 keeps it outside the usual folders.
const NAMES: &[&str] = cfg_select! {
    windows => &["nvcuda.dll"],
    target_os = "macos" => &[],
    _ => &["libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"],
};

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading the driver runs only its own initialisers, as linking to it would.
    NAMES.iter().find_map(|name| unsafe { Library::new(*name) }.ok())
});

/// The driver's function of this name, if there is a driver and it has one.
///
/// # Safety
///
/// `F` is that function's type.
pub unsafe fn function<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    unsafe { LIBRARY.as_ref()?.get::<F>(name) }.ok().map(|symbol| *symbol)
}

/// Declares functions of the driver, with the signatures that `cuda.h` gives them. Each is looked up
/// at its first call.
#[macro_export]
macro_rules! driver_functions {
    ($($visibility:vis fn $name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        #[allow(non_snake_case, reason = "the name is the driver's")]
        $visibility unsafe fn $name($($argument: $ty),*) -> u32 {
            type Function = unsafe extern "system" fn($($ty),*) -> u32;
            static FUNCTION: std::sync::LazyLock<Option<Function>> = std::sync::LazyLock::new(|| {
                // SAFETY: this is the function's signature in `cuda.h`.
                unsafe { $crate::driver::function(stringify!($name)) }
            });
            // SAFETY: the caller keeps to the driver's contract.
            FUNCTION.map_or($crate::driver::NOT_SUPPORTED, |function| unsafe { function($($argument),*) })
        }
    )*};
}

driver_functions! {
    fn cuInit(flags: u32);
    fn cuDeviceGetCount(count: *mut i32);
    fn cuGetErrorName(code: u32, name: *mut *const c_char);
    fn cuGetErrorString(code: u32, text: *mut *const c_char);
}

/// Why no GPU can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoGpu {
    /// No NVIDIA driver is installed.
    NoDriver,
    /// The driver sees no card.
    NoDevice,
    /// The driver does not start; this is its reason.
    Broken(String),
}

impl fmt::Display for NoGpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, NAMES.first()) {
            (Self::NoDriver, None) => f.write_str("macOS has no CUDA driver"),
            (Self::NoDriver, Some(name)) => write!(f, "no NVIDIA driver was found ({name})"),
            (Self::NoDevice, _) => f.write_str("the NVIDIA driver sees no GPU"),
            (Self::Broken(reason), _) => write!(f, "the NVIDIA driver does not start: {reason}"),
        }
    }
}

impl std::error::Error for NoGpu {}

/// The number of real GPUs, whichever back end is selected.
pub fn probe() -> Result<usize, NoGpu> {
    LIBRARY.as_ref().ok_or(NoGpu::NoDriver)?;
    let mut count = 0;
    // SAFETY: the only pointer is to `count`.
    let code = match unsafe { cuInit(0) } {
        // SAFETY: as above.
        0 => unsafe { cuDeviceGetCount(&raw mut count) },
        failed => failed,
    };
    match (code, count) {
        (0, 0) | (NO_DEVICE, _) => Err(NoGpu::NoDevice),
        (0, count) => Ok(count as usize),
        (code, _) => {
            let (name, reason) = explain(code);
            Err(NoGpu::Broken(format!("{reason} ({name})")))
        }
    }
}

/// The real driver's name for a result code, and its words for it.
pub fn explain(code: u32) -> (String, String) {
    let ask = |question: unsafe fn(u32, *mut *const c_char) -> u32| {
        let mut text = std::ptr::null();
        // SAFETY: on success the driver has pointed `text` at a static C string.
        unsafe {
            (question(code, &raw mut text) == 0)
                .then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    };
    (
        ask(cuGetErrorName).unwrap_or_else(|| format!("error {code}")),
        ask(cuGetErrorString)
            .unwrap_or_else(|| "there is no NVIDIA driver, or it is too old".to_owned()),
    )
}
