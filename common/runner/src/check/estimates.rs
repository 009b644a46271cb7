//! Asks a worker for the time that a case would take on a card.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lab_schema::report::Lack;
use lab_task::Case;
use warplab::NoEstimate;
use warplab::cpp::Target;
use warplab::estimate::{Card, Estimate};

use super::host_work::unless_too_little;
use super::trials::Sampled;
use super::{Outcome, Trials};
use crate::assembler::assemble;
use crate::worker::{Ended, Ending, Mode, Order, Request, Worker, is_another_program, witnessed};

/// The most that a report's estimate and `ptxas` together should add to a verdict.
const BUDGET: Duration = Duration::from_millis(1900);

impl Trials<'_> {
    /// The estimate for the card that goals are stated for. Only code that has been found right may be given one.
    pub fn estimate(&mut self, case: &Case) -> Result<Result<Estimate, NoEstimate>> {
        self.estimate_on(&Card::H100, case)
    }

    /// The same for any card.
    pub fn estimate_on(
        &mut self,
        card: &Card,
        case: &Case,
    ) -> Result<Result<Estimate, NoEstimate>> {
        Ok(self.sample(card, case)?.map(|(estimate, _)| estimate))
    }

    /// Adds the estimate that a report ends with. `ptxas` gets the time that is left.
    pub(super) fn add_estimate(&mut self, outcome: &mut Outcome<'_>, case: &Case) -> Result<()> {
        let (start, card) = (Instant::now(), self.settings.card);
        let sampled = self.sample(card, case)?;
        // A stranger's PTX must reach no program outside a sandbox.
        if let Ok((_, code)) = &sampled
            && !is_another_program()
        {
            outcome.assembled = assemble(code, card, BUDGET.saturating_sub(start.elapsed()));
        }
        let estimate = sampled.and_then(|(estimate, _)| match self.settings.is_witnessed {
            // It may earn a rank.
            true => unless_too_little(estimate, &*self.exercise.task, case),
            false => Ok(estimate),
        });
        outcome.estimate = Some((case.clone(), estimate));
        Ok(())
    }

    /// Compiles C++ for a later estimate, which also reports what goes wrong with that.
    pub(super) fn compile_for_estimate(&self) {
        let _ = self.cuda_for(Target::Estimate);
    }

    fn sample(&mut self, card: &Card, case: &Case) -> Result<Sampled> {
        let mut known = self.estimates.iter();
        if let Some((.., known)) = known.find(|(key, known, _)| *key == card.key && known == case) {
            return Ok(known.clone());
        }
        // A right answer keeps its verdict if the machine has no room for an estimate. Marking tries
        // again instead, since a rank may rest on the estimate.
        let estimate =
            self.ask_for_estimate(card, case).or_else(|why| match why.downcast_ref::<Lack>() {
                Some(lack) if !lack.is_lasting() && !is_another_program() => {
                    Ok(Err(NoEstimate::Machine(lack.to_string())))
                }
                _ => Err(why),
            })?;
        self.estimates.push((card.key, case.clone(), estimate.clone()));
        Ok(estimate)
    }

    fn ask_for_estimate(&self, card: &Card, case: &Case) -> Result<Sampled> {
        let (exercise, settings) = (self.exercise, self.settings);
        let failed = |why: String| Ok(Err(NoEstimate::Failed(why)));
        let beyond_machine = |why: String| Ok(Err(NoEstimate::Machine(why)));
        if settings.ptx.is_none() && settings.cuda.is_none() {
            return Ok(Err(NoEstimate::NoPtx));
        }
        if let Some(arch) = exercise.task.arch().filter(|arch| !card.runs(arch)) {
            return failed(format!(
                "it needs {arch}, and the {} is sm_{}",
                card.name, card.sm_version
            ));
        }
        let cost = exercise.task.cost(&case.size);
        if let Err(why) = settings.limits.admit_to_estimate(&cost) {
            return beyond_machine(why.to_string());
        }
        let built = self.cuda_for(Target::Estimate)?;
        let Ok(cuda) = built.as_deref().map(Result::as_ref).transpose() else {
            return failed("it does not compile with optimisation".to_owned());
        };

        // A dry run leaves C++'s variables in any state, so its worker serves only once.
        let mut worker = Worker::start(settings.limits.memory_bytes() as u64)?;
        let request = Request {
            exercise: exercise.name.to_owned(),
            code: exercise.code,
            case: case.clone(),
            mode: Mode::Dry { card: card.key.to_owned(), ptx: settings.ptx.clone() },
            cuda: cuda.cloned(),
            rust_ptx: None,
            mutes_cuda: false,
            is_guest: false,
        };
        let patience = settings.limits.patience_with_estimate(&cost);
        let (ended, cpu_time) = if settings.is_witnessed {
            let mut witness = Worker::start_witness(settings.limits.memory_bytes() as u64)?;
            let ended = witnessed::run(
                &mut worker,
                &mut witness,
                &*exercise.task,
                request,
                None,
                patience.saturating_mul(2),
            )?;
            (ended, worker.cpu_time() + witness.cpu_time())
        } else {
            let ended =
                worker.ask(&Order::Run(Box::new(request)), patience.saturating_mul(2), |_| {})?;
            (ended, worker.cpu_time())
        };
        match ended {
            Ended::Replied(reply) => match reply.ending {
                Ending::Estimated(estimate, code) => Ok(estimate.map(|estimate| (estimate, code))),
                Ending::Failed { message, .. } | Ending::Panicked { message, .. } => {
                    failed(message)
                }
                _ => failed("the host code did not come to its end".to_owned()),
            },
            // Only the time in which the workers compute counts against the code, since the machine may be busy.
            Ended::Hung(_) if cpu_time < patience => beyond_machine(
                "its run got too little of the processor to finish; end other programs, or raise `--timeout`".to_owned(),
            ),
            Ended::Hung(_) => failed("the host code takes too long at that size".to_owned()),
            Ended::OutOfMemory(_) => beyond_machine(
                "its run reached the limit of memory; end other programs, or raise `--max-memory`"
                    .to_owned(),
            ),
            ended if ended.was_killed() => bail!(Lack::of_resources(
                "the system ended its run, as it does when memory runs out; end other programs",
            )),
            _ => failed("the host code crashed".to_owned()),
        }
    }
}
