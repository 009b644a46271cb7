//! The task of the direct sums: which inputs they get, and how their answers are judged.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use common::compare::Mismatch;
use common::{Answer, Case, Cost, Size, Sizes, Task, Timer, Timing, Values};
use warplab::Result;

use super::cases::input_of;
use super::operands::Operands;
use super::reference::Reference;
use super::sizes;
use crate::formats::parboil;
use crate::given::code::{AtPoints, Code};
use crate::given::scatter::scatter;
use crate::input::{self, Input, Sum, Voxels};
use crate::recon::job::{self, Job};

/// What the later levels start from. It is the basic level's solution, so not every build has it.
const GATHER: Option<AtPoints> = cfg_select! {
    all(has_solutions, any(test, feature = "solutions")) => Some(crate::solutions::basic::sum),
    _ => None,
};

/// The task of computing Q and FHd.
pub struct Mri {
    code: Code,
    peer: Option<AtPoints>,
    sizes: Sizes,
}

impl Mri {
    pub fn new(code: Code) -> Self {
        let sizes = match code {
            Code::Points(_) => sizes::of_points(),
            Code::Grid(_) | Code::Nufft(_) => sizes::of_grids(),
        };
        Self { code, peer: GATHER, sizes }
    }

    /// Makes the scatter the peer, and leaves out the size at which it would take minutes.
    pub fn against_scatter(mut self) -> Self {
        self.sizes.bench.pop();
        self.sizes.timed = self.sizes.bench.first().cloned();
        Self { peer: Some(scatter), ..self }
    }
}

/// Whether a task's voxels are a grid.
pub fn takes_grid(task: &dyn Task) -> bool {
    task.sizes().axes.len() == 4
}

impl Task for Mri {
    fn sizes(&self) -> Sizes {
        self.sizes.clone()
    }

    fn cost(&self, size: &Size) -> Cost {
        sizes::cost(size)
    }

    /// A sine makes no whole numbers of whole numbers.
    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn variants(&self) -> Vec<String> {
        [Sum::Q, Sum::Fhd].map(|sum| sum.variant().to_owned()).into()
    }

    fn secret_arrays(&self) -> Range<u64> {
        0..3
    }

    fn inputs(&self, case: &Case) -> Vec<Vec<u8>> {
        input_of(case).map(|input| input.bytes()).unwrap_or_default()
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        if let ([folder], Some(job::VARIANT)) = (&case.files[..], case.variant.as_deref()) {
            return Job::run(folder, self.code);
        }
        let input = input_of(case)?;
        let mut operands = Operands::new(&input)?;
        operands.run(self.code)?;
        operands.answer(&input)
    }

    fn time(&self, case: &Case, timer: &Timer) -> Result<(Answer, Timing)> {
        let input = input_of(case)?;
        let mut operands = Operands::new(&input)?;
        let timing = timer.device_work(|| operands.run(self.code))?;
        let answer = operands.answer(&input)?;
        let Some(peer) = self.peer.filter(|_| timer.wants_peer()) else {
            return Ok((answer, timing));
        };
        drop(operands);
        let listed = Input { voxels: Voxels::Listed(input.voxels.positions()), ..input };
        let mut operands = Operands::new(&listed)?;
        let milliseconds = timer.milliseconds(|| operands.run(Code::Points(peer)))?;
        Ok((answer, timing.with_peer("starter", Some(milliseconds))))
    }

    fn prepare_peer(&self, _: &warplab::DeviceInfo) -> anyhow::Result<()> {
        ensure!(
            self.peer.is_some(),
            "that is the basic level's solution, which this build leaves out; \
             the ladder's `gather` rung shows its speed"
        );
        Ok(())
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let (reference, image) = (Reference::new(&input_of(case)?, case.seed), answer.values());
        // Only independent random terms have errors that average out as the second test expects.
        let is_random = case.files.is_empty() && case.values == Values::Random;
        let on_average = || reference.judge_on_average(&image).filter(|_| is_random);
        Ok(reference.judge_each(&image).or_else(on_average))
    }

    fn size_of_files(&self, files: &[PathBuf]) -> anyhow::Result<Size> {
        let [path] = files else { bail!("it takes one `--input`, in Parboil's format") };
        let parboil::Header { samples, voxels, .. } = parboil::read_header(path)?;
        if matches!(self.code, Code::Points(_)) {
            return Ok([samples, voxels].into());
        }
        let [width, height, depth] = input::grid_in(&parboil::read(path)?, path)?.shape;
        Ok([samples, width, height, depth].into())
    }

    fn vet(&self, case: &Case) -> anyhow::Result<()> {
        Sum::of(case)?;
        if case.files.is_empty() { Ok(()) } else { input_of(case)?.check_range() }
    }

    fn output_endings(&self) -> &'static [&'static str] {
        parboil::ENDINGS
    }

    fn encode(&self, _: &Case, answer: &Answer, _: &Path) -> anyhow::Result<Vec<u8>> {
        Ok(parboil::encode_image(&answer.values()))
    }
}
