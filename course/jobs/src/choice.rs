//! The option `--backend` of `grade` and `serve`.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use lab_schema::Backend;

use crate::config::{self, Config, Jobs};

/// Where marks are made.
#[derive(Args, Clone, Copy)]
pub struct BackendChoice {
    /// Where to mark; measured times need a GPU [default: WARPLAB_BACKEND or auto; with `--slurm`, as `course.toml` says]
    #[arg(long)]
    backend: Option<Backend>,
    /// The variable describes this machine, and says nothing of a cluster's nodes.
    #[arg(long, hide = true, env = "WARPLAB_BACKEND", default_value = "auto")]
    usual_backend: Backend,
}

impl BackendChoice {
    /// For marking on this machine.
    pub fn here(self) -> Backend {
        self.backend.unwrap_or(self.usual_backend)
    }

    /// For marking on a cluster: the jobs that the course at `root` describes, on the back end that the option names.
    pub fn jobs(self, root: &Path) -> Result<Jobs> {
        let jobs = Config::read(root)?.jobs;
        let backend = match self.backend {
            Some(Backend::Gpu) => config::Backend::Gpu,
            Some(Backend::Emulator) => config::Backend::Emulator,
            Some(Backend::Auto) | None => jobs.backend,
        };
        Ok(Jobs { backend, ..jobs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_option_overrules_the_file_and_the_variable_does_not() {
        let root = tempfile::tempdir().unwrap();
        let asks_for_gpus = |backend| {
            let choice = BackendChoice { backend, usual_backend: Backend::Emulator };
            choice.jobs(root.path()).unwrap().backend == config::Backend::Gpu
        };
        let options = [None, Some(Backend::Auto), Some(Backend::Emulator)];
        assert_eq!(options.map(asks_for_gpus), [true, true, false]);
    }
}
