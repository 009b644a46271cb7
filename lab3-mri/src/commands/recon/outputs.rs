//! The files that `recon` writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use common::output;
use rayon::prelude::*;
use rustfft::num_complex::Complex32;

use crate::commands::output::check_output;
use crate::formats::bart;
use crate::recon::{Images, Shape, picture};

/// The files to write. The last two stand for a header as well.
pub struct Outputs {
    pub picture: PathBuf,
    pub solution: PathBuf,
    pub adjoint: PathBuf,
}

impl Outputs {
    /// For the name that was `given`. No file may replace one of the BART arrays `inputs`.
    pub fn new<'a>(given: &Path, inputs: impl Iterator<Item = &'a PathBuf>) -> Result<Self> {
        ensure!(
            given.file_name().is_some()
                && !given.to_string_lossy().ends_with(std::path::is_separator),
            "`--output` must end in a name for the files, such as `out/head`"
        );
        let has_ending = given
            .extension()
            .is_some_and(|end| ["png", "cfl", "hdr"].iter().any(|known| end == *known));
        let name = if has_ending { given.with_extension("") } else { given.to_owned() };
        let [picture, solution, adjoint] = [".png", ".cfl", "-adjoint.cfl"].map(|end| {
            let mut path = name.clone().into_os_string();
            path.push(end);
            PathBuf::from(path)
        });
        let inputs: Vec<_> = inputs.flat_map(|name| bart::paths(name)).collect();
        for path in
            [bart::paths(&solution), bart::paths(&adjoint)].iter().flatten().chain([&picture])
        {
            check_output(path, &[], &inputs)?;
        }
        Ok(Self { picture, solution, adjoint })
    }

    pub fn write(&self, shape: Shape, truth: Option<Vec<f32>>, images: &Images) -> Result<()> {
        let magnitude = |image: &[Complex32]| image.par_iter().map(|value| value.norm()).collect();
        let panels: Vec<_> = truth
            .into_iter()
            .chain([magnitude(&images.adjoint), magnitude(&images.solution)])
            .collect();
        output::write(&self.picture, &picture::png(shape, &panels)?)?;
        bart::write(&self.solution, &shape, &images.solution)?;
        bart::write(&self.adjoint, &shape, &images.adjoint)
    }
}
