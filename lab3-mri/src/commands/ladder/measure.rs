//! Counts each rung in the emulator, and times it on a GPU or estimates that time. The rungs are the course's
//! own code, so they run in this process.

use anyhow::{Result, bail};
use common::check::{Gpu, Settings};
use common::render::estimate;
use common::{Case, Size, Task, Timer, Values};
use indicatif::ProgressIterator;
use lab_ladder::Estimated;
use warplab::emulator::{Config, Report};
use warplab::estimate::Scope;
use warplab::{BoundsChecks, Error, NoEstimate, Session};

use super::figures::{Figures, Run, Rung, special_function_limit};
use crate::given::code::Code;
use crate::input::Input;
use crate::judge::cases::input_of;
use crate::judge::operands::Operands;
use crate::judge::reference::Reference;
use crate::judge::sizes::pairs;
use crate::judge::targets::{global_values_per_pair, on_chip_values_per_pair};
use crate::judge::task::Mri;
use crate::solutions::ladder::RUNGS;

/// The samples, and the side of the cube that the voxels fill.
const SIZES: [(usize, usize); 3] = [(3072, 32), (2048, 64), (32_768, 128)];

pub fn ladder(gpu: &Gpu, seed: u64) -> Result<Option<Figures>> {
    let mut rungs = Vec::new();
    for (name, code) in RUNGS.into_iter().progress() {
        let size = Mri::new(code).sizes().measured;
        let report = count(code, &Case::new(size.clone(), Values::Random, seed))
            .map_err(Error::into_anyhow)?;
        rungs.push(Rung {
            name: name.to_owned(),
            global_values: global_values_per_pair(&report, &size),
            on_chip_values: on_chip_values_per_pair(&report, &size),
            runs: time(name, code, gpu, seed).map_err(Error::into_anyhow)?,
        });
    }
    Ok(Some(Figures {
        device: gpu.info.name.clone(),
        limit: special_function_limit(&gpu.info),
        sizes: SIZES.map(|(samples, side)| [samples, side.pow(3)].into()).into(),
        rungs,
    }))
}

/// Each rung at each size, beside its `shipped` time.
pub fn estimates(settings: &Settings, shipped: &Figures) -> Result<Vec<Estimated>> {
    let ptx = settings.ptx.as_ref().ok_or(NoEstimate::NoPtx)?;
    let mut all = Vec::new();
    for (name, code) in RUNGS.into_iter().progress() {
        let runs = shipped.rungs.iter().find(|rung| rung.name == name).map(|rung| &rung.runs);
        for (position, (samples, side)) in SIZES.into_iter().enumerate() {
            let estimate = || {
                let _session = Session::dry(settings.card, ptx.clone())?;
                let case = Case::new(size_for(code, samples, side), Values::Random, settings.seed);
                let mut operands = Operands::new(&input_of(&case)?)?;
                warplab::estimate(Scope::Everything, || operands.run(code))
            };
            let ((), found) = estimate().map_err(Error::into_anyhow)?;
            all.push(Estimated {
                name: name.to_owned(),
                estimate: estimate::json(&found, Some(&[samples, side.pow(3)].into())),
                shipped_ms: runs.and_then(|runs| runs.get(position)).map(|run| run.milliseconds),
            });
        }
    }
    Ok(all)
}

fn size_for(code: Code, samples: usize, side: usize) -> Size {
    match code {
        Code::Points(_) => [samples, side.pow(3)].into(),
        Code::Grid(_) | Code::Nufft(_) => [samples, side, side, side].into(),
    }
}

fn count(code: Code, case: &Case) -> warplab::Result<Report> {
    let session = Session::emulated(Config::default())?;
    Mri::new(code).run(case)?;
    Ok(session.finish())
}

fn time(name: &str, code: Code, gpu: &Gpu, seed: u64) -> warplab::Result<Vec<Run>> {
    let _session = Session::gpu(gpu.ordinal, BoundsChecks::Off)?;
    let timer = Timer::new(false)?;
    let (mut runs, mut milliseconds_per_pair) = (Vec::new(), 0.0);
    for (samples, side) in SIZES {
        let size = size_for(code, samples, side);
        if milliseconds_per_pair * pairs(&size) > common::check::Pace::LONGEST_MILLISECONDS {
            break;
        }
        let input = input_of(&Case::new(size.clone(), Values::Random, seed))?;
        let mut operands = Operands::new(&input)?;
        operands.run(code)?;
        let relative_error = verify(name, &input, &operands.answer(&input)?.values(), seed)?;
        let milliseconds = timer.milliseconds(|| operands.run(code))?;
        milliseconds_per_pair = milliseconds / pairs(&size);
        runs.push(Run { milliseconds, relative_error });
    }
    Ok(runs)
}

/// The relative error of a right image. It is reported, not limited: it is what some rungs are about.
fn verify(name: &str, input: &Input, image: &[f32], seed: u64) -> Result<f64> {
    let reference = Reference::new(input, seed);
    match reference.judge_each(image) {
        Some(mismatch) => bail!("the rung `{name}` is wrong: {}", mismatch.message),
        None => Ok(reference.relative_error(image)),
    }
}
