//! Finds the line of the user's C++ that is running, from the stack.
//!
//! Walking the stack up to that line takes microseconds. Turning an address into a line takes far longer, so
//! it is done once for each, by `addr2line`, which comes with the linker that nvcc needs anyway.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::io::{self, BufRead, BufReader, Write};
use std::mem;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use warplab_emulator::Caller;

use super::files;

#[derive(Default)]
struct Lines {
    /// The libraries of the user's code, and the process that knows the lines of each, once it is started.
    libraries: HashMap<PathBuf, Option<Child>>,
    known: HashMap<usize, Option<Caller>>,
}

fn lines() -> MutexGuard<'static, Lines> {
    static LINES: LazyLock<Mutex<Lines>> = LazyLock::new(Mutex::default);
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says that the library which is about to be loaded from `path` holds the user's code.
pub fn follow(path: &Path) {
    lines().libraries.insert(path.to_owned(), None);
}

/// The innermost line of the user's own files on this thread's stack. It also works in a signal handler.
pub fn current() -> Option<Caller> {
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: unsafe extern "C" fn(*mut c_void, *mut Option<Caller>) -> c_int,
            found: *mut Option<Caller>,
        ) -> c_int;
        fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: *mut c_int) -> usize;
    }
    unsafe extern "C" fn visit(frame: *mut c_void, found: *mut Option<Caller>) -> c_int {
        let mut was_interrupted = 0;
        // SAFETY: the unwinder gives a frame, and passes on the pointer to `found`.
        unsafe {
            let next = _Unwind_GetIPInfo(frame, &raw mut was_interrupted);
            // A return address may already belong to the line after the call.
            *found = lines().at(next.wrapping_sub(usize::from(was_interrupted == 0)));
            // Anything but 0 ends the walk.
            c_int::from((*found).is_some())
        }
    }
    let mut found = None;
    // SAFETY: `visit` has the signature that the unwinder calls, and `found` outlives the walk.
    unsafe { _Unwind_Backtrace(visit, &raw mut found) };
    found
}

impl Lines {
    fn at(&mut self, address: usize) -> Option<Caller> {
        if let Some(&known) = self.known.get(&address) {
            return known;
        }
        let places = self.places(address).unwrap_or_default();
        let found = places.iter().find_map(|place| users(place));
        self.known.insert(address, found);
        found
    }

    /// `FILE:LINE` for the code at `address`, and for each function into which that was inlined.
    fn places(&mut self, address: usize) -> Option<Vec<String>> {
        // SAFETY: zeros are a valid `Dl_info`, and on success `dladdr` points its name at a C string.
        let (path, base) = unsafe {
            let mut info: libc::Dl_info = mem::zeroed();
            let is_found = libc::dladdr(address as *const c_void, &raw mut info) != 0;
            is_found.then(|| (CStr::from_ptr(info.dli_fname), info.dli_fbase.addr()))?
        };
        let path = Path::new(OsStr::from_bytes(path.to_bytes()));
        let translator = match self.libraries.get_mut(path)? {
            Some(running) => running,
            unstarted => unstarted.insert(start_translator(path).ok()?),
        };
        // An answer has any number of lines, so the echo of a second address marks its end.
        let question = format!("{:x}\n0\n", address - base);
        translator.stdin.as_mut()?.write_all(question.as_bytes()).ok()?;
        let mut answer = BufReader::new(translator.stdout.as_mut()?).lines().map_while(Result::ok);
        let places = answer.by_ref().skip(1).take_while(|line| !line.starts_with("0x")).collect();
        answer.next();
        Some(places)
    }
}

/// The place, if it is in a file of the user's.
fn users(place: &str) -> Option<Caller> {
    let (file, line) = place.rsplit_once(':')?;
    let line = line.split(' ').next()?.parse().ok().filter(|&line| line > 0)?;
    Some(Caller::at(&files::users(file)?, line, 0))
}

/// It ends when this process does, which closes its input.
fn start_translator(library: &Path) -> io::Result<Child> {
    let mut command = Command::new("addr2line");
    command.args(["--addresses", "--inlines", "-e"]).arg(library);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
}
