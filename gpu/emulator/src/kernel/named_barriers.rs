//! Barriers at which only some warps of a block meet.

use super::block::{Arrival, NamedBarrier, State};
use super::ids::lanes;
use super::machine::Machine;
use super::tally::Meeting;
use crate::caller::Caller;
use crate::limits::WARP_SIZE;

impl Machine {
    /// The `present` lanes of a warp arrive, of which `votes` voted for a reduction.
    pub(super) fn arrive(
        &mut self,
        slot: usize,
        (warp, present): (usize, u32),
        (site, arrival): (Caller, Arrival),
        votes: u32,
    ) {
        let now = self.tick();
        let block = &mut self.blocks[slot];
        block.order.sync_warp(warp, present, true, now);
        block.warps[warp].token = now;
        let barrier: &mut NamedBarrier = block.named_barriers.entry(arrival.barrier).or_default();
        block.order.contribute(warp, now, &mut barrier.brought);
        // Hardware counts whole warps, however many of their lanes exist.
        barrier.arrived += WARP_SIZE;
        barrier.votes.yes += votes;
        barrier.votes.all += present.count_ones();
        if arrival.waits {
            barrier.waiting.push((warp, present));
            block.warps[warp].ready &= !present;
            for lane in lanes(present) {
                block.threads[warp * WARP_SIZE + lane].state = State::AtNamedBarrier(site, arrival);
            }
        }
        if barrier.arrived < arrival.threads {
            return;
        }

        let NamedBarrier { waiting, brought, votes, .. } = std::mem::take(barrier);
        for (warp, present) in waiting {
            block.order.receive(warp, present, &brought);
            block.warps[warp].ready |= present;
            block.warps[warp].votes = votes;
        }
        self.tally.count_meeting(site, Meeting::BlockBarrier);
    }
}
