//! The files of the Parboil benchmarks `mri-q` and `mri-fhd` (IMPACT group, University of Illinois).
//! They are little-endian, without padding:
//!
//! ```text
//! input    i32 K, i32 X, f32 kx[K] ky[K] kz[K] x[X] y[X] z[X] phiR[K] phiI[K], and for FHd dR[K] dI[K]
//! output   u32 X, f32 re[X] im[X]
//! ```

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{append_floats, open, read_floats};
use crate::input::{Input, MAX_SAMPLES, MAX_VOXELS, Voxels};

/// Parboil gives its files these endings.
pub const ENDINGS: &[&str] = &["bin", "out"];

const HEADER_BYTES: u64 = 8;

/// What an input file holds.
pub struct Header {
    pub samples: usize,
    pub voxels: usize,
    /// Whether it is an input for FHd.
    has_data: bool,
}

/// Reads the first eight bytes alone.
pub fn read_header(path: &Path) -> Result<Header> {
    Ok(start(path).with_context(|| cannot_read(path))?.1)
}

pub fn read(path: &Path) -> Result<Input> {
    let read = || -> Result<Input> {
        let (mut file, Header { samples, voxels, has_data }) = start(path)?;
        let k = read_floats(&mut file, 3 * samples, "kx, ky, kz")?;
        let voxels = Voxels::Listed(read_floats(&mut file, 3 * voxels, "x, y, z")?);
        let phi = read_floats(&mut file, 2 * samples, "phiR, phiI")?;
        let data = read_floats(&mut file, if has_data { 2 * samples } else { 0 }, "dR, dI")?;
        Ok(Input { k, phi, data, voxels })
    };
    read().with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {} as a Parboil input", path.display())
}

fn start(path: &Path) -> Result<(File, Header)> {
    let (mut file, len) = open(path)?;
    ensure!(len >= HEADER_BYTES, "it has {len} bytes, and the header alone takes {HEADER_BYTES}");
    let mut words = [[0; 4]; 2];
    file.read_exact(words.as_flattened_mut())?;
    let [samples, voxels] = words.map(i32::from_le_bytes);
    let claim = format!("its header claims {samples} samples and {voxels} voxels");
    ensure!(samples >= 0 && voxels >= 0, "{claim}, and neither can be negative");

    let for_q = HEADER_BYTES + 20 * samples as u64 + 12 * voxels as u64;
    let for_fhd = for_q + 8 * samples as u64;
    if len != for_q && len != for_fhd {
        let fault = if len < for_fhd { "is cut short" } else { "is too long" };
        bail!(
            "it {fault}: {claim}, which take {for_q} bytes for Q or {for_fhd} for FHd, and it has {len}"
        );
    }
    let (samples, voxels) = (samples as usize, voxels as usize);
    ensure!(
        samples <= MAX_SAMPLES && voxels <= MAX_VOXELS,
        "{claim}, and the limits are {MAX_SAMPLES} and {MAX_VOXELS}"
    );
    Ok((file, Header { samples, voxels, has_data: len == for_fhd }))
}

/// An input file. A grid becomes a list of its voxels.
pub fn encode_input(input: &Input) -> Vec<u8> {
    let counts = [input.samples(), input.voxels.count()];
    let mut bytes = counts.map(|count| (count as i32).to_le_bytes()).concat();
    for values in [&input.k, &input.voxels.positions(), &input.phi, &input.data] {
        append_floats(&mut bytes, values);
    }
    bytes
}

/// An output file, from all real parts and then all imaginary ones.
pub fn encode_image(image: &[f32]) -> Vec<u8> {
    let mut bytes = ((image.len() / 2) as u32).to_le_bytes().to_vec();
    append_floats(&mut bytes, image);
    bytes
}
