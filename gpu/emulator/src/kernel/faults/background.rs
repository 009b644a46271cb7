//! Faults of copies and products that run in the background.

use crate::action::Action;
use crate::caller::Caller;
use crate::kernel::address::Address;
use crate::kernel::machine::Machine;
use crate::kernel::requests::Instruction;
use crate::{Finding, Kind, MemorySpace, Site};

impl Machine {
    #[cold]
    pub(in crate::kernel) fn touched_too_early(
        &mut self,
        access: Instruction,
        address: Address,
        (started_at, did): (Caller, Action),
    ) {
        let thread = self.running.thread;
        self.fault(Kind::DataRace, [started_at, access.site], self.rank_of(thread), |machine| {
            let element = machine.naming(MemorySpace::Shared, address.buffer).element(address.offset);
            let (language, barrier) = (machine.language, machine.language.barrier());
            let (work, help) = match did {
                Action::Read => (
                    "a warpgroup product may still read it",
                    format!(
                        "call `{}` for that product, and then {barrier}, before the operand is replaced",
                        language.pick("warpgroup::wait", "wgmma.wait_group")
                    ),
                ),
                _ => (
                    "a copy to it may still be on its way",
                    format!(
                        "the thread that starts a copy calls `{}`, and later a `{}` that covers the group; other \
                         threads need {barrier} after that",
                        language.pick("pipeline::commit", "__pipeline_commit"),
                        language.pick("pipeline::wait", "__pipeline_wait_prior")
                    ),
                ),
            };
            Finding::new(Kind::DataRace, format!("{element} is used while {work}"))
                .label(Site::from(access.site), format!("(2) {} {} it", machine.who(thread), access.action))
                .label(Site::from(started_at), "(1) started here, and not waited for yet")
                .note("a barrier waits for threads, not for the work that they have started")
                .help(help)
        });
    }

    #[cold]
    pub(in crate::kernel) fn unpublished_operand(
        &mut self,
        address: Address,
        product: Caller,
        write: Caller,
    ) {
        self.fault(Kind::DataRace, [write, product], 0, |machine| {
            let element =
                machine.naming(MemorySpace::Shared, address.buffer).element(address.offset);
            Finding::new(Kind::DataRace, format!("a warpgroup product may see an old {element}"))
                .label(Site::from(product), "(2) the product reads it")
                .label(Site::from(write), "(1) written here, and not published")
                .help(format!(
                    "call `{}` in the writing thread, before the barrier",
                    machine.language.pick("warpgroup::publish_operands()", "fence.proxy.async")
                ))
        });
    }

    #[cold]
    pub(in crate::kernel) fn unfinished_sums(&mut self, read: Caller, started_at: Caller) {
        self.fault(Kind::DataRace, [started_at, read], 0, |machine| {
            Finding::new(
                Kind::DataRace,
                "sums are read while a warpgroup product may still write them",
            )
            .label(Site::from(read), "(2) read here")
            .label(Site::from(started_at), "(1) started here, and not waited for yet")
            .help(format!(
                "call `{}` first, where N counts the groups started since",
                machine.language.pick("warpgroup::wait::<N>()", "wgmma.wait_group N")
            ))
        });
    }

    #[cold]
    pub(in crate::kernel) fn short_warpgroup(&mut self, site: Caller) {
        self.fault(Kind::WarpMisuse, [site; 2], 0, |machine| {
            let threads = machine.block_shape.count();
            Finding::new(Kind::WarpMisuse, "a warpgroup product needs 128 threads")
                .label(
                    Site::from(site),
                    format!("the block has {threads}, so its last warpgroup is short"),
                )
                .help("launch blocks of a multiple of 128 threads")
        });
    }
}
