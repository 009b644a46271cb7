//! What it means when nvcc refuses a program.

use std::fmt;

use warplab_emulator::{Site, Unsupported};

/// How the functions and the headers of NVIDIA's libraries start, and what each is linked with.
const LIBRARIES: [(&str, &str); 9] = [
    ("cublasLt", "cublasLt"),
    ("cublas", "cublas"),
    ("cudnn", "cudnn"),
    ("cufft", "cufft"),
    ("curand", "curand"),
    ("cusolver", "cusolver"),
    ("cusparse", "cusparse"),
    ("nccl", "nccl"),
    ("nvrtc", "nvrtc"),
];

/// The library of NVIDIA's that a function of this name belongs to. The driver's is `cuda`.
pub fn library_of(function: &str) -> Option<&'static str> {
    let starts = |prefix| {
        function.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    match listed_library(function) {
        Some(library) => Some(library),
        None if starts("cuda") || starts("__cuda") => Some("cudart"),
        None => starts("cu").then_some("cuda"),
    }
}

fn listed_library(name: &str) -> Option<&'static str> {
    LIBRARIES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, library)| library)
}

/// A program that nvcc, the host's compiler or the linker refused.
#[derive(Clone, Debug)]
pub struct CompileError {
    /// All that they said.
    pub output: String,
}

impl CompileError {
    /// What the program needs, if it was refused for something that is missing here and no mistake of its own.
    pub fn unsupported(&self) -> Option<Unsupported> {
        self.output.lines().find_map(|line| {
            let (place, message) = line
                .split_once(" fatal error: ")
                .or(line.split_once(" error: "))
                .unwrap_or(("", line));
            let header = message.strip_suffix(": No such file or directory");
            let what = match header.filter(|header| listed_library(header).is_some()) {
                Some(header) => format!("the library of `{header}`"),
                None if message.contains("requires separate compilation mode") => {
                    "dynamic parallelism".to_owned()
                }
                None if message.contains("Unresolved extern function") => {
                    format!(
                        "device code that calls into another file, as for {}",
                        message.rsplit(' ').next()?
                    )
                }
                None => return None,
            };
            Some(Unsupported { what, site: site_in(place) })
        })
    }
}

/// nvcc writes a place as `FILE(LINE):`, and the host's compiler as `FILE:LINE:COLUMN:`.
fn site_in(place: &str) -> Option<Site> {
    let (file, line) = match place.strip_suffix("):") {
        Some(place) => place.rsplit_once('(')?,
        None => place.strip_suffix(':')?.rsplit_once(':')?.0.rsplit_once(':')?,
    };
    Some(Site::new(file, line.parse().ok()?, 0))
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.output.lines();
        let is_error = |line: &&str| {
            ["error", "fatal", "undefined reference", "multiple definition"]
                .iter()
                .any(|word| line.contains(word))
        };
        f.write_str(lines.clone().find(is_error).or(lines.next()).unwrap_or("nvcc failed").trim())
    }
}

impl std::error::Error for CompileError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_header_of_nvidias_libraries_is_unsupported() {
        let is_unsupported = |header| {
            let output = format!("a.cu:1:10: fatal error: {header}: No such file or directory");
            CompileError { output }.unsupported().is_some()
        };
        assert_eq!(
            ["cublas_v2.h", "cudaUtils.h", "cuHelp.h"].map(is_unsupported),
            [true, false, false]
        );
    }
}
