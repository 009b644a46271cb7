//! The memory that a running kernel can reach.

use std::ptr::NonNull;

use super::backlog::Claim;
use super::shadow::Shadow;
use super::{BufferArg, debugger};
use crate::action::Action;
use crate::bits::ByteSet;
use crate::footprint::Touch;
use crate::memory::{Memory, POISON};
use crate::shape::tuple;
use crate::site::Caller;

/// What a kernel calls a buffer and its elements.
#[derive(Clone)]
pub(super) struct Naming {
    pub name: &'static str,
    pub element_bytes: usize,
    /// The extents of all dimensions but the first.
    pub inner_shape: Vec<usize>,
}

impl Naming {
    /// Such as `` `tile[(3, 5)]` ``.
    pub fn element(&self, offset: usize) -> String {
        let mut rest = offset / self.element_bytes;
        let mut index = Vec::new();
        for extent in self.inner_shape.iter().rev() {
            index.push(rest % extent);
            rest /= extent;
        }
        index.push(rest);
        index.reverse();
        format!("`{}[{}]`", self.name, tuple(&index))
    }
}

/// One block's shared array.
pub(super) struct SharedArray {
    pub naming: Naming,
    /// Which of the kernel's declarations it is; `None` for the launch-sized memory.
    pub declaration: Option<usize>,
    /// Its address within the block's shared memory, which decides the banks.
    pub base: usize,
    pub bytes: Vec<u8>,
    pub initialized: ByteSet,
    pub shadow: Shadow,
    /// One for each word; empty until a copy or a product first uses the array.
    pub claims: Vec<Claim>,
}

impl SharedArray {
    pub fn new(naming: Naming, declaration: Option<usize>, base: usize, len: usize) -> Self {
        let shadow = Shadow::new(len, naming.element_bytes);
        Self {
            naming,
            declaration,
            base,
            bytes: vec![POISON; len],
            initialized: ByteSet::new(len),
            shadow,
            claims: Vec::new(),
        }
    }

    /// Readies it for the next block.
    pub fn clear(&mut self) {
        self.bytes.fill(POISON);
        self.initialized.set(0..self.bytes.len(), false);
        self.shadow.clear();
        self.claims.clear();
    }
}

/// An allocation that a launch uses, through one parameter or several.
pub(super) struct Bound {
    pub address: u64,
    pub start: NonNull<u8>,
    pub len: usize,
    /// Its place in an address space that is the same on every run.
    pub base: usize,
    /// Borrowed from the allocation until the launch ends.
    pub initialized: ByteSet,
    /// For each [`Action`]: the bytes, and a line that touched some of them.
    pub touched: [(ByteSet, Option<Caller>); 3],
    /// Memory that no parameter may write cannot race, and needs none.
    pub shadow: Option<Shadow>,
}

/// A buffer parameter, or a `#[constant]` static.
pub(super) struct Parameter {
    pub naming: Naming,
    pub address: u64,
    pub writable: bool,
    /// Its [`Bound`] allocation and its offset there; `None` for a pointer into no allocation.
    pub target: Option<(usize, usize)>,
}

/// The global and constant memory of a launch.
pub(super) struct Globals {
    pub memory: Memory,
    pub parameters: Vec<Parameter>,
    pub bound: Vec<Bound>,
}

impl Globals {
    pub fn new(memory: Memory, buffers: &[BufferArg]) -> Self {
        let mut globals = Self { memory, parameters: Vec::new(), bound: Vec::new() };
        buffers.iter().for_each(|&buffer| globals.add(buffer));
        globals
    }

    pub fn add(&mut self, buffer: BufferArg) {
        let BufferArg { name, address, element_bytes, writable } = buffer;
        let target = self.memory.find(address).map(|(allocation, offset)| {
            allocation.known_as.get_or_insert((name, element_bytes));
            let len = allocation.len();
            let known = self.bound.iter().position(|bound| bound.address == allocation.address());
            let index = known.unwrap_or_else(|| {
                let base = self.bound.last().map_or(0, |last| last.base + last.len);
                self.bound.push(Bound {
                    address: allocation.address(),
                    start: NonNull::from(allocation.bytes(0..len)).cast(),
                    len,
                    base: base.next_multiple_of(256),
                    initialized: std::mem::take(&mut allocation.initialized),
                    touched: std::array::from_fn(|_| (ByteSet::new(len), None)),
                    shadow: None,
                });
                self.bound.len() - 1
            });
            if writable {
                self.bound[index].shadow.get_or_insert_with(|| Shadow::new(len, element_bytes));
            }
            (index, offset)
        });
        let start =
            target.map(|(index, offset)| self.bound[index].start.as_ptr().wrapping_add(offset));
        debugger::show_global(self.parameters.len(), start.unwrap_or_default());
        let naming = Naming { name, element_bytes, inner_shape: Vec::new() };
        self.parameters.push(Parameter { naming, address, writable, target });
    }

    /// Hands the memory back, and says what the launch touched.
    pub fn release(mut self) -> (Memory, Vec<Touch>) {
        let mut touches = Vec::new();
        for bound in self.bound {
            let (allocation, _) =
                self.memory.find(bound.address).expect("nothing frees during a launch");
            allocation.initialized = bound.initialized;
            for (action, (set, site)) in Action::ALL.into_iter().zip(bound.touched) {
                if site.is_none() {
                    continue;
                }
                if action != Action::Write {
                    allocation.read_by_kernels.insert_all(&set);
                }
                if action != Action::Read {
                    allocation.written_by_kernels.insert_all(&set);
                }
                let bytes = set.runs(0..bound.len, true);
                touches.push(Touch {
                    address: bound.address,
                    number: allocation.number,
                    action,
                    bytes,
                    site,
                });
            }
        }
        (self.memory, touches)
    }
}
