//! Runs one case in this very process, for `cargo lab debug`.

use std::process::ExitCode;

use anyhow::{Context as _, Result};
use lab_schema::terminal::print;

use crate::check::Plan;
use crate::lab::Context;

/// It starts no session, so findings and prints are shown as those of any whole program are.
pub fn run(context: &Context<'_>) -> Result<ExitCode> {
    context.require_one_exercise("--in-process")?;
    let (exercise, task) = (context.exercises[0], &context.exercises[0].task);
    let plan = Plan::new(exercise, &context.inputs, &context.settings)?;
    // Of the generated cases, the largest has the most threads to choose from. Empty ones come after it.
    let largest = || plan.emulated.iter().rfind(|case| !case.size.contains(&0));
    let case = plan.chosen.last().or_else(largest).context("the emulator has no case to run")?;
    print(&format!("{}: {}", exercise.name, task.sizes().describe_case(case)));

    let _context = warplab::cust::quick_init()?;
    let wrong = match task.run(case) {
        Err(error) => Some(format!("The code returned an error: {error}")),
        // Only a worker gathers what kernels print.
        Ok(_) if task.is_about_printing() => return Ok(ExitCode::SUCCESS),
        Ok(answer) => {
            let mismatch = task.judge(case, &answer)?.map(|mismatch| mismatch.message);
            answer.breach.or(mismatch).map(|why| format!("The answer is wrong: {why}"))
        }
    };
    print(wrong.as_deref().unwrap_or("The answer is right."));
    Ok(if wrong.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
