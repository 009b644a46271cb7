//! Notices when the host touches pinned or managed memory that work which it has not waited for uses.
//!
//! The pages that such work wrote are closed to the host, and those that it read are read-only. An access then
//! raises a signal, and the emulator compares its address with the work's bytes.
//!
//! The guard has a lock of its own, because a signal needs it in the middle of a call of the runtime.

use std::ffi::c_void;
use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use libc::{PROT_NONE, PROT_READ, PROT_WRITE, c_int};
use warplab_emulator::{Device, Pages};

/// Opening this many stretches costs about as much as one signal.
const FEW_STRETCHES: usize = 4;
const OPEN: c_int = PROT_READ | PROT_WRITE;

static GUARD: RwLock<Guard> =
    RwLock::new(Guard { stretches: Vec::new(), let_through: Vec::new(), closings: 0 });

/// Whether the last closing has protected anything. It spares most calls of `memcpy` the lock.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

pub struct Guard {
    /// What is protected, in order and disjoint.
    stretches: Vec<Pages>,
    /// Pages among those that are open for an access that has been checked.
    let_through: Vec<Range<u64>>,
    closings: u64,
}

pub fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

pub fn read() -> RwLockReadGuard<'static, Guard> {
    GUARD.read().unwrap_or_else(PoisonError::into_inner)
}

/// Only for a thread that has the runtime's locks.
pub fn write() -> RwLockWriteGuard<'static, Guard> {
    GUARD.write().unwrap_or_else(PoisonError::into_inner)
}

impl Guard {
    /// Protects the pages that are in use now, and no others. It asks the system only for what has changed.
    pub fn close(&mut self, device: &Device) {
        self.close_again();
        let before = mem::replace(&mut self.stretches, device.pages_in_use(page_bytes()));
        absent(&before, &self.stretches).for_each(|pages| protect(&pages.addresses, OPEN));
        absent(&self.stretches, &before)
            .for_each(|pages| protect(&pages.addresses, protection_of(pages)));
        self.closings += 1;
        IS_CLOSED.store(!self.stretches.is_empty(), Relaxed);
    }

    /// How often it has closed. While this stays the same, no page comes into use.
    pub fn closings(&self) -> u64 {
        self.closings
    }

    /// Starts a call of the runtime. Of many stretches, only those that it touches are opened, by a signal each.
    pub fn open_if_few(&mut self) {
        if self.stretches.len() <= FEW_STRETCHES {
            self.open_all();
        }
    }

    /// Lifts all protection, as it must before memory goes back to the system.
    pub fn open_all(&mut self) {
        self.stretches.drain(..).for_each(|pages| protect(&pages.addresses, OPEN));
    }

    /// Gives up the stretch that holds `address`, until the next closing. `false` if there is none.
    pub fn open_stretch(&mut self, address: u64) -> bool {
        let found = self.positions(&(address..address.saturating_add(1)));
        let opened = self.stretches.drain(found).next();
        opened.inspect(|pages| protect(&pages.addresses, OPEN)).is_some()
    }

    /// Opens only the pages of these bytes.
    pub fn open_pages(&mut self, addresses: &Range<u64>) {
        let page = page_bytes();
        let last = addresses.end.saturating_add(page - 1);
        let whole = addresses.start - addresses.start % page..last - last % page;
        for pages in &self.stretches[self.positions(addresses)] {
            let opened = common(&pages.addresses, &whole);
            protect(&opened, OPEN);
            self.let_through.push(opened);
        }
    }

    /// Undoes [`Self::open_pages`].
    pub fn close_again(&mut self) {
        for opened in mem::take(&mut self.let_through) {
            for pages in self.pages_in(&opened) {
                protect(&common(&pages.addresses, &opened), protection_of(pages));
            }
        }
    }

    /// The protected stretches that hold any of these bytes.
    pub fn pages_in(&self, addresses: &Range<u64>) -> &[Pages] {
        &self.stretches[self.positions(addresses)]
    }

    fn positions(&self, addresses: &Range<u64>) -> Range<usize> {
        if addresses.is_empty() {
            return 0..0;
        }
        self.stretches.partition_point(|pages| pages.addresses.end <= addresses.start)
            ..self.stretches.partition_point(|pages| pages.addresses.start < addresses.end)
    }
}

/// Those of `these` that are not among `others`. Both are in order.
fn absent<'a>(these: &'a [Pages], others: &'a [Pages]) -> impl Iterator<Item = &'a Pages> {
    let mut others = others.iter().peekable();
    these.iter().filter(move |pages| {
        while others.next_if(|other| other.addresses.start < pages.addresses.start).is_some() {}
        others.peek() != Some(pages)
    })
}

fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

fn protection_of(pages: &Pages) -> c_int {
    if pages.is_written { PROT_NONE } else { PROT_READ }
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
