//! Operations that the lanes of a warp do together.

use std::panic::Location;
use std::rc::Rc;

use crate::kernel::block::{State, WarpCall};
use crate::kernel::exchange::Exchange;
use crate::kernel::machine::with_machine;
use crate::kernel::scheduler::suspend;

fn meet(call: WarpCall, offer: &[u32]) -> Rc<Exchange> {
    let alone = with_machine(|machine| {
        let thread = machine.running.thread;
        if call.mask & 1 << thread.lane() == 0 {
            machine.outside_own_mask(call);
            return Some(Rc::new(Exchange::new(u32::MAX, [(thread.lane(), offer)].into_iter())));
        }
        offer.clone_into(
            &mut machine.blocks[machine.running.slot].threads[thread.in_block()].offered,
        );
        machine.set_state(State::InWarpCall(call));
        None
    });
    alone.unwrap_or_else(|| {
        suspend();
        let received = with_machine(|machine| {
            machine.blocks[machine.running.slot].threads[machine.running.thread.in_block()]
                .received
                .take()
        });
        received.expect("a lane is resumed only when its warp call is complete")
    })
}

/// Waits until the lanes in `mask` have called this with the same `name`, and shares their offers.
#[track_caller]
pub fn exchange(name: &'static str, mask: u32, offer: &[u32]) -> Rc<Exchange> {
    meet(WarpCall { name, mask, site: Location::caller(), is_barrier: false }, offer)
}

/// An [`exchange`] that needs all 32 lanes. The warp's tensor core does `multiply_adds` in it.
#[track_caller]
pub fn whole_warp(name: &'static str, offer: &[u32], multiply_adds: usize) -> Rc<Exchange> {
    let call = WarpCall { name, mask: u32::MAX, site: Location::caller(), is_barrier: false };
    let exchange = meet(call, offer);
    with_machine(|machine| {
        if exchange.present() != call.mask {
            machine.absent_source(call, exchange.present().trailing_ones() as usize);
        } else if machine.running.thread.lane() == 0 && multiply_adds > 0 {
            machine.tally.count_tensor_work(call.site, multiply_adds as u64);
        }
    });
    exchange
}

/// The `value` of lane `source`.
#[track_caller]
pub fn shuffle(name: &'static str, mask: u32, value: u32, source: usize) -> u32 {
    let call = WarpCall { name, mask, site: Location::caller(), is_barrier: false };
    let exchange = meet(call, &[value]);
    if exchange.present() & 1 << source == 0 {
        with_machine(|machine| machine.absent_source(call, source));
    }
    exchange.of(source)[0]
}

/// Waits for the lanes in `mask`, and orders their memory accesses.
#[track_caller]
pub fn sync_warp(mask: u32) {
    let site = Location::caller();
    if !with_machine(|machine| machine.is_deleted(site)) {
        meet(WarpCall { name: "sync_warp", mask, site, is_barrier: true }, &[]);
    }
}
