//! The `recon` command.

mod outputs;
mod progress;
mod reconstructor;
mod stand_in;

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::thread::{self, ScopedJoinHandle};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::{Args, value_parser};
use common::Context;
use common::check::Place;
use serde_json::json;

use self::outputs::Outputs;
use self::reconstructor::{Order, Reconstructor};
use self::stand_in::StandIn;
use super::engine::Engine;
use super::output::{report, say};
use crate::recon::acquisition::{Acquisition, BartScan, MAX_COILS, check_shape};
use crate::recon::toeplitz::Toeplitz;
use crate::recon::trajectory::Trajectory;
use crate::recon::{Method, Shape, phantom, psnr};

/// The phantom's side, unless `--size` gives it.
const SIDE_IN_THE_EMULATOR: usize = 40;
const SIDE_ON_A_GPU: usize = 256;
/// The samples of all coils together: 2 GiB.
const MAX_VALUES: usize = 1 << 28;
/// A slice, a volume and a tall one, with how far each is undersampled. The emulator takes the first two.
const REHEARSED: [(Shape, f64); 3] = [([8, 8, 1], 1.0), ([4; 3], 1.0), ([4, 4, 48], 100.0)];

#[derive(Args)]
pub struct Options {
    /// Your scan's trajectory: [3, samples, spokes], in cycles per field of view
    #[arg(long, value_name = "NAME", requires = "kspace")]
    traj: Option<PathBuf>,

    /// Your scan's data: [1, samples, spokes, coils]
    #[arg(long, value_name = "NAME", requires = "traj")]
    kspace: Option<PathBuf>,

    /// How the phantom is scanned
    #[arg(long, default_value = "radial", conflicts_with = "traj")]
    trajectory: Trajectory,

    /// Scan the phantom with this many times fewer samples
    #[arg(
        long,
        value_name = "FACTOR",
        default_value_t = 1.0,
        conflicts_with = "traj",
        allow_negative_numbers = true
    )]
    undersample: f64,

    /// The coils that scan the phantom
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "traj", value_parser = value_parser!(u8).range(1..=MAX_COILS as i64))]
    coils: u8,

    /// The most steps of conjugate gradients
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(1..))]
    iterations: u16,

    /// How much a large image is penalised; a well sampled frequency weighs 1
    #[arg(long, default_value_t = 0.01, allow_negative_numbers = true)]
    lambda: f32,

    /// Give all samples the weight 1, so that the adjoint is plain FHd
    #[arg(long)]
    unweighted: bool,

    /// Write NAME.png, and the BART arrays NAME and NAME-adjoint
    #[arg(long, value_name = "NAME", default_value = "recon")]
    output: PathBuf,
}

