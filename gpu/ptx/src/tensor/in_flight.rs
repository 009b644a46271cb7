//! Remembers which group of products wrote a register, so that the emulator can check each use of it.
//!
//! The group's mark goes into the register's upper half, which no sum needs. A copy takes it along. So must
//! local memory: C++ that was not optimised stores the sums there straight after their instruction.

use rustc_hash::FxHashMap;
use warplab_emulator::thread::{At, Group, Queue};

/// The mark of a thread's first group. It is arbitrary, so that no other upper half is likely to be one.
const FIRST_MARK: u32 = 0xB7E1_5162;

/// One thread's products.
#[derive(Default)]
pub struct InFlight {
    groups: Vec<Group>,
    /// The latest product that is in no group yet.
    open: Option<At>,
    /// The marked registers that were stored in local memory, by their addresses.
    stored: FxHashMap<u64, u64>,
}

impl InFlight {
    /// Marks the sums of a product that has just started.
    pub fn start(&mut self, at: At, sums: &mut [u64]) {
        let mark = FIRST_MARK.wrapping_add(self.groups.len() as u32);
        sums.iter_mut().for_each(|sum| *sum |= u64::from(mark) << 32);
        self.open = Some(at);
    }

    pub fn commit(&mut self, at: At) {
        self.groups.push(self.open.take().unwrap_or(at).commit(Queue::Products));
    }

    /// The number of the group that wrote a register, if one did.
    fn group_of(&self, register: u64) -> Option<usize> {
        let number = ((register >> 32) as u32).wrapping_sub(FIRST_MARK) as usize;
        (number < self.groups.len() + usize::from(self.open.is_some())).then_some(number)
    }

    /// Tells the emulator that a register is used.
    pub fn read(&mut self, at: At, register: u64) {
        let Some(number) = self.group_of(register) else { return };
        if number == self.groups.len() {
            self.commit(at);
        }
        at.read_sums(self.groups[number]);
    }

    /// Notes a store of 32 bits to local memory.
    pub fn store(&mut self, address: u64, register: u64) {
        match self.group_of(register) {
            Some(_) => self.stored.insert(address, register),
            None => self.stored.remove(&address),
        };
    }

    /// A register that was loaded from local memory, with the mark that it had.
    pub fn restored(&self, address: u64, register: u64) -> u64 {
        let marked = self.stored.get(&address).filter(|&&marked| marked as u32 == register as u32);
        marked.copied().unwrap_or(register)
    }
}
