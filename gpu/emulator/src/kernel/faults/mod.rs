//! Puts a launch's faults into words.

mod background;
mod memory;
mod races;
mod threads;

pub(super) use races::{Access, Race};

use super::fault_list::Entry;
use super::ids::ThreadId;
use super::machine::Machine;
use crate::site::Caller;
use crate::{Finding, Kind};

impl Machine {
    /// Counts one instance of a fault. The instance with the highest `rank` is the one shown.
    fn fault(
        &mut self,
        kind: Kind,
        sites: [Caller; 2],
        rank: u64,
        describe: impl FnOnce(&Self) -> Finding,
    ) {
        let mut lines = sites.map(|site| (site.file(), site.line()));
        lines.sort_unstable();
        let Some(&position) = self.faults.positions.get(&(kind, lines)) else {
            let finding = describe(self);
            self.faults.positions.insert((kind, lines), self.faults.entries.len());
            self.faults.entries.push(Entry { finding, rank });
            return;
        };
        let count = self.faults.entries[position].finding.count + 1;
        if rank > self.faults.entries[position].rank {
            self.faults.entries[position] = Entry { finding: describe(self), rank };
        }
        self.faults.entries[position].finding.count = count;
    }

    /// Prefers the lowest thread, so that the example does not depend on the schedule.
    fn rank_of(&self, thread: ThreadId) -> u64 {
        u64::from(u32::MAX) - (thread.block() * self.block_shape.count() + thread.in_block()) as u64
    }

    /// Such as "thread (3, 1) of block 2".
    fn who(&self, thread: ThreadId) -> String {
        let in_block = format!("thread {}", self.block_shape.name(thread.in_block()));
        match self.grid_shape.count() {
            1 => in_block,
            _ => format!("{in_block} of block {}", self.grid_shape.name(thread.block())),
        }
    }
}

/// "1 element", or "5 elements".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
