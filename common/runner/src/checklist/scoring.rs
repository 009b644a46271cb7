//! The eleven lines, each with its rule.

use anyhow::Result;

use super::evidence::Evidence;
use super::words::NO_KERNEL;
use super::{Checklist, Deed, Line, Mark, Notebook, State, errors, execution, memory, streams};
use crate::check::{Outcome, Settings, Trials};

impl Checklist {
    /// Scores code that is right. It runs in the emulator several more times for that.
    pub fn of(outcome: &Outcome<'_>, settings: &Settings, notebook: &Notebook) -> Result<Self> {
        let mut trials = Trials::new(outcome.exercise, settings);
        let evidence = Evidence::gather(outcome, settings, &mut trials)?;
        let seen = |rule: fn(&Evidence<'_>) -> Mark| match &evidence {
            Ok(evidence) => rule(evidence),
            Err(mark) => mark.clone(),
        };
        let traced = |rule: fn(&Evidence<'_>) -> Mark| match &evidence {
            Ok(evidence) => evidence.unless_cut_short(rule(evidence)),
            Err(mark) => mark.clone(),
        };
        let errors = match &evidence {
            Ok(evidence) => evidence.unless_cut_short(errors::none_ignored(evidence, &mut trials)?),
            Err(mark) => mark.clone(),
        };
        let has_kernels = evidence.as_ref().map_or(true, |seen| !seen.report.kernels.is_empty());
        let has_benchmark = !outcome.exercise.task.sizes().bench.is_empty();
        let noted = |deed, applies: bool, otherwise: &str| match applies {
            true => notebook.mark(deed, outcome.gpu.is_some()),
            false => Mark::new(State::NotApplicable, otherwise),
        };

        let memory = [
            ("few transfers", "fewer-transfers", traced(memory::few_transfers)),
            ("coalesced access", "coalescing", seen(memory::coalesced)),
            ("shared memory for reused data", "tiling", seen(memory::reuse_is_shared)),
            ("pinned memory for asynchronous copies", "pinned-memory", traced(memory::pinned)),
        ];
        let execution = [
            ("128 to 256 threads a block", "occupancy", seen(execution::block_size)),
            ("little divergence", "divergence", seen(execution::little_divergence)),
            ("good occupancy", "occupancy", execution::occupancy(outcome, evidence.as_ref().ok())),
            ("streams where work is independent", "streams", traced(streams::overlapped)),
        ];
        let compared = noted(Deed::Compared, has_benchmark, "this exercise has no benchmark");
        let quality = [
            ("no CUDA error ignored", "checking-errors", errors),
            ("compared with the library", "libraries", compared),
            ("profiled", "profiling", noted(Deed::Profiled, has_kernels, NO_KERNEL)),
        ];

        let groups =
            [("Memory", &memory[..]), ("Execution", &execution), ("Code quality", &quality)];
        let lines = groups.into_iter().flat_map(|(group, rows)| {
            rows.iter().map(move |(name, page, mark)| Line {
                group,
                name,
                mark: mark.clone(),
                page: format!("appendix/pages/{page}.md"),
            })
        });
        let lines: Vec<_> = lines.collect();
        let score = lines.iter().filter(|line| line.mark.state == State::Met).count();
        Ok(Self { score, out_of: lines.len(), lines })
    }
}
