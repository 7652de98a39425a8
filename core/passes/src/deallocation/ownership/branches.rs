//! Ownership along the edges between the blocks of a region.

use std::ops::Range;

use smallvec::SmallVec;
use tenure_core::Jump;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, Op, Region, Result, with_stack};

use super::live_through::SuspendedOwners;
use super::{ExitKind, OwnershipState, Planner};
use crate::analysis::alias::Buffer;
use crate::deallocation::flags::{Flag, PhiTarget, Predecessor};
use crate::deallocation::merge_exits::find_jump_builder;

/// An edge that has frees of its own, and shares both its source and its target with other edges.
pub(in crate::deallocation) struct CriticalEdge {
    pub(in crate::deallocation) branch: Op,
    pub(in crate::deallocation) successor: usize,
    pub(in crate::deallocation) jump: Option<Jump>,
    /// Indices into [`super::Plan::frees`].
    pub(in crate::deallocation) frees: Range<usize>,
}

/// What a block receives from each of its predecessors.
#[derive(Default)]
struct BlockEntry {
    /// The state on entry. It is taken when the block is planned.
    state: OwnershipState,
    /// The index and the phi of each argument that is an owner.
    argument_phis: SmallVec<(usize, Flag), 2>,
    /// The phi of each live-in alias candidate, which may have taken over an ownership on some paths only.
    candidate_phis: Vec<(Buffer, Flag)>,
}

/// The blocks of a region, by position.
struct BlockEntries {
    predecessors: Graph,
    entries: Vec<Option<BlockEntry>>,
}

impl BlockEntries {
    fn count_predecessors(&self, position: usize) -> usize {
        self.predecessors.successors(position).len()
    }
}

impl Planner<'_, '_> {
    /// Plans a region whose entry block starts with `state`.
    pub(super) fn plan_region(
        &mut self,
        region: Region,
        mut state: OwnershipState,
        exit: &ExitKind,
    ) -> Result {
        with_stack(|| match *self.ir.blocks(region) {
            [] => Ok(()),
            [block] => {
                if let Some(terminator) = self.plan_block(block, &mut state)? {
                    self.plan_exit(terminator, state, exit);
                }
                Ok(())
            }
            _ => self.plan_blocks(region, state, exit),
        })
    }

    /// Plans the blocks in reverse postorder, so each after one of its predecessors, and then the unreachable ones.
    fn plan_blocks(&mut self, region: Region, state: OwnershipState, exit: &ExitKind) -> Result {
        let ir = self.ir;
        let graph = Graph::of_region(ir, region);
        let mut entries = Vec::from_iter((0..graph.len()).map(|_| None));
        entries[0] = Some(BlockEntry { state, ..BlockEntry::default() });
        let mut blocks = BlockEntries { predecessors: graph.reversed(), entries };
        let mut suspended = SuspendedOwners::default();
        let mut is_planned = vec![false; graph.len()];
        for position in graph.reverse_postorder([0]).into_iter().chain(0..graph.len()) {
            if std::mem::replace(&mut is_planned[position], true) {
                continue;
            }
            let block = ir.blocks(region)[position];
            let mut state =
                std::mem::take(&mut self.get_entry(&mut blocks, block, &OwnershipState::default()).state);
            self.resume_owners(&mut suspended, block, &mut state);
            self.time += 1;
            for buffer in
                ir.arguments(block).iter().filter_map(|&argument| self.managed.get_owner(ir, argument))
            {
                let flag = state.flags.get(&buffer).copied().unwrap_or(Flag::FALSE);
                self.remove_candidates(&mut state, &[buffer]);
                self.define_owner(&mut state, buffer, flag);
            }
            let Some(terminator) = self.plan_block(block, &mut state)? else { continue };
            if ir.successors(terminator).is_empty() {
                self.plan_exit(terminator, state, exit);
                continue;
            }
            self.suspend_owners(&mut suspended, block, terminator, &mut state);
            let forwarded = ir.forwarded(terminator);
            if forwarded.is_none() {
                self.record_unforwardable_operands(terminator, &state);
            }
            for successor in 0..ir.successors(terminator).len() {
                let operands = forwarded.as_ref().map(|ranges| ranges[successor].clone());
                self.plan_edge(&mut blocks, terminator, successor, operands, state.clone())?;
            }
        }
        Ok(())
    }

