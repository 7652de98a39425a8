//! Ownership along the edges into, between and out of the regions of an op.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::repeat_n;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use tenure_ir::def::{Edge, Edges};
use tenure_ir::{Op, Result, Traits};

use super::{Buffers, OwnershipState, Planner};
use crate::analysis::alias::{Buffer, sequential_region_edges};
use crate::analysis::liveness::{Deaths, UseKind};
use crate::deallocation::flags::{Flag, PhiTarget, Predecessor};

/// If both the regions of a conditional and the buffers that die in it outnumber this, they are freed after the op
/// instead of in each region.
const MAX_FREES_PER_BRANCH: usize = 16;

/// A forwarded operand that reaches owners.
#[derive(Clone)]
struct ForwardedOperand {
    /// The index among the forwarded operands.
    index: usize,
    phi: Flag,
    receivers: Buffers,
}

/// What an op, or each terminator of one of its regions, forwards.
#[derive(Clone)]
pub(super) struct SuccessorOperands {
    first_operand: usize,
    forwarded: Vec<ForwardedOperand>,
}

/// What the terminators that leave a region do with their buffer operands.
pub(super) enum ExitKind<'a> {
    /// They leave the function.
    Function,
    /// They forward them with their ownership.
    Forwarding(&'a SuccessorOperands),
    /// They only use them.
    Borrowing,
}

/// The flag of each owner among the arguments of a region or the results of an op.
type InputFlags = BTreeMap<Buffer, Flag>;

impl Planner<'_, '_> {
    /// Plans the regions of `op`, and removes the owners that move into them from `dying`. Returns the flags of the
    /// results, unless the op only borrows.
    pub(super) fn plan_regions(
        &mut self,
        op: Op,
        state: &mut OwnershipState,
        dying: &mut Deaths,
    ) -> Result<Option<InputFlags>> {
        let ir = self.ir;
        let Some(edges) = self.find_ownership_edges(op) else {
            self.plan_borrowing_regions(op)?;
            return Ok(None);
        };
        let (successor_operands, mut input_flags) = self.add_region_phis(op, &edges);
        if let Some(entering) = &successor_operands[0] {
            let other_operands = &ir.operands(op)[..entering.first_operand.min(ir.operands(op).len())];
            let used: Buffers =
                other_operands.iter().filter_map(|&operand| self.managed.get_tracked(ir, operand)).collect();
            let mut moving: Buffers =
                self.find_forwarded_owners(op, entering).into_iter().flatten().collect();
            moving.sort_unstable();
            moving.dedup();
            moving.retain(|buffer| {
                dying.binary_search(&(*buffer, UseKind::Operand)).is_ok() && !used.contains(buffer)
            });
            dying.retain(|(buffer, _)| moving.binary_search(buffer).is_err());
            self.forward_to_phis(op, entering, state, moving);
        }

        let mut inner_state = OwnershipState::default();
        if self.is_conditional(op, &edges) && ir.regions(op).len().min(dying.len()) <= MAX_FREES_PER_BRANCH {
            inner_state = self.move_into_branches(state, dying);
        }
        for (index, &region) in ir.regions(op).iter().enumerate() {
            let mut state = inner_state.clone();
            self.time += 1;
            for (&buffer, &flag) in &input_flags[index + 1] {
                self.define_owner(&mut state, buffer, flag);
            }
            let exit =
                successor_operands[index + 1].as_ref().map_or(ExitKind::Borrowing, ExitKind::Forwarding);
            self.plan_region(region, state, &exit)?;
        }
        Ok(Some(input_flags.swap_remove(0)))
    }

    /// Plans the regions of an op that only borrows buffers.
    pub(super) fn plan_borrowing_regions(&mut self, op: Op) -> Result {
        let ir = self.ir;
        for &region in ir.regions(op) {
            let arguments = ir.entry_block(region).map_or(&[][..], |block| ir.arguments(block));
            for buffer in arguments.iter().filter_map(|&argument| self.managed.get_owner(ir, argument)) {
                self.borrow_sources(buffer);
            }
            self.plan_region(region, OwnershipState::default(), &ExitKind::Borrowing)?;
        }
        Ok(())
    }

    /// Ends all owners at a `terminator` that leaves its region.
    pub(super) fn plan_exit(&mut self, terminator: Op, mut state: OwnershipState, exit: &ExitKind) {
        match exit {
            ExitKind::Function if self.ir.has_any_trait(terminator, Traits::RETURN_LIKE) => {
                self.plan_return(terminator, &mut state)
            }
            ExitKind::Forwarding(operands) => {
                let dying = state.owners();
                self.forward_to_phis(terminator, operands, &mut state, dying);
            }
            ExitKind::Function | ExitKind::Borrowing => {
                self.record_unforwardable_operands(terminator, &state);
                let dying = state.owners();
                self.forward(&mut state, dying, &[], self.site_before(terminator));
            }
        }
    }

    /// No free can follow a terminator, so the block must not own what it uses without forwarding.
    pub(super) fn record_unforwardable_operands(&mut self, terminator: Op, state: &OwnershipState) {
        for &(buffer, kind) in self.liveness.deaths(terminator) {
            if kind != UseKind::EndOfBlock
                && let Some(&flag) = state.flags.get(&buffer)
            {
                self.plan.unforwardable_operands.push((terminator, flag));
            }
        }
    }

