//! A resident block, and what its threads wait for.

use std::rc::Rc;

use super::backlog::Backlog;
use super::exchange::Exchange;
use super::ids::Time;
use super::order::BlockOrder;
use super::requests::Request;
use crate::site::Caller;

/// A warp operation that a lane has reached.
#[derive(Clone, Copy)]
pub(super) struct WarpCall {
    pub name: &'static str,
    pub mask: u32,
    pub site: Caller,
    /// Whether it orders memory accesses. Shuffles and votes do not.
    pub is_barrier: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) enum State {
    #[default]
    Ready,
    AtBarrier {
        site: Caller,
        path: u64,
    },
    InWarpCall(WarpCall),
    /// It has left the kernel: by the `return` at this site, or at the end.
    Done(Option<Caller>),
}

#[derive(Default)]
pub(super) struct Thread {
    pub state: State,
    /// The time of its latest fence.
    pub time: Time,
    /// What it brings to its warp call.
    pub offered: Vec<u32>,
    /// What all lanes brought, once they have met.
    pub received: Option<Rc<Exchange>>,
    /// Its unfinished work, for each [`super::thread::Queue`].
    pub backlogs: [Backlog; 2],
    /// Warpgroup products can see what it wrote before this time.
    pub published_until: Time,
}

#[derive(Default)]
pub(super) struct Warp {
    /// The lanes that exist: a block's last warp may be short.
    pub existing: u32,
    pub ready: u32,
    pub in_warp_call: u32,
    pub done: u32,
    /// The time of its latest synchronisation, which no other warp shares.
    pub token: Time,
    pub open_requests: Vec<Request>,
}

#[derive(Default)]
pub(super) struct Block {
    /// Its place in the grid, x varying fastest.
    pub number: usize,
    pub threads: Vec<Thread>,
    pub warps: Vec<Warp>,
    pub order: BlockOrder,
    /// The barrier that it passed last.
    pub last_barrier: Option<Caller>,
    /// Its arrays, as positions in the machine's `shared`. The next block in this slot reuses them.
    pub shared: Vec<usize>,
}