    /// The entry of `block`. The first edge to the block creates it from the `arriving` state.
    fn get_entry<'b>(
        &mut self,
        blocks: &'b mut BlockEntries,
        block: Block,
        arriving: &OwnershipState,
    ) -> &'b mut BlockEntry {
        let ir = self.ir;
        let position = ir.block_position(block);
        let is_join = blocks.count_predecessors(position) > 1;
        blocks.entries[position].get_or_insert_with(|| {
            let mut entry = BlockEntry { state: arriving.clone(), ..BlockEntry::default() };
            let mut add_phi = |buffer| {
                let phi = self.plan.flags.add_phi();
                entry
                    .state
                    .flags
                    .insert(buffer, self.plan.flags.add_phi_result(phi, PhiTarget::Block(block)));
                phi
            };
            for (index, &argument) in ir.arguments(block).iter().enumerate() {
                if let Some(owner) = self.managed.get_owner(ir, argument) {
                    entry.argument_phis.push((index, add_phi(owner)));
                }
            }
            if is_join {
                for &(_, _, candidate) in &arriving.candidates {
                    entry.candidate_phis.push((candidate, add_phi(candidate)));
                }
            }
            entry
        })
    }

    /// Plans one edge of `branch`. `operands` are the indices of the operands that it forwards, if it declares them.
    fn plan_edge(
        &mut self,
        blocks: &mut BlockEntries,
        branch: Op,
        successor: usize,
        operands: Option<Range<usize>>,
        mut state: OwnershipState,
    ) -> Result {
        let ir = self.ir;
        let target = ir.successors(branch)[successor];
        let declares_operands = operands.is_some();
        let range = operands.unwrap_or_default();
        let mut forwarded = SmallVec::<_, 4>::new();
        for (index, &argument) in ir.arguments(target).iter().enumerate() {
            if self.managed.get_owner(ir, argument).is_some() {
                let operand = ir.operands(branch)[range.clone()].get(index);
                forwarded.push(operand.and_then(|&operand| self.managed.get_tracked(ir, operand)));
            }
        }
        let mut dying = state.owners();
        dying.retain(|buffer| !self.liveness.is_live_in(target, *buffer));

        let first_free = self.plan.frees.len();
        let flags = self.forward(&mut state, dying, &forwarded, self.site_before(branch));
        self.move_frees_to_edge(blocks, branch, successor, first_free);

        let entry = self.get_entry(blocks, target, &state);
        let has_phis = !entry.argument_phis.is_empty() || !entry.candidate_phis.is_empty();
        if has_phis && !declares_operands {
            let message = "does not declare which operands it passes to its successors, so ownership cannot follow them";
            return Err(ir.error(branch, message));
        }
        let predecessor = Predecessor { op: branch, successor: Some(successor as u32) };
        for (&(index, phi), flag) in entry.argument_phis.iter().zip(flags) {
            self.plan.flags.add_incoming(phi, predecessor, flag);
            if flag == Flag::FALSE
                && let Some(owner) = self.managed.get_owner(ir, ir.arguments(target)[index])
            {
                self.plan.borrowed_operands.push((ir.operand_use(branch, range.start + index), owner));
            }
        }
        for &(candidate, phi) in &entry.candidate_phis {
            self.plan.flags.add_incoming(
                phi,
                predecessor,
                state.flags.get(&candidate).copied().unwrap_or(Flag::FALSE),
            );
        }
        Ok(())
    }

    /// Moves the frees from index `first_free` on from before `branch` to where only one of its edges passes.
    fn move_frees_to_edge(&mut self, blocks: &BlockEntries, branch: Op, successor: usize, first_free: usize) {
        let ir = self.ir;
        let frees = first_free..self.plan.frees.len();
        if frees.is_empty() || ir.successors(branch).len() == 1 {
            return;
        }
        let target = ir.successors(branch)[successor];
        if blocks.count_predecessors(ir.block_position(target)) == 1
            && let Some(first) = ir.first_op(target)
        {
            let site = self.site_before(first);
            for free in &mut self.plan.frees[frees] {
                free.site = site;
            }
        } else {
            let jump = find_jump_builder(ir, self.models, branch);
            self.plan.critical_edges.push(CriticalEdge { branch, successor, jump, frees });
        }
    }
}
