//! Counts what a block loads from global memory more than once: the work that shared memory would save.

use rustc_hash::{FxHashMap, FxHashSet};

use super::requests::{Instruction, Request};
use crate::action::Action;
use crate::caller::Caller;
use crate::limits::WARP_SIZE;
use crate::{MemorySpace, Trace};

#[derive(Default)]
pub(super) struct Reloads {
    /// The block, the buffer and the first byte of every load so far.
    loaded: FxHashSet<(usize, usize, u64)>,
    bytes: FxHashMap<Caller, u64>,
}

impl Reloads {
    pub fn count(&mut self, block: usize, request: &Request) {
        let Instruction { site, space, action, width } = request.instruction;
        if (space, action) != (MemorySpace::Global, Action::Read) {
            return;
        }
        for lane in (0..WARP_SIZE).filter(|lane| request.lanes & 1 << lane != 0) {
            let address = u64::from(request.addresses[lane]) * u64::from(width);
            if !self.loaded.insert((block, request.buffer, address)) {
                *self.bytes.entry(site).or_default() += u64::from(width);
            }
        }
    }

    pub fn finish(self, trace: &mut Trace) {
        for (site, bytes) in self.bytes {
            *trace.reloaded_bytes.entry(site.into()).or_default() += bytes;
        }
    }
}
