//! The ladder's rungs, the solutions' own sine, and the check of a reconstruction by `nufft`.

use anyhow::{Context, Result, ensure};
use common::harness::{self, Skipped, Test};
use common::{Case, Exercise, Lab, Level, Task, Values};
use lab_ladder::Estimated;
use warplab::emulator::Config;
use warplab::{Error, Session};

use super::advanced::nufft;
use super::advanced::trig::{by_polynomials, flipped};
use super::ladder::RUNGS;
use crate::commands::engine::choose;
use crate::commands::ladder::{Figures, measure};
use crate::given::code::Code;
use crate::judge::lattice::Lattice;
use crate::judge::reconstruction::{check, lattices};
use crate::judge::task::Mri;
use crate::recon::job::Job;
use crate::recon::trajectory::Trajectory;
use crate::recon::{Method, phantom};
use crate::tests::emulated;

mod commands;

pub fn all(lab: &'static Lab) -> Vec<Test> {
    let mut tests = crate::tests::tests![
        each_rung_is_right_and_has_shipped_figures,
        the_polynomials_are_as_accurate_as_the_hardware,
        a_job_passes_until_one_of_its_sums_is_wrong,
    ];
    tests.push(harness::with_estimates(lab, "ladder::has_the_measured_order", |settings| {
        let rungs = measure::estimates(settings, &Figures::shipped()?)?;
        ensure!(rungs.iter().filter(|rung| rung.shipped_ms.is_some()).count() > 2 * RUNGS.len());
        let wrong = Estimated::misordered(&rungs);
        ensure!(wrong.is_empty(), "{wrong:#?}");
        Ok(())
    }));
    tests.push(Test::skippable("commands_use_the_students_latest_work", move || {
        latest_work_is_used(lab)
    }));
    tests.extend(commands::all());
    tests
}

fn latest_work_is_used(lab: &Lab) -> Result<Option<Skipped>> {
    let advanced = |code| {
        let is_wanted = |one: &&Exercise| one.code == code && one.level == Level::Advanced;
        Vec::from_iter(lab.exercises.iter().filter(is_wanted))
    };
    if advanced(common::Code::Exercise).is_empty() {
        return Ok(Some(Skipped("it needs `--features advanced`".to_owned())));
    }
    for (code, to_do, expected) in [
        (common::Code::Exercise, &["points", "grid"][..], "nufft"),
        (common::Code::Exercise, &["grid"], "points"),
        (common::Code::Exercise, &[], "grid"),
        (common::Code::Solution, &[], "nufft"),
    ] {
        let chosen = choose(&advanced(code), |exercise| to_do.contains(&exercise.name));
        ensure!(chosen.is_some_and(|chosen| chosen.name == expected), "{code} without {to_do:?}");
    }
    Ok(None)
}

fn each_rung_is_right_and_has_shipped_figures() -> Result<()> {
    for (name, code) in RUNGS {
        let size = match code {
            Code::Points(_) => [300, 261].into(),
            Code::Grid(_) | Code::Nufft(_) => [300, 9, 5, 3].into(),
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

fn a_job_passes_until_one_of_its_sums_is_wrong() -> Result<()> {
    let shape = [8, 6, 1];
    let scan = phantom::scan(shape, Trajectory::Radial.points(shape, 1.0), 3);
    let (lattices, folder) = (lattices(&scan, 1), tempfile::tempdir()?);
    let checked = lattices.each_ref().map(Lattice::voxels);
    let method = Method { iterations: 2, lambda: 0.01, is_weighted: true };
    let job = Job { shape, samples: scan.k.len(), coils: 3, method, checked };
    job.write(&scan, folder.path())?;
    let answer = emulated(|| Job::run(folder.path(), Code::Nufft(nufft::spread)))?;
    assert_eq!(Job::steps_done(folder.path()), job.steps());
    assert!(check(&scan, &lattices, &job.done(&answer)?).is_ok());

    for (sum, coil) in [(0, None), (3, Some(2))] {
        let mut done = job.done(&answer)?;
        let peak = done.sums[sum].iter().fold(0.0, |peak, value| value.norm().max(peak));
        done.sums[sum][20].im += 0.01 * peak;
        assert_eq!(check(&scan, &lattices, &done).err().map(|wrong| wrong.coil), Some(coil));

        // Each of these values is within its worst case.
        let mut done = job.done(&answer)?;
        done.sums[sum].iter_mut().for_each(|value| value.re += 6e-5 * peak);
        let wrong = check(&scan, &lattices, &done).err().context("a shifted sum passes")?;
        assert!(wrong.coil == coil && wrong.message.contains("L2"), "{}", wrong.message);
    }
    let mut done = job.done(&answer)?;
    done.images.solution[7].re = f32::NAN;
    assert!(check(&scan, &lattices, &done).is_err());
    Ok(())
}
