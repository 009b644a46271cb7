//! What findings call the source files that the compilers name, each in its own way.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use warplab_system::toolkit;

/// The real paths of the user's files, each with the user's own spelling.
static SPELLINGS: OnceLock<Vec<(PathBuf, PathBuf)>> = OnceLock::new();

/// The folder in which the program started.
static START: LazyLock<PathBuf> = LazyLock::new(|| env::current_dir().unwrap_or_default());

/// The folders of NVIDIA's and the system's headers.
static FOREIGN: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let nvcc = toolkit::nvcc().and_then(|nvcc| nvcc.canonicalize().ok());
    let root = nvcc.as_deref().and_then(Path::parent).and_then(Path::parent);
    // Debian's toolkit is among the system's files.
    let root = root.filter(|&root| root != "/usr").map(Path::to_owned);
    ["/usr/include", "/usr/lib"].map(PathBuf::from).into_iter().chain(root).collect()
});

/// Says how the user has spelled the program's files, before the program can change its folder.
pub fn spell_as(sources: &[PathBuf]) {
    LazyLock::force(&START);
    let pair = |source: &PathBuf| Some((source.canonicalize().ok()?, source.clone()));
    SPELLINGS.get_or_init(|| sources.iter().filter_map(pair).collect());
}

/// The name of a file of the user's. `None` for a library's header, and for nvcc's temporary files, which are gone.
pub fn users(path: &str) -> Option<String> {
    let path = restore(&START.join(path))?;
    let real = path.canonicalize().ok()?;
    let spelled = SPELLINGS.get().into_iter().flatten().find(|(known, _)| *known == real);
    let name = match spelled {
        Some((_, spelled)) => spelled,
        None if FOREIGN.iter().any(|folder| real.starts_with(folder)) => return None,
        None => path.strip_prefix(&*START).unwrap_or(&path),
    };
    Some(name.to_string_lossy().into_owned())
}

/// In the lines of host code, nvcc replaces each byte of a path that is not ASCII with its octal digits.
fn restore(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.to_owned());
    }
    let as_nvcc_has_it = |name: &OsStr| -> String {
        let spell = |&byte: &u8| match byte.is_ascii() {
            true => char::from(byte).to_string(),
            false => format!("{byte:o}"),
        };
        name.as_bytes().iter().map(spell).collect()
    };
    let folder = restore(path.parent()?)?;
    let Some(name) = path.file_name() else { return Some(folder.join("..")) };
    let mut entries = fs::read_dir(folder).ok()?.flatten();
    let found = entries.find(|entry| as_nvcc_has_it(&entry.file_name()) == as_nvcc_has_it(name));
    found.map(|entry| entry.path())
}
