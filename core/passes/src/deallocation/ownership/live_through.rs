//! Owners that are live throughout a single-entry single-exit (SESE) region are *suspended* from its start to its end.
//!
//! The blocks in the region borrow them, so no block pays for the owners that only pass through it. A suspended value
//! cannot take over an ownership. If an older owner dies in the region and may alias one, their addresses are
//! therefore compared, and the ownership transferred, before the region is entered.

use rustc_hash::FxHashMap;
use tenure_ir::{Block, Op};

use super::{Buffers, OwnershipState, Planner};
use crate::analysis::alias::Buffer;
use crate::deallocation::flags::InsertionSite;

/// The suspended owners of one region of the IR.
#[derive(Default)]
pub(super) struct SuspendedOwners {
    /// By the chain of their SESE regions.
    states: FxHashMap<usize, OwnershipState>,
    /// By the position of the block at which they are resumed: its chain, and the owners.
    resumptions: FxHashMap<usize, (usize, Buffers)>,
}

impl Planner<'_, '_> {
    /// Suspends the owners that are live throughout a SESE region that starts at `block`.
    pub(super) fn suspend_owners(
        &mut self,
        suspended: &mut SuspendedOwners,
        block: Block,
        terminator: Op,
        state: &mut OwnershipState,
    ) {
        let mut chain = None;
        for buffer in state.owners() {
            let Some(region) = self.liveness.live_through(block, buffer) else { continue };
            self.move_owner(buffer, state, suspended.states.entry(region.chain).or_default());
            suspended.resumptions.entry(region.end).or_insert((region.chain, Buffers::new())).1.push(buffer);
            chain = Some(region.chain);
        }
        if let Some(suspended) = chain.and_then(|chain| suspended.states.get_mut(&chain)) {
            self.transfer_to_suspended(suspended, state.owners(), state, self.site_before(terminator));
        }
    }

    /// Resumes the owners that were suspended until `block`.
    pub(super) fn resume_owners(
        &mut self,
        suspended: &mut SuspendedOwners,
        block: Block,
        state: &mut OwnershipState,
    ) {
        let Some((chain, resumed)) = suspended.resumptions.remove(&self.ir.block_position(block)) else {
            return;
        };
        let suspended = suspended.states.entry(chain).or_default();
        for &buffer in &resumed {
            self.move_owner(buffer, suspended, state);
        }
        if let Some(first) = self.ir.first_op(block) {
            self.transfer_to_suspended(suspended, resumed, state, self.site_before(first));
        }
    }

    fn move_owner(&self, buffer: Buffer, from: &mut OwnershipState, to: &mut OwnershipState) {
        self.remove_candidates(from, &[buffer]);
        if let Some(flag) = from.flags.remove(&buffer) {
            self.insert_owner(to, buffer, flag);
        }
    }

    fn transfer_to_suspended(
        &mut self,
        suspended: &mut OwnershipState,
        owners: Buffers,
        state: &mut OwnershipState,
        site: InsertionSite,
    ) {
        for buffer in owners {
            if let Some(flag) = state.flags.get_mut(&buffer) {
                *flag = self.transfer_to_aliases(suspended, buffer, *flag, site);
            }
        }
    }
}
