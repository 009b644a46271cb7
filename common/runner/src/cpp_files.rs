//! The files that go with an exercise's C++ file.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use lab_schema::catalog::{as_cuda, cpp_macro};
use lab_schema::course_root;
use warplab::cpp::{Options, Source};

use crate::exercise::Exercise;
use crate::sources::Sources;

/// The lab's `src`, as short as it can be spelled. A judge that marks runs in a folder that has only that.
fn src_of(exercise: &Exercise) -> PathBuf {
    let src = Path::new(exercise.file.split('/').next().unwrap_or_default()).join("src");
    let Some(root) = course_root().filter(|_| !src.is_dir()) else { return src };
    let (src, here) = (root.join(src), env::current_dir().unwrap_or_default());
    src.strip_prefix(here).ok().filter(|short| short.is_dir()).unwrap_or(&src).to_owned()
}

/// What its files are compiled with.
pub fn options(exercise: &Exercise) -> Options {
    Options { include_folders: vec![src_of(exercise)], definitions: vec![cpp_macro(exercise.name)] }
}

/// Each Rust file that the exercise needs, with its twin in C++ where that lies beside `source`.
pub fn needed(exercise: &Exercise, source: &Source) -> Result<Vec<(String, Source)>> {
    let Some((own, needed)) = exercise.files.split_first() else { return Ok(Vec::new()) };
    let path = source.path.replace('\\', "/");
    let folders = exercise.file.strip_suffix(own).zip(path.strip_suffix(&as_cuda(own)));
    let Some((rust_folder, cpp_folder)) = folders else { return Ok(Vec::new()) };
    let twins = needed.iter().map(|file| (file, format!("{cpp_folder}{}", as_cuda(file))));
    twins
        .filter(|(_, twin)| Path::new(twin).is_file())
        .map(|(file, twin)| Ok((format!("{rust_folder}{file}"), Source::read(twin.as_ref())?)))
        .collect()
}

/// `sources`, with all that a report on `source` may quote. Its `#include`s are not followed, because a
/// judge can read files that the code must not see.
pub fn quotable(sources: Sources, exercise: &Exercise, source: &Source) -> Result<Sources> {
    let src = src_of(exercise);
    let own_folder = Path::new(&source.path).parent().unwrap_or(Path::new(""));
    let mut files: Vec<_> = needed(exercise, source)?.into_iter().map(|(_, twin)| twin).collect();
    // Like a Rust module, a file may keep its parts in a folder of its own name.
    let parts = Path::new(&source.path).with_extension("");
    for folder in [src.join("given"), own_folder.join("given"), own_folder.to_owned(), parts] {
        let entries = fs::read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten();
        let paths = entries.map(|entry| folder.join(entry.file_name()));
        let headers = paths.filter(|path| path.extension().is_some_and(|ending| ending == "cuh"));
        // One that cannot be read is only not quoted.
        files.extend(headers.filter_map(|path| Source::read(&path).ok()));
    }
    Ok(files.iter().chain([source]).fold(sources, |all, one| all.with(&one.file(), &one.text)))
}
