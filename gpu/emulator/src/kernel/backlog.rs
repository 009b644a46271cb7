//! Copies and products that a thread has started, and not yet waited for.

use std::collections::VecDeque;

use super::address::Address;
use super::requests::Instruction;
use crate::action::Action;
use crate::caller::Caller;

/// The unfinished work on one word of shared memory: one copy, or any number of products.
#[derive(Clone, Copy, Default)]
pub(super) struct Claim {
    pub holders: u32,
    pub latest: Option<(Caller, Action)>,
}

pub(super) struct Pending {
    pub group: u64,
    pub instruction: Instruction,
    pub address: Address,
}

/// One queue of one thread.
#[derive(Default)]
pub(super) struct Backlog {
    /// The oldest first.
    pub pending: VecDeque<Pending>,
    pub committed: u64,
    pub finished: u64,
}
