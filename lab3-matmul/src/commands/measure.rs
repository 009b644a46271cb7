//! Counts and times the settings of the given kernel, in this process.

use anyhow::{Context as _, Result, bail, ensure};
use common::check::{Inputs, Pace, Plan};
use common::matmul::tuned::Tuned;
use common::{Case, Context, Size, Task, Timer, Timing, Values};
use warplab::emulator::{Config, Report};
use warplab::{BoundsChecks, Error, Session};

use super::series::{Counts, Row, Series};
use super::settings::Setting;
use crate::judge::targets;

const USUAL_SIZE: usize = 4096;
/// Whole tiles at every setting, so that the counts are those of any larger size.
const COUNTED_SIZE: [usize; 3] = [128, 128, 32];

impl Counts {
    pub fn of(report: &Report, size: &Size) -> Self {
        Self {
            global_loads: targets::global_loads(report, size),
            wavefronts: targets::wavefronts(report, size),
        }
    }
}

impl Row {
    /// The resources are those of the kernel that takes longest.
    pub fn new(name: String, counts: Counts, timing: &Timing) -> Result<Self> {
        let kernel = timing.kernels.iter().max_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        let kernel = kernel.with_context(|| format!("`{name}` launched no kernel"))?;
        Ok(Self {
            name,
            counts,
            ms: timing.milliseconds,
            registers: kernel.registers,
            spilled_bytes: kernel.local_bytes,
            occupancy: kernel.occupancy,
        })
    }
}

/// The size to time or to estimate: the last that `--size` gives, or the usual one, which a slow card halves.
pub fn size(context: &Context<'_>) -> Result<Size> {
    let can_run =
        |exercise: &&&common::Exercise| context.settings.unfit_gpu(&*exercise.task).is_none();
    let exercise = context.exercises.iter().find(can_run).unwrap_or(&context.exercises[0]);
    let cubes = (0..=USUAL_SIZE.ilog2()).map(|halvings| Size::from([USUAL_SIZE >> halvings; 3]));
    let usual = Size::from([USUAL_SIZE; 3]);
    let gpu = context.settings.gpu.as_ref();
    let timed = gpu.and_then(|gpu| Pace::of(&gpu.info).timed_size(&*exercise.task, &usual, cubes));
    let given = context.inputs.sizes.last().cloned().or(timed).unwrap_or(usual);
    let size = if context.settings.gpu.is_some() {
        let inputs = Inputs { sizes: vec![given], ..Inputs::default() };
        let plan = Plan::new(exercise, &inputs, &context.settings)?;
        plan.on_gpu.iter().chain(&plan.emulated).next().map(|case| case.size.clone())
    } else {
        Some(exercise.task.sizes().accept(&given)?)
    };
    size.filter(|size| !size.contains(&0)).context("an empty product has no speed")
}

/// Runs `setting` in the emulator, and fails unless it is right and free of faults.
pub fn emulate(setting: &Setting, size: [usize; 3]) -> Result<Counts> {
    let (task, case) = (Tuned::new(setting.code), Case::new(size.into(), Values::Random, 1));
    let session = Session::emulated(Config::default()).map_err(Error::into_anyhow)?;
    let answer = task.run(&case).map_err(Error::into_anyhow)?;
    let report = session.finish();
    let fault = report.findings.first().map(|finding| finding.message.clone());
    if let Some(message) = fault.or(task.judge(&case, &answer)?.map(|wrong| wrong.message)) {
        bail!("the given kernel fails with {:?}: {message}", setting.knobs);
    }
    Ok(Counts::of(&report, &case.size))
}

pub fn count(setting: &Setting) -> Result<Counts> {
    emulate(setting, COUNTED_SIZE)
}

/// Times each setting on the GPU, under its name, and cuBLAS beside the first.
pub fn time(
    context: &Context<'_>,
    settings: impl IntoIterator<Item = (String, Setting)>,
) -> Result<Series> {
    let gpu = context.require_gpu("timing")?;
    let case = Case::new(size(context)?, Values::Random, context.settings.seed);
    let mut series = Series {
        gpu: gpu.info.name.clone(),
        size: case.size.clone(),
        cublas_ms: None,
        rows: Vec::new(),
    };
    let mut judged = Vec::new();
    for (name, setting) in settings {
        let (counts, task) = (count(&setting)?, Tuned::new(setting.code));
        let _session = Session::gpu(gpu.ordinal, BoundsChecks::Off).map_err(Error::into_anyhow)?;
        let timed = Timer::new(series.rows.is_empty()).and_then(|timer| task.time(&case, &timer));
        let (answer, timing) = timed.map_err(Error::into_anyhow)?;
        // All settings add in the same order, so the oracle seldom has to look twice.
        if answer.bytes != judged {
            ensure!(task.judge(&case, &answer)?.is_none(), "`{name}` is wrong on the GPU");
            judged = answer.bytes;
        }
        series.cublas_ms = series.cublas_ms.or(timing.peer_milliseconds);
        series.rows.push(Row::new(name, counts, &timing)?);
    }
    Ok(series)
}
