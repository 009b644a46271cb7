//! cuFINUFFT, the peer of `nufft`. It is loaded at run time if the machine has it.

use std::array;
use std::f64::consts::TAU;
use std::ffi::c_void;
use std::ptr;

use common::{Timer, poisoned};
use rayon::prelude::*;
use rustfft::num_complex::Complex64;
use warplab::DeviceMemory;
use warplab::cust::context::CurrentContext;
use warplab::prelude::*;
use warplab_system::libraries::CUFINUFFT;

use super::oracle;
use crate::given::problem::Grid;
use crate::input::Input;

/// The relative error that it is asked for.
const TOLERANCE: f32 = 1e-5;
/// Its ways to spread: a thread for each sample, tiles in shared memory, and threads for the cells.
const METHODS: [i32; 3] = [1, 2, 3];

/// The fields of `cufinufft_opts` that every version from 2.2 on starts with, and room for the others.
#[repr(C)]
struct Options {
    oversampling: f64,
    method: i32,
    others: [i32; 11],
    device: i32,
    later: [i32; 63],
}

type Handle = *mut c_void;
type DefaultOptions = unsafe extern "C" fn(&mut Options);
/// The type, the axes and their extents, the exponent's sign, the transforms at once, and the tolerance.
type MakePlan =
    unsafe extern "C" fn(i32, i32, &[i64; 3], i32, i32, f32, &mut Handle, &mut Options) -> i32;
/// The samples and their angles along each axis. The other four are for another type of transform.
type SetPoints = unsafe extern "C" fn(Handle, i64, u64, u64, u64, i32, u64, u64, u64) -> i32;
/// The weights, and the image.
type Execute = unsafe extern "C" fn(Handle, u64, u64) -> i32;
type Destroy = unsafe extern "C" fn(Handle) -> i32;

/// A run of one method.
pub struct Run {
    pub method: i32,
    /// With the sort, but without the plan.
    pub milliseconds: f64,
    /// In planes.
    pub image: Vec<f32>,
}

pub fn is_there() -> bool {
    CUFINUFFT.load().is_some()
}

/// The fastest of its methods, for an input with at least one sample and one voxel.
pub fn fastest(input: &Input, grid: Grid, timer: &Timer) -> Result<Run> {
    let operands = Operands::new(input, grid)?;
    let mut runs = Vec::new();
    for method in METHODS {
        // Older versions lack a method, and one may need more shared memory than the card has.
        let Some(plan) = Plan::new(method, &operands.extents)? else { continue };
        let mut pairs = poisoned(2 * grid.voxels())?;
        let milliseconds = timer.milliseconds(|| plan.sum(&operands, &mut pairs))?;
        runs.push((method, milliseconds, pairs));
    }
    let (method, milliseconds, pairs) = (runs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)))
        .ok_or_else(|| Error::msg("cuFINUFFT can make no plan for this size"))?;
    let pairs = pairs.as_host_vec()?;
    let image = (0..2).flat_map(|part| pairs.iter().skip(part).step_by(2)).copied().collect();
    Ok(Run { method, milliseconds, image })
}

/// An input as the library takes it.
struct Operands {
    /// Of the axes with more than one voxel, or else of x.
    extents: Vec<usize>,
    /// For each of those, the angle by which each sample turns from a voxel to the next.
    angles: Vec<DeviceBuffer<f32>>,
    /// In pairs, and turned so that voxel n/2 lies at 0.
    weights: DeviceBuffer<f32>,
}

impl Operands {
    fn new(input: &Input, grid: Grid) -> Result<Self> {
        let samples = input.samples();
        let k = |axis: usize, s: usize| f64::from(input.k[axis * samples + s]);
        let spacing = grid.spacing.map(f64::from);
        let centre: [f64; 3] = array::from_fn(|axis| {
            f64::from(grid.origin[axis]) + (grid.shape[axis] / 2) as f64 * spacing[axis]
        });
        let turned = |(s, weight): (usize, Complex64)| {
            let turns: f64 = (0..3).map(|axis| k(axis, s) * centre[axis]).sum();
            let weight = weight * Complex64::cis(TAU * turns);
            [weight.re as f32, weight.im as f32]
        };
        let weights: Vec<_> =
            oracle::weights(input).into_par_iter().enumerate().map(turned).collect();

        let is_long = |&axis: &usize| grid.shape[axis] > 1 || axis == 0 && grid.voxels() == 1;
        let axes = || (0..3).filter(is_long);
        let angles = |axis: usize| {
            let turns = (0..samples).map(|s| k(axis, s) * spacing[axis]);
            let angles: Vec<_> =
                turns.map(|turns| (TAU * (turns - turns.round())) as f32).collect();
            Ok(DeviceBuffer::from_slice(&angles)?)
        };
        Ok(Self {
            extents: axes().map(|axis| grid.shape[axis]).collect(),
            angles: axes().map(angles).collect::<Result<_>>()?,
            weights: DeviceBuffer::from_slice(weights.as_flattened())?,
        })
    }
}

/// A plan for transforms from samples to a grid, in `f32`, on the current GPU's default stream.
struct Plan {
    handle: Handle,
    set_points: SetPoints,
    execute: Execute,
    destroy: Destroy,
}

impl Plan {
    /// `None` if the library refuses it.
    fn new(method: i32, extents: &[usize]) -> Result<Option<Self>> {
        let library = CUFINUFFT.load().ok_or_else(|| Error::msg("cuFINUFFT was not found"))?;
        let modes = array::from_fn(|axis| extents.get(axis).map_or(1, |&extent| extent as i64));
        let (axes, mut handle) = (extents.len() as i32, ptr::null_mut());
        // SAFETY: these are the signatures in `cufinufft.h`, and the library is never unloaded. `Options`
        // holds only numbers, and is larger than the library's struct.
        unsafe {
            let mut options: Options = std::mem::zeroed();
            library.get::<DefaultOptions>("cufinufft_default_opts")?(&mut options);
            (options.method, options.device) = (method, CurrentContext::get_device()?.as_raw());
            let (make_plan, set_points, execute, destroy) = (
                *library.get::<MakePlan>("cufinufftf_makeplan")?,
                *library.get::<SetPoints>("cufinufftf_setpts")?,
                *library.get::<Execute>("cufinufftf_execute")?,
                *library.get::<Destroy>("cufinufftf_destroy")?,
            );
            let status = make_plan(1, axes, &modes, 1, 1, TOLERANCE, &mut handle, &mut options);
            Ok((status == 0).then(|| Self { handle, set_points, execute, destroy }))
        }
    }

    /// Queues the sort and the transform. `pairs` has room for the image that the plan was made for.
    fn sum(&self, operands: &Operands, pairs: &mut DeviceSlice<f32>) -> Result<()> {
        let [x, y, z] =
            array::from_fn(|axis| operands.angles.get(axis).map_or(0, |at| at.extent().0));
        let (weights, len) = operands.weights.extent();
        // SAFETY: the plan is alive, and there are angles along each of its axes for every weight.
        let status = unsafe {
            match (self.set_points)(self.handle, len as i64 / 2, x, y, z, 0, 0, 0, 0) {
                0 => (self.execute)(self.handle, weights, pairs.extent().0),
                failure => failure,
            }
        };
        match status {
            0 => Ok(()),
            _ => Err(Error::msg(format!("cuFINUFFT failed with status {status}"))),
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the plan is alive, and is not used again.
        unsafe { (self.destroy)(self.handle) };
    }
}
