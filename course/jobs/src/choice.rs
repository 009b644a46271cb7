//! The option `--backend` of `grade` and `serve`.

use std::path::Path;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use lab_schema::Backend;

use crate::config::{self, Config, Jobs};

const NAME: &str = "backend";

/// Where marks are made. Its parser is written out, since a derived one cannot tell the option from its variable.
#[derive(Clone, Copy)]
pub struct BackendChoice {
    backend: Backend,
    /// The variable describes this machine, and says nothing of a cluster's nodes.
    is_from_option: bool,
}

impl Args for BackendChoice {
    fn augment_args(command: Command) -> Command {
        let help = "Where to mark; measured times need a GPU. With `--slurm`, `course.toml` decides unless you give this option";
        let option = Arg::new(NAME).long(NAME).value_name("BACKEND").help(help);
        let option = option.env("WARPLAB_BACKEND").default_value("auto");
        command.arg(option.value_parser(value_parser!(Backend)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for BackendChoice {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self {
            backend: matches.get_one(NAME).copied().unwrap_or(Backend::Auto),
            is_from_option: matches.value_source(NAME) == Some(ValueSource::CommandLine),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl BackendChoice {
    /// For marking on this machine.
    pub fn here(self) -> Backend {
        self.backend
    }

    /// For marking on a cluster: the jobs that the course at `root` describes, on the back end that the option names.
    pub fn jobs(self, root: &Path) -> Result<Jobs> {
        let jobs = Config::read(root)?.jobs;
        let backend = match self.is_from_option.then_some(self.backend) {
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
        let asks_for_gpus = |choice: BackendChoice| {
            choice.jobs(root.path()).unwrap().backend == config::Backend::Gpu
        };
        let given = |option: &str| {
            let command = BackendChoice::augment_args(Command::new("grade"));
            BackendChoice::from_arg_matches(&command.get_matches_from(["grade", option])).unwrap()
        };
        let by_variable = BackendChoice { backend: Backend::Emulator, is_from_option: false };
        let choices = [by_variable, given("--backend=auto"), given("--backend=emulator")];
        assert_eq!(choices.map(asks_for_gpus), [true, true, false]);
    }
}
