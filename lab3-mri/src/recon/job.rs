//! A whole reconstruction as one case of an exercise, so that its data stay on the worker's device.
//!
//! The runner leaves the scan in a folder. The worker returns the images, and each sum at the voxels that
//! the oracle will check. Both are the same program on one machine, so numbers travel as they lie in memory.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use common::Answer;
use rayon::prelude::*;
use rustfft::num_complex::Complex32;
use serde::{Deserialize, Serialize};
use warplab::prelude::*;

use super::acquisition::Acquisition;
use super::vectors::{complex, for_each, own_element};
use super::{Images, Method, Shape, reconstruct};
use crate::given::code::Code;
use crate::given::problem::{Grid, Scan};

/// The variant of such a case. Its one file is the folder.
pub const VARIANT: &str = "recon";
/// A file whose length is the number of steps that have ended.
const PROGRESS: &str = "progress";

/// What the worker is asked for.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub shape: Shape,
    pub samples: usize,
    pub coils: usize,
    pub method: Method,
    /// The voxels of Q that are wanted, and those of each FHd.
    pub checked: [Vec<usize>; 2],
}

/// What the worker returns.
pub struct Done {
    pub images: Images,
    /// Q at the checked voxels, and then each coil's FHd.
    pub sums: Vec<Vec<Complex32>>,
    /// Whether those are from a non-uniform FFT.
    pub is_by_nufft: bool,
}

impl Job {
    /// Leaves it in `folder`, with its scan.
    pub fn write(&self, scan: &Acquisition, folder: &Path) -> anyhow::Result<()> {
        fs::write(folder.join("job"), serde_json::to_vec(self)?)?;
        fs::write(folder.join("k"), bytemuck::cast_slice(&scan.k))?;
        scan.coils.par_iter().enumerate().try_for_each(|(coil, values)| {
            let mut file = File::create(folder.join(coil.to_string()))?;
            values.chunks(1 << 15).try_for_each(|values| Ok(file.write_all(&bytes_of(values))?))
        })
    }

    /// One for each iteration of each coil.
    pub fn steps(&self) -> u64 {
        (self.coils * self.method.iterations) as u64
    }

    /// The steps of the job in `folder` that have ended.
    pub fn steps_done(folder: &Path) -> u64 {
        fs::metadata(folder.join(PROGRESS)).map_or(0, |file| file.len())
    }

    /// Does the job in `folder`, with `code` for the sums.
    pub fn run(folder: &Path, code: Code) -> Result<Answer> {
        let job: Self = serde_json::from_slice(&fs::read(folder.join("job"))?)?;
        let progress = File::create(folder.join(PROGRESS))?;
        let mut values = vec![0.0f32; 3 * job.samples];
        let mut upload = |name: &str, len: usize| -> Result<_> {
            let bytes = bytemuck::cast_slice_mut(&mut values[..len]);
            File::open(folder.join(name))?.read_exact(bytes)?;
            Ok(DeviceBuffer::from_slice(&values[..len])?)
        };
        let k = upload("k", 3 * job.samples)?;
        let coils = (0..job.coils).map(|coil| upload(&coil.to_string(), 2 * job.samples));

        let mut sums = Vec::new();
        let sum = |scan: &Scan, grid: Grid| {
            let image = code.image(scan, grid)?;
            sums.extend(pick(&image, &job.checked[usize::from(!scan.data.is_empty())])?);
            Ok(image)
        };
        // Progress that cannot be shown is no reason to stop.
        let show =
            |coil, done| drop(progress.set_len((coil * job.method.iterations + done) as u64));
        let Images { adjoint, solution, residual, roots } =
            reconstruct(job.shape, &k, coils, job.method, sum, show)?;

        let mut answer = Answer::of(&[residual as f32, matches!(code, Code::Nufft(_)).into()]);
        answer.bytes.extend_from_slice(bytemuck::cast_slice(&roots));
        for values in [adjoint, solution, sums] {
            answer.bytes.extend(bytes_of(&values));
        }
        Ok(answer)
    }

    /// Takes the answer of [`Self::run`] apart.
    pub fn done(&self, answer: &Answer) -> anyhow::Result<Done> {
        let (values, voxels) = (answer.values::<f32>(), self.shape.iter().product::<usize>());
        let ([of_q, of_fhd], coils) = (self.checked.each_ref().map(Vec::len), self.coils);
        let (&[residual, is_by_nufft], rest) = values.split_first_chunk().context("no answer")?;
        ensure!(
            rest.len() == self.samples + 2 * (2 * voxels + of_q + coils * of_fhd),
            "the worker's answer does not fit its job"
        );
        let (roots, mut pairs) = rest.split_at(self.samples);
        let mut next = |len: usize| complex(pairs.split_off(..2 * len).expect("the length fits"));
        let (adjoint, solution) = (next(voxels), next(voxels));
        Ok(Done {
            images: Images { adjoint, solution, residual: residual.into(), roots: roots.to_vec() },
            sums: [of_q].into_iter().chain(vec![of_fhd; coils]).map(next).collect(),
            is_by_nufft: is_by_nufft != 0.0,
        })
    }
}

fn bytes_of(values: &[Complex32]) -> Vec<u8> {
    let bytes = |value: &Complex32| [value.re.to_ne_bytes(), value.im.to_ne_bytes()];
    values.iter().map(bytes).collect::<Vec<_>>().into_flattened().into_flattened()
}

#[kernel]
fn copy_voxels(planes: Global<f32>, voxels: Global<usize>, mut pairs: Global<f32>) {
    let i = own_element();
    if i < voxels.len() {
        pairs.store_wide(2 * i, [planes[voxels[i]], planes[planes.len() / 2 + voxels[i]]]);
    }
}

/// Some voxels of an image in planes.
fn pick(image: &DeviceSlice<f32>, voxels: &[usize]) -> Result<Vec<Complex32>> {
    let (voxels, mut pairs) =
        (DeviceBuffer::from_slice(voxels)?, common::poisoned(2 * voxels.len())?);
    copy_voxels(for_each(voxels.len()), image, &voxels, &mut pairs)?;
    Ok(complex(&pairs.as_host_vec()?))
}