    /// The edges of `op`, if a flag can be added to each.
    fn find_ownership_edges(&self, op: Op) -> Option<Edges> {
        let ir = self.ir;
        let edges = sequential_region_edges(ir, op)?;
        let mut exits = ir.regions(op).iter().flat_map(|&region| ir.exits(region));
        if exits.any(|exit| self.models.get(ir, exit).is_some_and(|model| !model.forwards_ownership())) {
            return None;
        }
        // An appended operand goes to all edges of its sender, so they must forward the same operands.
        let mut first_operands = SmallVec::<_, 4>::from_iter(repeat_n(None, ir.regions(op).len() + 1));
        for edge in &edges {
            if *first_operands[Edge::end(edge.from)].get_or_insert(edge.first_operand) != edge.first_operand {
                return None;
            }
        }
        Some(edges)
    }

    /// Whether exactly one region of `op` runs, once, and each is a single block.
    fn is_conditional(&self, op: Op, edges: &Edges) -> bool {
        edges.iter().all(|edge| edge.from.is_none() != edge.to.is_none())
            && self.ir.regions(op).iter().all(|&region| self.ir.blocks(region).len() == 1)
    }

    /// Moves the owners that die within a conditional from `state` to the returned state, so that each branch frees
    /// them as early as it can.
    fn move_into_branches(&mut self, state: &mut OwnershipState, dying: &mut Deaths) -> OwnershipState {
        let nested = dying.iter().filter(|&&(_, kind)| kind == UseKind::Nested);
        let mut owners: Buffers = nested.map(|&(buffer, _)| buffer).collect();
        owners.sort_by_key(|buffer| Reverse(self.definition_times[buffer.index()]));
        self.remove_candidates(state, &owners);
        let mut inner_state = OwnershipState::default();
        for buffer in owners {
            if self.find_candidates(state, buffer).next().is_some() {
                state.candidates.extend(self.as_candidate(buffer));
            } else if let Some(flag) = state.flags.remove(&buffer) {
                self.insert_owner(&mut inner_state, buffer, flag);
            }
        }
        dying.retain(|(buffer, _)| !inner_state.flags.contains_key(buffer));
        inner_state
    }

    /// Adds a phi wherever an edge leads to an owner. Edges that share a sender or a receiver share their phis, since
    /// an appended operand goes to every receiver of its sender. Both results are indexed by [`Edge::end`].
    fn add_region_phis(
        &mut self,
        op: Op,
        edges: &Edges,
    ) -> (Vec<Option<SuccessorOperands>>, Vec<InputFlags>) {
        let ir = self.ir;
        let managed = self.managed;
        let end_count = ir.regions(op).len() + 1;
        let representatives = Edge::linked_senders(edges, end_count - 1);
        let get_representative = |edge: &Edge| representatives[Edge::end(edge.from)];
        let get_owner = |edge: &Edge, index: usize| managed.get_owner(ir, *edge.inputs(ir, op).get(index)?);

        let mut forwarded = vec![Vec::new(); end_count];
        let mut input_flags = vec![InputFlags::new(); end_count];
        let mut receiving_edges = edges.clone();
        receiving_edges.sort_by_key(|edge| (get_representative(edge), edge.to));
        receiving_edges.dedup_by_key(|edge| edge.to);
        for linked in
            receiving_edges.chunk_by(|one, other| get_representative(one) == get_representative(other))
        {
            let input_count = linked.iter().map(|edge| edge.inputs(ir, op).len()).max().unwrap_or_default();
            for index in 0..input_count {
                let receivers: Buffers = linked.iter().filter_map(|edge| get_owner(edge, index)).collect();
                if receivers.is_empty() {
                    continue;
                }
                let phi = self.plan.flags.add_phi();
                forwarded[get_representative(&linked[0])].push(ForwardedOperand { index, phi, receivers });
                for edge in linked {
                    let target = match edge.to {
                        Some(region) => ir.entry_block(ir.regions(op)[region]).map(PhiTarget::Block),
                        None => Some(PhiTarget::Results(op)),
                    };
                    let flag = target.map(|target| self.plan.flags.add_phi_result(phi, target));
                    input_flags[Edge::end(edge.to)].extend(get_owner(edge, index).zip(flag));
                }
            }
        }

        let mut successor_operands = vec![None; end_count];
        for edge in edges {
            successor_operands[Edge::end(edge.from)].get_or_insert_with(|| SuccessorOperands {
                first_operand: edge.first_operand,
                forwarded: forwarded[get_representative(edge)].clone(),
            });
        }
        (successor_operands, input_flags)
    }

    fn find_forwarded_owners(&self, sender: Op, operands: &SuccessorOperands) -> SmallVec<Option<Buffer>, 4> {
        let get_tracked = |forwarded: &ForwardedOperand| {
            let operand = self.ir.operands(sender).get(operands.first_operand + forwarded.index)?;
            self.managed.get_tracked(self.ir, *operand)
        };
        operands.forwarded.iter().map(get_tracked).collect()
    }

    fn forward_to_phis(
        &mut self,
        sender: Op,
        operands: &SuccessorOperands,
        state: &mut OwnershipState,
        dying: Buffers,
    ) {
        let flags = self.forward(
            state,
            dying,
            &self.find_forwarded_owners(sender, operands),
            self.site_before(sender),
        );
        for (forwarded, flag) in operands.forwarded.iter().zip(flags) {
            self.plan.flags.add_incoming(forwarded.phi, Predecessor { op: sender, successor: None }, flag);
            if flag == Flag::FALSE {
                let operand = self.ir.operand_use(sender, operands.first_operand + forwarded.index);
                self.plan
                    .borrowed_operands
                    .extend(forwarded.receivers.iter().map(|&receiver| (operand, receiver)));
            }
        }
    }
}
