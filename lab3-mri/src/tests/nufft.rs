//! The given parts of the non-uniform FFT, and the constants in its tolerance.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use anyhow::Result;
use common::harness::Test;
use common::{Answer, Case, Task, Values};
use rustfft::FftPlanner;
use rustfft::num_complex::{Complex32, Complex64};
use warplab::prelude::*;

use super::emulated;
use crate::given::fft::{Kept, Layout, Transform, next_length};
use crate::given::nufft::bell::{self, BEFORE};
use crate::given::nufft::placed::{Placement, WORDS};
use crate::given::nufft::sort::{STACK, Sorted};
use crate::given::problem::Scan;
use crate::input::{Input, Voxels};
use crate::judge::reconstruction::GHOST;
use crate::judge::reference::{choose, voxels_to_check};
use crate::judge::typical::{BELL_SQUARES, bell_error};
use crate::judge::worst_case::{BELL_ERROR, EDGE_GAIN};
use crate::judge::{oracle, spreading};

pub fn all() -> Vec<Test> {
    super::tests![
        a_transform_has_the_shortest_length_that_fits,
        the_fft_agrees_with_a_library_at_every_length,
        the_bell_keeps_within_what_the_tolerance_assumes,
        the_sort_puts_each_sample_in_its_bin,
        among_many_samples_a_lost_one_fails_and_so_does_one_rough_voxel,
    ]
}

fn a_transform_has_the_shortest_length_that_fits() -> Result<()> {
    let lengths: BTreeSet<_> = (1..=200).map(next_length).collect();
    assert_eq!(lengths, [8, 16, 24, 32, 48, 64, 96, 128, 192, 256].into());
    assert!((1..=200).all(|len| lengths.range(len..).next() == Some(&next_length(len))));
    Ok(())
}

fn the_fft_agrees_with_a_library_at_every_length() -> Result<()> {
    const LINES: usize = 3;
    for len in (1..=6144).map(next_length).collect::<BTreeSet<_>>() {
        // Padded inputs, and outputs that wrap round.
        let (inputs, outputs, first) = (len - 3, len - 1, len - 2);
        let values = Case::new([0].into(), Values::Random, 1).floats(0, 2 * inputs * LINES);
        let transformed = emulated(|| {
            let unchanged = || Kept { len: 1, first: 0, factors: Vec::new() };
            let along_z = Kept { len, first, factors: vec![0.5; outputs] };
            let mut output = common::poisoned(2 * outputs * LINES)?;
            let mut transform =
                Transform::new([LINES, 1, inputs], [unchanged(), unchanged(), along_z])?;
            let input = DeviceBuffer::from_slice(&values)?;
            transform.run(&input, &mut output, Layout::Pairs)?;
            Ok(output.as_host_vec()?)
        })?;
        let complex = |&[re, im]: &[f32; 2]| Complex32::new(re, im);
        for (line, found) in transformed.as_chunks().0.chunks(outputs).enumerate() {
            let mut truth: Vec<_> =
                values.as_chunks().0.iter().skip(line).step_by(LINES).map(complex).collect();
            truth.resize(len, Complex32::ZERO);
            FftPlanner::new().plan_fft_inverse(len).process(&mut truth);
            for (kept, value) in found.iter().enumerate() {
                let error = (complex(value) - 0.5 * truth[(first + kept) % len]).norm();
                assert!(error < 1e-6 * (len as f32).sqrt(), "{error} at {kept} of {len}");
            }
        }
    }
    Ok(())
}

fn the_bell_keeps_within_what_the_tolerance_assumes() -> Result<()> {
    // The image's edge is at a third of a turn for each cell.
    for from_centre in (0..=100).map(|step| f64::from(step) / 100.0) {
        let correction = f64::from(bell::correction(from_centre / 3.0));
        let gain = EDGE_GAIN.powf(from_centre * from_centre);
        assert!(correction <= 1.0001 * gain, "{correction}");
        let mut squares = 0.0;
        for offset in (0..64u8).map(|step| (f32::from(step) + 0.5) / 64.0).chain([0.0, 1.0]) {
            let term = |(cell, height): (usize, f32)| {
                let distance = cell as f64 - BEFORE as f64 - f64::from(offset);
                Complex64::from_polar(height.into(), TAU * from_centre / 3.0 * distance)
            };
            let wave: Complex64 = bell::heights(offset).into_iter().enumerate().map(term).sum();
            let error = (wave * correction - 1.0).norm();
            assert!(error <= BELL_ERROR.min(GHOST * gain), "{error} at {offset} and {from_centre}");
            squares += error * error;
            let heights: f32 = bell::heights(offset).iter().map(|height| height * height).sum();
            assert!(f64::from(heights) < BELL_SQUARES);
        }
        assert!((squares / 66.0).sqrt() <= bell_error(from_centre), "at {from_centre}");
    }
    Ok(())
}

fn the_sort_puts_each_sample_in_its_bin() -> Result<()> {
    let case = Case::new([2000, 12, 9, 50].into(), Values::Random, 1);
    let input = spreading::input(&case.in_variant(Some("radial".to_owned())))?;
    let Voxels::Grid(grid) = input.voxels else { unreachable!("the size is that of a grid") };
    let (placement, samples) = (Placement::new(grid), input.samples());
    let [list, starts, counts] = emulated(|| {
        let [k, phi, data] =
            [&input.k, &input.phi, &input.data].map(|v| DeviceBuffer::from_slice(v));
        let mut sorted = Sorted::new(samples, placement)?;
        sorted.sort(&Scan { k: k?, phi: phi?, data: data? })?;
        Ok([sorted.list.as_host_vec()?, sorted.starts.as_host_vec()?, sorted.counts.as_host_vec()?])
    })?;

    let (mesh, list) = (placement.mesh, list.as_chunks::<WORDS>().0);
    assert_eq!(list.iter().collect::<BTreeSet<_>>().len(), samples);
    assert_eq!(counts.iter().sum::<u32>() as usize, samples);
    for (bin, (&start, &count)) in starts.iter().zip(&counts).enumerate() {
        for &[x, y, z, ..] in &list[start as usize..][..count as usize] {
            assert_eq!(mesh.bin([x, y, z].map(|index| index as usize)), bin);
        }
        if bin / mesh.bins_in_plane() % STACK < STACK - 1 {
            assert_eq!(starts[bin + mesh.bins_in_plane()], start + count);
        }
    }
    Ok(())
}

fn among_many_samples_a_lost_one_fails_and_so_does_one_rough_voxel() -> Result<()> {
    let case = Case::new([1 << 17, 40, 30, 20].into(), Values::Random, 1);
    let mut input = spreading::input(&case)?;
    let (samples, voxels) = (input.samples(), input.voxels.count());
    let chosen = choose(voxels, voxels_to_check(samples), case.seed);
    let passes = |input: &Input, error: f32| -> Result<bool> {
        let mut image = vec![0.0; 2 * voxels];
        for (&voxel, sum) in chosen.iter().zip(oracle::sums(input, &chosen)) {
            (image[voxel], image[voxels + voxel]) = (sum.re as f32, sum.im as f32);
        }
        image[chosen[chosen.len() / 2]] += error;
        let task =
            spreading::Spreading::new(|_, _, _| unreachable!("the judge does not run the code"));
        Ok(task.judge(&case, &Answer::of(&image))?.is_none())
    };
    // That voxel lies at an edge, where the worst case allows thousands.
    assert!(passes(&input, 0.0)? && !passes(&input, 10.0)?);
    (input.phi[5], input.phi[samples + 5]) = (0.0, 0.0);
    assert!(!passes(&input, 0.0)?);
    Ok(())
}
