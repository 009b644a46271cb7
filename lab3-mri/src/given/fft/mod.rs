//! A fast Fourier transform in up to three dimensions: output f is Σ input[j]·e^{+2πi·jf/len} along each axis.
//!
//! Each [pass] transforms the slowest axis and makes it the fastest, so three restore the order. A pass
//! writes only the frequencies that are wanted, so the later ones have fewer lines to transform.

mod butterfly;
mod pass;

use std::f64::consts::TAU;

use warplab::prelude::*;

use self::pass::{MAX_THREADS, Pass, pitch, transform_lines};

/// The shared memory that a block can have on every card.
const MAX_TILE_BYTES: usize = 64 << 10;
/// This many neighbouring values fill a cache line.
const MAX_COLUMNS: usize = 16;

/// The shortest transform with at least `len` values: 8, 16, 24, 32, 48, 64, 96 and so on.
pub fn next_length(len: usize) -> usize {
    let of_eighths = len.div_ceil(8);
    8 * of_eighths.next_power_of_two().min(3 * of_eighths.div_ceil(3).next_power_of_two())
}

/// The transform along one axis, and which of its frequencies are kept.
pub struct Kept {
    /// From [`next_length`]; or 1, which leaves the axis as it is.
    pub len: usize,
    /// The first frequency, from 0 to `len`. The others follow it, and wrap round.
    pub first: usize,
    /// What each is multiplied by.
    pub factors: Vec<f32>,
}

/// How complex numbers lie in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each real part is followed by its imaginary part.
    Pairs,
    /// All real parts, then all imaginary ones.
    Planes,
}

/// The tables and the memory for transforms of one shape.
pub struct Transform {
    passes: Vec<Planned>,
    /// What each pass but the last leaves for the next.
    between: Vec<DeviceBuffer<f32>>,
}

impl Transform {
    /// For inputs of this shape, with x first. An axis that is shorter than its transform is padded with 0.
    pub fn new(shape: [usize; 3], kept: [Kept; 3]) -> Result<Self> {
        let (mut passes, mut between) = (Vec::new(), Vec::new());
        let mut values: usize = shape.iter().product();
        for (&inputs, kept) in shape.iter().zip(&kept).rev().filter(|(_, kept)| kept.len > 1) {
            if !passes.is_empty() {
                between.push(DeviceBuffer::zeroed(2 * values)?);
            }
            passes.push(Planned::new(inputs, values / inputs, kept)?);
            values = values / inputs * kept.factors.len();
        }
        Ok(Self { passes, between })
    }

    /// Queues the transform of `input`, which is in pairs.
    pub fn run(
        &mut self,
        input: &DeviceSlice<f32>,
        output: &mut DeviceSlice<f32>,
        layout: Layout,
    ) -> Result<()> {
        let (last, others) = self.passes.split_last().expect("an axis has a transform");
        let mut input = input;
        for (pass, between) in others.iter().zip(&mut self.between) {
            pass.run(input, between, Layout::Pairs)?;
            input = between;
        }
        last.run(input, output, layout)
    }
}

/// A pass, with its tables and its launch.
struct Planned {
    pass: Pass,
    roots: DeviceBuffer<f32>,
    factors: DeviceBuffer<f32>,
    launch: Launch<'static>,
}

impl Planned {
    fn new(inputs: usize, lines: usize, &Kept { len, first, ref factors }: &Kept) -> Result<Self> {
        let root = |j: usize| (TAU * j as f64 / len as f64).sin_cos();
        let roots = (0..len).map(root).flat_map(|(sin, cos)| [cos as f32, sin as f32]);

        // Narrower tiles are for long lines, and for arrays with too few lines to occupy the card.
        let tile_bytes = |columns| len * pitch(columns) * size_of::<f32>();
        let mut columns = MAX_COLUMNS;
        while columns > 1 && (tile_bytes(columns) > MAX_TILE_BYTES || lines < columns * sm_count()?)
        {
            columns /= 2;
        }
        let helpers = (len / 8).clamp(8, MAX_THREADS / columns);
        let launch = Launch::new(lines.div_ceil(columns), (columns, helpers));
        Ok(Self {
            pass: Pass { len: len as u32, inputs: inputs as u32, first: first as u32, lines },
            roots: DeviceBuffer::from_slice(&roots.collect::<Vec<_>>())?,
            factors: DeviceBuffer::from_slice(factors)?,
            launch: launch.shared_bytes(tile_bytes(columns)).allow_large_shared(),
        })
    }

    fn run(
        &self,
        input: &DeviceSlice<f32>,
        output: &mut DeviceSlice<f32>,
        layout: Layout,
    ) -> Result<()> {
        let Self { pass, roots, factors, launch } = self;
        match layout {
            Layout::Pairs => {
                transform_lines::<false>(*launch, input, roots, factors, *pass, output)
            }
            Layout::Planes => {
                transform_lines::<true>(*launch, input, roots, factors, *pass, output)
            }
        }
    }
}
