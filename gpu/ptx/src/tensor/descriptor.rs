//! Where an operand of a warpgroup's product lies in shared memory.

/// Each line of an operand is two runs of this many bytes.
pub const RUN_BYTES: usize = 16;
/// So many lines lie one after another.
const BUNDLE: usize = 8;

/// A matrix descriptor of `wgmma`. All its numbers are in bytes.
#[derive(Clone, Copy)]
pub struct Descriptor {
    /// An address in the block's shared memory.
    pub start: usize,
    line_step: usize,
    bundle_step: usize,
    run_step: usize,
}

impl Descriptor {
    /// `None` if it has a base offset, which moves the pattern of its swizzle.
    pub fn new(bits: u64) -> Option<Self> {
        let field = |at: u32| (bits >> at & 0x3FFF) as usize * RUN_BYTES;
        let (line_step, run_step) = match bits >> 62 {
            0 => (RUN_BYTES, field(16)),
            swizzle => (256 >> swizzle, RUN_BYTES),
        };
        let descriptor = Self { start: field(0), line_step, bundle_step: field(32), run_step };
        (bits >> 49 & 7 == 0).then_some(descriptor)
    }

    /// How far from the start a run lies. A swizzle may move it to before the start.
    pub fn offset(self, line: usize, run: usize) -> isize {
        let of_line = line / BUNDLE * self.bundle_step + line % BUNDLE * self.line_step;
        let address = self.start + of_line + run * self.run_step;
        // The number of each 128 bytes shuffles the runs of its lines.
        let swizzled = address ^ (address / 128 * RUN_BYTES % self.line_step);
        swizzled as isize - self.start as isize
    }
}
