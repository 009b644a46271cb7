//! What a lab's program does with its command line.

use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::{CommandFactory, FromArgMatches, Subcommand};
use lab_schema::{output, terminal};
use warplab::cpp;

use crate::check::{Inputs, Settings};
use crate::cli::{Cli, Command, Options};
use crate::exercise::Exercise;
use crate::gpu::choose_gpu;
use crate::heading::Heading;
use crate::lab::{Context, Lab};
use crate::{bench, in_process, render, verdicts};

pub fn main<C: Subcommand>(
    mut lab: Lab,
    run_own: impl FnOnce(C, &Context<'_>) -> Result<ExitCode>,
) -> ExitCode {
    let matches = Cli::<C>::command().name(lab.name).bin_name(lab.name).get_matches();
    let Cli { options, command } =
        Cli::<C>::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let run = || {
        let uses_files = !options.input.is_empty() || options.report.is_some();
        ensure!(
            command.is_none() || !uses_files && !options.checklist && !options.print,
            "`--input`, `--output`, `--report`, `--print` and `--checklist` go with the default command, not before another"
        );
        ensure!(
            options.cuda.is_none() || !matches!(command, Some(Command::Own(_))),
            "`--cuda` goes with the default command or with `bench`"
        );
        let cuda = options.cuda.as_deref().map(cpp::Source::read).transpose()?;
        if let Some(source) = &cuda {
            lab.sources = lab.sources.with(&source.path, &source.text);
        }
        let mut context = Context::new(&lab, &options)?;
        cuda.map_or(Ok(()), |source| context.use_cuda(source))?;
        match command {
            None if options.in_process => in_process::run(&context),
            None => verdicts::run(&context, &options),
            Some(Command::Bench { unchecked }) => {
                bench::run(&context, !unchecked, options.json_file.as_deref())
            }
            Some(Command::Own(command)) => run_own(command, &context),
        }
    };
    let result = run();
    if let Err(error) = &result {
        let refusal = render::json::error(&lab, error);
        if options.json {
            terminal::print(&refusal);
        }
        // An earlier run's report must not be taken for this one's. The file itself may be what was refused.
        if let Some(path) = &options.json_file {
            let _ = output::check_for(path, output::JSON)
                .and_then(|()| output::write(path, refusal.as_bytes()));
        }
    }
    terminal::exit_code(result)
}

impl<'a> Context<'a> {
    fn new(lab: &'a Lab, options: &Options) -> Result<Self> {
        ensure!(
            !lab.exercises.is_empty(),
            "the solutions of {} are withheld from this copy of the course",
            lab.name
        );
        let is_chosen = |exercise: &&Exercise| {
            options.exercise.as_ref().is_none_or(|name| name == exercise.name)
        };
        let exercises: Vec<_> = lab.exercises.iter().filter(is_chosen).collect();
        let Some(first) = exercises.first() else {
            let names: Vec<_> = lab.exercises.iter().map(|exercise| exercise.name).collect();
            bail!(
                "this build has no exercise `{}`; it has {}. Other levels need their feature, such as `--features advanced`",
                options.exercise.as_deref().unwrap_or_default(),
                names.join(", ")
            );
        };

        let mut heading = Heading::new(lab.name, first.code);
        let settings = Settings {
            seed: options.seed,
            gpu: choose_gpu(lab, options.backend, options.device, &mut heading)?,
            shows_progress: true,
            ..Settings::new(options.limits.clone())
        };
        let inputs = Inputs {
            sizes: options.size.clone(),
            values: options.values,
            files: options.input.clone(),
            variant: options.variant.clone(),
        };
        Ok(Self {
            lab,
            exercises,
            settings,
            heading,
            inputs,
            json: options.json,
            strict: options.strict,
        })
    }

    fn use_cuda(&mut self, source: cpp::Source) -> Result<()> {
        self.require_one_exercise("--cuda")?;
        self.require_gpu("--cuda").map_err(|why| anyhow!("{why}. The emulator runs only Rust"))?;
        if let Some(why) = self.settings.unfit_gpu(&*self.exercises[0].task) {
            bail!("`{}` cannot use the GPU: {why}", self.exercises[0].name);
        }
        cpp::location().context(cpp::NO_NVRTC)?;
        self.heading.cuda = Some(source.path.clone());
        self.settings.cuda = Some(source);
        Ok(())
    }
}
