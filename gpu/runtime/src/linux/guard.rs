//! Notices when the host touches pinned or managed memory that work which it has not waited for uses.
//!
//! Between calls of the runtime, the pages that such work wrote are closed to the host, and those that it read
//! are read-only. An access then raises a signal, and the emulator compares its address with the work's bytes.

use std::ffi::c_void;
use std::ops::Range;

use libc::{PROT_NONE, PROT_READ, PROT_WRITE, c_int};
use warplab_emulator::{Device, Pages};

#[derive(Default)]
pub struct Guard {
    /// Those that are only read come first.
    pages: Vec<Pages>,
    closings: u64,
}

impl Guard {
    /// Protects the pages that are in use now. All must be open.
    pub fn close(&mut self, device: &mut Device) {
        self.pages = device.pages_in_use(page_bytes());
        self.closings += 1;
        self.close_again();
    }

    /// How often it has closed. While this stays the same, no page comes into use.
    pub fn closings(&self) -> u64 {
        self.closings
    }

    /// Undoes [`Self::open_page`].
    pub fn close_again(&self) {
        for Pages { addresses, is_written } in &self.pages {
            protect(addresses, if *is_written { PROT_NONE } else { PROT_READ });
        }
    }

    /// Lifts all protection, so that the emulator can work.
    pub fn open(&mut self) {
        self.pages.drain(..).for_each(|pages| protect(&pages.addresses, PROT_READ | PROT_WRITE));
    }

    pub fn open_page(&self, address: u64) {
        let start = address - address % page_bytes();
        protect(&(start..start + page_bytes()), PROT_READ | PROT_WRITE);
    }

    /// The protected pages that hold `address`, the stricter ones first.
    pub fn pages_at(&self, address: u64) -> Option<&Pages> {
        self.pages.iter().rfind(|pages| pages.addresses.contains(&address))
    }

    pub fn is_closed(&self) -> bool {
        !self.pages.is_empty()
    }
}

fn page_bytes() -> u64 {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

fn protect(addresses: &Range<u64>, protection: c_int) {
    let len = (addresses.end - addresses.start) as usize;
    // SAFETY: the emulator names only pages that belong wholly to one allocation. If the system has no room
    // to note the protection, an access goes unnoticed.
    unsafe { libc::mprotect(addresses.start as *mut c_void, len, protection) };
}