pub fn run(options: &Options, context: &Context<'_>) -> Result<()> {
    let start = Instant::now();
    let method = options.method()?;
    let outputs = Outputs::new(&options.output, options.traj.iter().chain(&options.kspace))?;
    let engine = Engine::most_advanced(context, |_| true);
    let has_gpu = context.settings.gpu.is_some();
    let stand_ins = [(); 2].map(|()| StandIn::new(context, engine.exercise));
    let in_place = |index: usize, place| {
        Reconstructor::new(Engine::new(context, engine.exercise), &stand_ins[index], place)
    };
    let mut emulator = in_place(0, Place::Emulator);
    // The build with bounds checks takes the driver three times as long to compile. The emulator rehearses for it.
    let mut gpu = in_place(1, Place::FastGpu);

    // A GPU's worker takes about as long to start as a large phantom takes to scan.
    let mut acquired = None;
    let (scan, left_out, order) = thread::scope(|scope| -> Result<_> {
        let rehearsals = [(&mut emulator, &REHEARSED[..2]), (&mut gpu, &REHEARSED[..])].map(
            |(reconstructor, phantoms)| {
                has_gpu.then(|| scope.spawn(move || reconstructor.rehearse(phantoms, method)))
            },
        );
        let (scan, left_out) = &*acquired.insert(options.acquire(context, &engine)?);
        scan.check_range()?;
        let order = Order::new(scan, method, context.settings.seed)?;
        rehearsals.into_iter().flatten().try_for_each(result_of)?;
        Ok((scan, *left_out, order))
    })?;

    let (name, [x, y, z]) = (engine.exercise.name, scan.shape);
    let (samples, coils) = (scan.k.len(), scan.coils.len());
    say(context, &context.heading.text());
    let plural = if coils == 1 { "" } else { "s" };
    say(context, &format!("\n{x}×{y}×{z} voxels from {samples} samples and {coils} coil{plural}"));
    if left_out > 0 {
        say(
            context,
            &format!("{left_out} more samples are too fine for this size, and are left out"),
        );
    }

    let began = Instant::now();
    let (checked, truth) = thread::scope(|scope| {
        let (shape, is_phantom) = (scan.shape, options.traj.is_none());
        let truth = scope.spawn(move || is_phantom.then(|| phantom::truth(shape)));
        let reconstructor = if has_gpu { &mut gpu } else { &mut emulator };
        (reconstructor.run(&order, &progress::bar()), result_of(truth))
    });
    let (images, [q_error, fhd_error]) = checked?;
    let seconds = began.elapsed().as_secs_f64();
    say(context, &format!("  Q and FHd by `{name}`, run, solved and checked in {seconds:.1} s"));
    say(context, &format!("  their relative L2 errors are {q_error:.1e} and {fhd_error:.1e}"));
    say(context, &format!("  conjugate gradients left a residual of {:.1e}", images.residual));

    let scores = truth
        .as_ref()
        .map(|truth| [&images.adjoint, &images.solution].map(|image| psnr(image, truth)));
    if let Some([adjoint, solution]) = scores {
        let which = if method.is_weighted { "density-compensated" } else { "plain" };
        say(
            context,
            &format!(
                "\nPSNR against the phantom: {solution:.1} dB, and {adjoint:.1} dB for the {which} adjoint"
            ),
        );
    }
    let panels = if truth.is_some() { "the phantom, the adjoint" } else { "the adjoint" };
    outputs.write(scan.shape, truth, &images)?;
    say(
        context,
        &format!(
            "\n{} shows, from the left, {panels} and the reconstruction.\nThe two images are also in {} and {}",
            outputs.picture.display(),
            outputs.adjoint.display(),
            outputs.solution.display()
        ),
    );
    report(
        context,
        [
            ("exercise", json!(name)),
            ("shape", json!(scan.shape)),
            ("samples", json!(samples)),
            ("samples_left_out", json!(left_out)),
            ("coils", json!(coils)),
            ("q_error", json!(q_error)),
            ("fhd_error", json!(fhd_error)),
            ("residual", json!(images.residual)),
            ("psnr", json!(scores.map(|[_, solution]| solution))),
            ("adjoint_psnr", json!(scores.map(|[adjoint, _]| adjoint))),
            ("seconds", json!(start.elapsed().as_secs_f64())),
        ],
    );
    Ok(())
}

fn result_of<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

impl Options {
    fn method(&self) -> Result<Method> {
        let Self { lambda, undersample, .. } = *self;
        ensure!((0.0..=1e6).contains(&lambda), "`--lambda` must be from 0 to 1e6, not {lambda}");
        ensure!(
            (0.1..=1000.0).contains(&undersample),
            "`--undersample` must be from 0.1 to 1000, not {undersample}"
        );
        Ok(Method { iterations: self.iterations.into(), lambda, is_weighted: !self.unweighted })
    }

    /// The scan, and how many of a file's samples are not in it.
    fn acquire(&self, context: &Context<'_>, engine: &Engine<'_>) -> Result<(Acquisition, usize)> {
        let shape = chosen_shape(context)?;
        // Q has more voxels than FHd.
        let admit = |samples, shape| engine.admit(engine.size(samples, Toeplitz::grid_of_q(shape)));
        if let (Some(trajectory), Some(kspace)) = (&self.traj, &self.kspace) {
            let files = BartScan::open(trajectory, kspace)?;
            let scan = files.read(shape, admit)?;
            let left_out = files.samples() - scan.k.len();
            return Ok((scan, left_out));
        }
        let side =
            if context.settings.gpu.is_some() { SIDE_ON_A_GPU } else { SIDE_IN_THE_EMULATOR };
        let shape = shape.unwrap_or([side, side, 1]);
        ensure!(shape[0] > 1 && shape[1] > 1, "the phantom needs at least 2 voxels along x and y");
        let (samples, coils) =
            (self.trajectory.samples(shape, self.undersample), self.coils.into());
        admit(samples, shape)?;
        ensure!(
            samples * coils <= MAX_VALUES,
            "{coils} coils of {samples} samples are past the limit of {MAX_VALUES} values"
        );
        Ok((phantom::scan(shape, self.trajectory.points(shape, self.undersample), coils), 0))
    }
}

fn chosen_shape(context: &Context<'_>) -> Result<Option<Shape>> {
    let shape = match &context.inputs.sizes[..] {
        [] => return Ok(None),
        [size] => match size[..] {
            [side] => [side, side, 1],
            [x, y] => [x, y, 1],
            [x, y, z] => [x, y, z],
            _ => bail!("the size of an image is N, XxY or XxYxZ, not {size}"),
        },
        _ => bail!("`recon` makes one image, so it takes one `--size`"),
    };
    check_shape(shape)?;
    Ok(Some(shape))
}
