//! Device, pinned and unified allocations. An address is the real address of the host memory that
//! stands in for it, because the host may use pinned and unified memory directly.

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;

use serde::{Deserialize, Serialize};

use crate::bits::ByteSet;
use crate::{Error, ErrorCode};

/// The alignment that CUDA promises.
const ALIGNMENT: usize = 256;
/// Fills memory whose contents are undefined: a NaN as any float, and conspicuous as an integer.
pub(crate) const POISON: u8 = 0xFF;

/// Who can reach an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Kernels and copies.
    Device,
    /// The host and copies.
    Pinned,
    /// Everyone.
    Unified,
}

pub(crate) struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
    /// Counts allocations. Unlike an address, it is the same on every run.
    pub number: usize,
    pub kind: MemoryKind,
    pub initialized: ByteSet,
    pub read_by_kernels: ByteSet,
    pub written_by_kernels: ByteSet,
    /// The name and element size of the first kernel parameter that it was passed as.
    pub known_as: Option<(&'static str, usize)>,
    pub uploaded: bool,
    pub downloaded: bool,
}

// SAFETY: the allocation owns its bytes, as a `Box` would.
unsafe impl Send for Allocation {}

/// What kernels did with one device buffer, for explaining a wrong result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferUse {
    /// The first kernel parameter that it was passed as.
    pub name: String,
    /// Its length, in that parameter's elements.
    pub len: usize,
    /// The size of one element.
    pub element_bytes: usize,
    /// Whether the host copied data into it.
    pub uploaded: bool,
    /// Whether the host copied data out of it.
    pub downloaded: bool,
    /// The elements that no kernel read.
    pub unread: Vec<Range<usize>>,
    /// The elements that no kernel wrote.
    pub unwritten: Vec<Range<usize>>,
}

impl Allocation {
    pub fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }

    pub fn len(&self) -> usize {
        self.layout.size()
    }

    pub fn bytes(&mut self, range: Range<usize>) -> &mut [u8] {
        assert!(range.start <= range.end && range.end <= self.len());
        // SAFETY: the range is inside the allocation, whose bytes were all filled when it was made.
        // Host code shares pinned and unified bytes, but is inside a driver call while this runs.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr().add(range.start), range.len()) }
    }

    fn usage(&self) -> Option<BufferUse> {
        let (name, element_bytes) = self.known_as?;
        let missing_from = |set: &ByteSet| {
            let runs = set.runs(0..self.len(), false).into_iter();
            let whole = runs.map(|run| run.start.div_ceil(element_bytes)..run.end / element_bytes);
            whole.filter(|run| !run.is_empty()).collect()
        };
        Some(BufferUse {
            name: name.to_owned(),
            len: self.len() / element_bytes,
            element_bytes,
            uploaded: self.uploaded,
            downloaded: self.downloaded,
            unread: missing_from(&self.read_by_kernels),
            unwritten: missing_from(&self.written_by_kernels),
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `start` came from `alloc` with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

#[derive(Default)]
pub(crate) struct Memory {
    by_address: BTreeMap<u64, Allocation>,
    made: usize,
    /// What kernels did with the buffers that are freed already, by their numbers.
    freed: Vec<(usize, BufferUse)>,
    /// The allocation behind each `#[constant]` static.
    constants: BTreeMap<usize, u64>,
    pub device_bytes: usize,
}

impl Memory {
    pub fn allocate(&mut self, kind: MemoryKind, len: usize) -> Result<u64, Error> {
        if len == 0 {
            return Err(ErrorCode::InvalidValue.because("an allocation cannot be empty"));
        }
        let refused = || ErrorCode::OutOfMemory.because(format!("no room for {len} more bytes"));
        let layout = Layout::from_size_align(len, ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(refused)?;
        // SAFETY: these are the bytes just allocated.
        unsafe { start.write_bytes(POISON, len) };

        let mut initialized = ByteSet::new(len);
        if kind == MemoryKind::Device {
            self.device_bytes += len;
        } else {
            // The host's own writes cannot be seen, so it gets the benefit of the doubt.
            initialized.set(0..len, true);
        }
        self.made += 1;
        let allocation = Allocation {
            start,
            layout,
            number: self.made,
            kind,
            initialized,
            read_by_kernels: ByteSet::new(len),
            written_by_kernels: ByteSet::new(len),
            known_as: None,
            uploaded: false,
            downloaded: false,
        };
        let address = allocation.address();
        self.by_address.insert(address, allocation);
        Ok(address)
    }

    pub fn constant(&mut self, key: usize, len: usize) -> Result<u64, Error> {
        if let Some(&address) = self.constants.get(&key) {
            return Ok(address);
        }
        let address = self.allocate(MemoryKind::Device, len)?;
        // It belongs to the program, and takes nothing from what the host may allocate.
        self.device_bytes -= len;
        self.span(address, len)?.0.bytes(0..len).fill(0);
        self.constants.insert(key, address);
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let unknown = || ErrorCode::InvalidValue.because("no allocation starts at this pointer");
        let allocation = self.by_address.remove(&address).ok_or_else(unknown)?;
        if allocation.kind == MemoryKind::Device {
            self.device_bytes -= allocation.len();
        }
        self.freed.extend(allocation.usage().map(|usage| (allocation.number, usage)));
        Ok(())
    }

    /// The allocation that holds `address`, and the offset into it.
    pub fn find(&mut self, address: u64) -> Option<(&mut Allocation, usize)> {
        let (start, allocation) = self.by_address.range_mut(..=address).next_back()?;
        let offset = usize::try_from(address - start).ok()?;
        (offset < allocation.len()).then_some((allocation, offset))
    }

    /// Like [`Self::find`], for `len` bytes that a copy or fill is about to touch.
    pub fn span(
        &mut self,
        address: u64,
        len: usize,
    ) -> Result<(&mut Allocation, Range<usize>), Error> {
        let unknown = || ErrorCode::InvalidValue.because("the pointer is in no live allocation");
        let (allocation, offset) = self.find(address).ok_or_else(unknown)?;
        let room = allocation.len() - offset;
        if len > room {
            let reason = format!("{len} bytes do not fit: the allocation ends after {room}");
            return Err(ErrorCode::InvalidValue.because(reason));
        }
        Ok((allocation, offset..offset + len))
    }

    /// What kernels did with each buffer since the last call.
    pub fn take_usage(&mut self) -> Vec<BufferUse> {
        let mut all = std::mem::take(&mut self.freed);
        for allocation in self.by_address.values_mut() {
            all.extend(allocation.usage().map(|usage| (allocation.number, usage)));
            allocation.known_as = None;
        }
        all.sort_by_key(|(number, _)| *number);
        all.into_iter().map(|(_, usage)| usage).collect()
    }
}
