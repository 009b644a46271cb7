//! The CUDA runtime API on the emulator, for host code in C++. `docs/cuda-programs.md` is its manual.
//!
//! A [`Build`] makes a shared library of the user's files, and links it to a small shim in place of NVIDIA's
//! runtime. [`load`] brings both into this process, and binds the library's `cuda*` calls to this crate. So the
//! runtime is part of an ordinary Rust program, which is all that `cargo install` can install.

pub mod fatbin;

mod build;
mod rejection;

pub use build::Build;
pub use rejection::CompileError;

cfg_select! {
    all(target_os = "linux", target_env = "gnu") => {
        mod api;
        mod call;
        mod entry_points;
        mod failure;
        mod files;
        mod guard;
        mod lines;
        mod modules;
        mod program;
        mod signals;
        mod state;
        mod system_calls;
        mod unread;

        use program as system;
    }
    _ => {
        mod elsewhere;

        use elsewhere as system;
    }
}

pub use system::{end_run, load, on_crash, run_main};
