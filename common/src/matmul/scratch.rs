//! Device memory for a product's pre-pass.

use std::cell::{Cell, RefCell};

use warplab::Element;
use warplab::cust::memory::DeviceCopy;
use warplab::prelude::*;

/// Hands out device memory that is kept from one call of a product to the next. Allocating and
/// freeing it anew can take longer than the product, which is why cuBLAS keeps a workspace too.
#[derive(Default)]
pub struct Scratch {
    buffers: RefCell<Vec<DeviceBuffer<u8>>>,
    taken: Cell<usize>,
}

impl Scratch {
    /// `len` elements that hold rubbish, aligned as an allocation is. They last until the product
    /// that took them has finished.
    pub fn take<T: Element + DeviceCopy>(&self, len: usize) -> Result<DeviceSlice<T>> {
        let bytes = len.checked_mul(size_of::<T>());
        let bytes = bytes.ok_or_else(|| Error::msg(format!("no device holds {len} elements")))?;
        let (mut buffers, position) = (self.buffers.borrow_mut(), self.taken.get());
        if buffers.get(position).is_none_or(|buffer| buffer.len() != bytes) {
            buffers.truncate(position);
            // SAFETY: device memory is only ever copied, so its contents need not be defined.
            buffers.push(unsafe { DeviceBuffer::uninitialized(bytes)? });
        }
        self.taken.set(position + 1);
        // SAFETY: the buffer has that many bytes, and any bits make elements.
        Ok(unsafe { DeviceSlice::from_raw_parts(buffers[position].as_device_ptr().cast(), len) })
    }

    /// Takes all memory back, for the next call.
    pub fn reuse(&mut self) -> &Self {
        self.taken.set(0);
        self
    }
}
