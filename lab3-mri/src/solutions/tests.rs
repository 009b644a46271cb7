//! The tests that need the solutions. `src/tests` includes this file, which is withheld with them.

use anyhow::{Context, Result};
use common::check::{Inputs, Plan, Status, check};
use common::harness::{self, Test};
use common::{Case, Goal, Task, Values};
use warplab::emulator::Config;
use warplab::{Error, Session};

use crate::commands::ladder::Ladder;
use crate::solutions::advanced::trig::{by_polynomials, flipped};
use crate::solutions::ladder::RUNGS;
use crate::task::{Code, Mri};
use crate::{goals, solutions, table};

pub fn all() -> Vec<Test> {
    super::tests![
        each_level_rejects_the_solution_of_the_one_before,
        each_rung_is_right_and_has_shipped_figures,
        the_polynomials_are_as_accurate_as_the_hardware,
    ]
}

fn status_under(name: &str, goal: Goal) -> Result<Status> {
    let exercise = (common::lab!().exercises.into_iter())
        .find(|exercise| exercise.name == name && exercise.code == common::Code::Solution)
        .context("there is no such solution")?
        .with_goal(goal);
    let settings = harness::settings()?;
    let inputs = Inputs { sizes: vec![[1].into()], ..Inputs::default() };
    Ok(check(&exercise, &Plan::new(&exercise, &inputs, &settings)?, &settings)?.status)
}

fn each_level_rejects_the_solution_of_the_one_before() -> Result<()> {
    assert_eq!(status_under("gather", goals::sample_tiles())?, Status::Slow);
    assert_eq!(status_under("sample-tiles", goals::points())?, Status::Slow);
    assert_eq!(status_under("sample-tiles", goals::grid())?, Status::Slow);
    Ok(())
}

fn each_rung_is_right_and_has_shipped_figures() -> Result<()> {
    for (name, code) in RUNGS {
        let size = match code {
            Code::Points(_) => [300, 261].into(),
            Code::Grid(_) => [300, 9, 5, 3].into(),
        };
        let (task, case) = (Mri::new(code), Case::new(size, Values::Random, 1));
        let session = Session::emulated(Config::default()).map_err(Error::into_anyhow)?;
        let answer = task.run(&case).map_err(Error::into_anyhow)?;
        assert_eq!(session.finish().findings, [], "{name}");
        assert!(task.judge(&case, &answer)?.is_none(), "{name}");
    }
    assert!(Ladder::shipped()?.names().eq(RUNGS.map(|(name, _)| name)));
    Ok(())
}

fn the_polynomials_are_as_accurate_as_the_hardware() -> Result<()> {
    for step in -7000..=7000i16 {
        let angle = f32::from(step) / 1000.0;
        let (wave, half_turns) = by_polynomials(angle);
        let truth = [f64::from(angle).cos(), f64::from(angle).sin()];
        for (value, truth) in wave.into_iter().zip(truth) {
            assert!((f64::from(flipped(value, half_turns)) - truth).abs() < 1e-6, "at {angle}");
        }
    }
    Ok(())
}
