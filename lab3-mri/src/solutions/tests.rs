//! The ladder's rungs, and the solutions' own sine.

use anyhow::Result;
use common::harness::Test;
use common::{Case, Lab, Task, Values};
use warplab::emulator::Config;
use warplab::{Error, Session};

use super::advanced::trig::{by_polynomials, flipped};
use super::ladder::RUNGS;
use crate::commands::ladder::Figures;
use crate::given::code::Code;
use crate::judge::task::Mri;

pub fn all(_: &'static Lab) -> Vec<Test> {
    crate::tests::tests![
        each_rung_is_right_and_has_shipped_figures,
        the_polynomials_are_as_accurate_as_the_hardware,
    ]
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
    assert!(
        Figures::shipped()?.rungs.iter().map(|rung| &rung.name).eq(RUNGS.map(|(name, _)| name))
    );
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
