//! Allocates and frees memory, and the variables of modules.

use std::ptr::NonNull;

use super::remote::{Change, Command};
use super::{Device, Work};
use crate::action::Action;
use crate::memory::{MemoryKind, is_device_address};
use crate::transfer::touch;
use crate::{Error, ErrorCode, Label, Site, StreamId};

impl Device {
    /// Free and total bytes of device memory.
    pub fn memory_info(&self) -> (usize, usize) {
        let total = self.config.memory_bytes;
        (total.saturating_sub(self.memory.device_bytes), total)
    }

    /// Allocates `len` bytes, whose contents are undefined.
    pub fn allocate(&mut self, kind: MemoryKind, len: usize) -> Result<u64, Error> {
        self.check()?;
        if self.is_remote() && kind == MemoryKind::Device {
            return self.relay_for_number(Command::Allocate(len));
        }
        let (free, total) = self.memory_info();
        if kind == MemoryKind::Device && len > free {
            let reason = format!("{len} bytes were asked for, and {free} of {total} are free");
            return Err(ErrorCode::OutOfMemory.because(reason));
        }
        let address = self.memory.allocate(kind, len)?;
        let peak = &mut self.report.counters.peak_device_bytes;
        *peak = (*peak).max(self.memory.device_bytes as u64);
        self.shared(kind, address, len)
    }

    /// Treats bytes of the host's own as pinned memory. [`Self::free`] ends that, and leaves them alone.
    ///
    /// # Safety
    ///
    /// They stay valid for so long, and are in no other allocation.
    pub unsafe fn register(&mut self, start: NonNull<u8>, len: usize) -> Result<u64, Error> {
        self.check()?;
        // SAFETY: the contract is the same.
        let address = unsafe { self.memory.register(start, len) };
        self.shared(MemoryKind::Pinned, address, len)
    }

    /// The kind of the allocation that holds `address`, and its bytes from there on.
    pub fn room_at(&mut self, address: u64) -> Option<(MemoryKind, usize)> {
        if self.is_remote() && is_device_address(address) {
            let room = self.relay_for_number(Command::RoomAt(address)).ok()?;
            return (room > 0).then_some((MemoryKind::Device, room as usize));
        }
        self.memory.find(address).map(|(found, offset)| (found.kind, found.len() - offset))
    }

    /// Waits for all work, as the real driver does, and frees an allocation.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        if self.is_remote() {
            let freed = self.relay(Command::Free(address));
            // The witness has judged the pointer, and the guest may have no memory there.
            let _ = self.memory.free(address, self.origin());
            return freed.map(drop);
        }
        let waited = self.wait_for_all();
        self.memory.free(address, self.origin()).and(waited)
    }

    /// The line that freed the allocation which `address` came from.
    pub fn freed_at(&self, address: u64) -> Option<Site> {
        self.memory.find_freed(address)?.origin.site()
    }

    /// Fails if `address` lies in freed memory, which the call in progress would use. That is a finding.
    pub fn check_not_freed(&mut self, address: u64) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::CheckNotFreed(address)).map(drop);
        }
        self.check_use(address, |device| device.origin().site())
    }

    pub(super) fn check_use(
        &mut self,
        address: u64,
        site: impl FnOnce(&Self) -> Option<Site>,
    ) -> Result<(), Error> {
        let is_alive = self.holds(address);
        let Some(freed) = (!is_alive).then(|| self.memory.find_freed(address)).flatten() else {
            return Ok(());
        };
        let mut finding = freed.finding(None);
        let error = ErrorCode::InvalidValue.because(&finding.message);
        let label = site(self).map(|site| Label { site, text: "it is used here".to_owned() });
        finding.labels.splice(..0, label);
        self.report_finding(finding);
        Err(error)
    }

    /// Makes a new allocation usable only once `stream` has come this far.
    pub fn order_allocation(&mut self, address: u64, stream: StreamId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::OrderAllocation(address, stream)).map(drop);
        }
        self.begin_call("cuMemAllocAsync", None)?;
        let (allocation, _) = self.memory.span(address, 0)?;
        let all = touch(allocation, 0..allocation.len(), Action::Write);
        self.enqueue(stream, "the allocation of a buffer", self.origin(), Work::Allocate(all))
    }

    /// Frees an allocation once `stream` has come this far.
    pub fn free_async(&mut self, address: u64, stream: StreamId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::FreeAsync(address, stream)).map(drop);
        }
        self.begin_call("cuMemFreeAsync", None)?;
        self.memory.span(address, 0)?;
        self.enqueue(stream, "the release of a buffer", self.origin(), Work::Free(address))
    }

    /// The address of the zeroed constant memory that `key` names.
    pub fn constant(&mut self, key: usize, len: usize) -> Result<u64, Error> {
        self.memory.constant(key, len)
    }

    /// The address of a new, zeroed variable of a module.
    pub fn variable(
        &mut self,
        name: &'static str,
        kind: MemoryKind,
        is_constant: bool,
        len: usize,
    ) -> Result<u64, Error> {
        if self.is_remote() && kind == MemoryKind::Device {
            return self.relay_for_number(Command::Variable {
                name: name.into(),
                is_constant,
                len,
            });
        }
        if len > self.config.memory_bytes.saturating_sub(self.memory.variable_bytes) {
            let reason =
                format!("`{name}` has {len} bytes, which is more than the device has left");
            return Err(ErrorCode::OutOfMemory.because(reason));
        }
        let address = self.memory.variable(name, kind, is_constant, len)?;
        self.shared(kind, address, len)
    }

    /// Gives the start of a new variable its initial value, without a trace in the report.
    pub fn initialize(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        if self.is_remote() && is_device_address(address) {
            return self
                .relay(Command::Initialize(Change { address, bytes: bytes.into() }))
                .map(drop);
        }
        let (allocation, range) = self.memory.span(address, bytes.len())?;
        if allocation.variable.is_none() {
            return Err(ErrorCode::InvalidValue.because("only a variable has an initial value"));
        }
        allocation.bytes(range).copy_from_slice(bytes);
        Ok(())
    }

    /// Whether `address` lies in a live allocation of any kind.
    pub fn holds(&mut self, address: u64) -> bool {
        self.room_at(address).is_some()
    }
}
