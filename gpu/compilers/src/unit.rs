//! What either compiler is given, and what it gives back.

use std::path::{Path, PathBuf};

use crate::messages::Rejection;

/// Neither compiler has a C library for kernels. These headers all stand for [`STANDARD`].
const STANDARD_HEADERS: [&str; 18] = [
    "assert.h",
    "cassert",
    "cfloat",
    "climits",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cstdlib",
    "cuda_runtime.h",
    "device_launch_parameters.h",
    "float.h",
    "limits.h",
    "math.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
];
const STANDARD: &str = include_str!("../include/standard.cuh");

/// The name and the text of each header that both compilers are given.
pub(crate) fn headers() -> impl Iterator<Item = (&'static str, &'static str)> {
    STANDARD_HEADERS.into_iter().map(|name| (name, STANDARD)).chain(warplab_cpp::HOPPER_HEADERS)
}

/// A file of kernels, and what to compile it for.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// What messages call it. `#include "…"` looks in the folder of this path first.
    pub name: &'a str,
    /// Its code.
    pub text: &'a str,
    /// Such as `sm_80` or `sm_90a`.
    pub arch: &'a str,
    /// Where else headers are looked for.
    pub include_folders: &'a [PathBuf],
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub definitions: &'a [String],
}

impl<'a> Unit<'a> {
    /// One with no further folders and macros.
    pub fn new(name: &'a str, text: &'a str, arch: &'a str) -> Self {
        Self { name, text, arch, include_folders: &[], definitions: &[] }
    }

    /// The options that NVRTC, nvcc and clang spell alike.
    pub fn options(&self) -> Vec<String> {
        let folders = self.include_folders.iter().map(|folder| format!("-I{}", folder.display()));
        let macros = self.definitions.iter().map(|definition| format!("-D{definition}"));
        folders.chain(macros).chain(["-std=c++17".to_owned()]).collect()
    }
}

/// How close PTX stays to its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Each access and call of the source is one in the PTX. Findings and counters need that.
    EveryAccess,
    /// It is what a GPU would be given, with loops unrolled and repeated accesses dropped.
    Optimised,
}

/// The outer error is the machine's fault, such as a missing compiler. The inner one is the code's.
pub type Outcome<T> = anyhow::Result<Result<T, Rejection>>;

/// A path within the quotes of a C string or a PTX directive.
fn escaped(path: &str) -> String {
    let escape = |byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.bytes().map(escape).collect()
}

/// A compiler puts its working `folder` before each relative name in a `.file` directive. This
/// takes it off again.
pub(crate) fn with_given_names(ptx: &str, unit: &Unit, folder: &Path) -> String {
    if Path::new(unit.name).is_absolute() {
        return ptx.to_owned();
    }
    let start = format!("\"{}", escaped(&folder.join("").to_string_lossy()));
    let mend = |line: &str| match line.trim_start().starts_with(".file") {
        true => line.replacen(&start, "\"", 1),
        false => line.to_owned(),
    };
    ptx.split_inclusive('\n').map(mend).collect()
}
