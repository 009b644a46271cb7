//! Clears the way for the program. A `target` folder that the first release built in has a cache under its name.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let old_cache = out_dir.ancestors().nth(3).map(|profile| profile.join("warplab"));
    old_cache.filter(|folder| folder.join("lock").is_file()).map_or(Ok(()), fs::remove_dir_all)
}
