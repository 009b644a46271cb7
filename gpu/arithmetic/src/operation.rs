//! A decoded instruction.

use crate::types::Type;

/// A function of up to three registers. It ignores those that its instruction lacks.
pub type Narrow = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

/// What an instruction or a library function computes.
pub struct Operation {
    /// The types of the operands that are written out, so without the carry.
    pub sources: Vec<Type>,
    /// Likewise.
    pub results: Vec<Type>,
    pub compute: Compute,
}

pub enum Compute {
    /// Up to three sources and one result.
    Narrow(Narrow),
    Wide {
        run: Box<dyn Fn([u64; 5]) -> [u64; 2] + Send + Sync>,
        /// The carry flag is then one more source, at the index `sources.len()`.
        reads_carry: bool,
        /// The carry flag is then the second result.
        writes_carry: bool,
    },
}

impl Operation {
    pub(crate) fn new(
        result: Type,
        sources: &[Type],
        run: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(result, sources, Box::new(run))
    }

    // Inlined into each of its many callers, it would double the crate's compile time.
    #[inline(never)]
    pub(crate) fn boxed(result: Type, sources: &[Type], run: Narrow) -> Self {
        Self { sources: sources.to_vec(), results: vec![result], compute: Compute::Narrow(run) }
    }

    /// An operation whose operands all have one type. If that is a pair, `run` gets each half in turn.
    pub(crate) fn uniform(ty: Type, source_count: usize, run: Narrow) -> Self {
        let run = if ty.is_pair() { on_halves(run) } else { run };
        Self::boxed(ty, &[ty; 3][..source_count], run)
    }

    pub(crate) fn wide(
        results: &[Type],
        sources: &[Type],
        run: impl Fn([u64; 5]) -> [u64; 2] + Send + Sync + 'static,
    ) -> Self {
        let compute = Compute::Wide { run: Box::new(run), reads_carry: false, writes_carry: false };
        Self { sources: sources.to_vec(), results: results.to_vec(), compute }
    }
}

fn on_halves(run: Narrow) -> Narrow {
    Box::new(move |a, b, c| {
        (run(a, b, c) & 0xFFFF) | (run(a >> 16, b >> 16, c >> 16) & 0xFFFF) << 16
    })
}
