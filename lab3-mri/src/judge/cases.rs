//! The input of a case: generated, or read from the user's file.

use anyhow::{Result, ensure};
use common::Case;

use super::sizes::voxels;
use crate::formats::parboil;
use crate::input::{Input, Sum, Voxels, grid_in};

pub fn input_of(case: &Case) -> Result<Input> {
    let Some(path) = case.files.first() else {
        // The k-space of a real scan reaches half the image's side.
        let side = voxels(&case.size).cbrt().round();
        return Input::generate(case, (side as f32 / 2.0).clamp(8.0, 64.0));
    };
    let sum = Sum::of(case)?;
    let mut input = parboil::read(path)?.for_sum(sum);
    ensure!(
        sum == Sum::Q || input.data.len() == input.phi.len(),
        "{} is an input for Q alone: FHd needs dR and dI after phiI",
        path.display()
    );
    if case.size.len() == 4 {
        input.voxels = Voxels::Grid(grid_in(&input, path)?);
    }
    Ok(input)
}
