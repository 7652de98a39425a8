//! Phis: tensors that arrive from several edges.
//!
//! If all edges have been scanned, the phi may be any incoming buffer, and their classes are merged. A loop header
//! is scanned before its back edges, so there the scan makes an assumption that each edge then satisfies, with a
//! copy if necessary:
//!
//! - A carried value that is written *owns* its buffer. Entering the loop counts as a write, and a back edge
//!   may forward only a buffer that the loop allocated or already owns, and each such buffer once.
//! - Any other carried value *borrows*. It is never written, and a back edge may forward any buffer that the loop
//!   has not written so far.

use super::conflicts::ConflictScope;
use super::{BufferAssignment, BufferFlags, Coalescer};
use crate::analysis::in_place::decision::{Cause, Decision};
use crate::analysis::in_place::linear_ir::{JoinId, MayAliasSetId, ProgramPoint, TransferId, UseId, ValueId};

#[derive(Clone, Copy)]
pub(super) struct LoopCarriedValue {
    entry_buffer: BufferAssignment,
    header: ProgramPoint,
    /// Whether every back edge so far forwarded the phi's own region.
    is_invariant: bool,
}

impl Coalescer<'_, '_, '_> {
    pub(super) fn visit_transfer(&mut self, transfer: TransferId) {
        let function = self.function;
        let join = &function.joins[function.transfers[transfer].join];
        for use_id in function.transfers[transfer].uses.iter() {
            self.classes.get_mut(self.operand_buffer(use_id).class).was_forwarded = true;
        }
        if !join.is_header {
            return;
        }
        let forwarded = function.forwarded_uses(transfer);
        let is_back_edge = join.point < self.loop_stack.point;
        let mut accesses = self.collect_accesses(
            forwarded.clone().map(|(use_id, phi)| (use_id, function.values[phi].has_live_contents)),
        );
        let writes = forwarded.clone().filter(|&(_, phi)| self.owns_buffer(phi)).map(|(use_id, _)| use_id);
        // The initial buffers of a loop between blocks that is nested in another must belong to the outer loop.
        let owning_loop_start =
            if is_back_edge { Some(join.point) } else { self.loop_stack.subgraph_loop_start() };
        let scope = if is_back_edge { ConflictScope::EscapedValues } else { ConflictScope::LiveValues };
        for write in self.order_writes(writes) {
            if self.decisions.uses[write] != Decision::InPlace {
                continue;
            }
            let conflict =
                if owning_loop_start.is_some_and(|start| self.operand_buffer(write).allocated_at < start) {
                    Some(Cause::Carried.into())
                } else {
                    self.find_conflict(write, &mut accesses, scope)
                };
            self.record_write(write, conflict, &mut accesses);
        }
        if is_back_edge {
            for (use_id, phi) in forwarded {
                self.merge_back_edge(use_id, phi, join.point);
            }
        }
    }

    fn owns_buffer(&self, phi: ValueId) -> bool {
        self.function.values[phi].is_written && !self.copies_before_write
    }

    fn merge_back_edge(&mut self, use_id: UseId, phi: ValueId, header: ProgramPoint) {
        let carried = self.assignment(phi);
        let incoming = self.operand_buffer(use_id);
        if self.regions.is_same(carried.region, incoming.region) {
            return;
        }
        let is_written_in_loop =
            incoming.allocated_at < header && self.classes.get_mut(incoming.class).written_until > header;
        if !self.owns_buffer(phi) && (is_written_in_loop || incoming.flags.contains(BufferFlags::VOLATILE)) {
            self.move_out_of_place(use_id, Cause::Carried);
        }
        self.classes.union(carried.class, self.operand_buffer(use_id).class);
        if let Some(carried_value) = self.carried_values.get_mut(carried.region) {
            carried_value.is_invariant = false;
        }
    }

    pub(super) fn visit_join(&mut self, id: JoinId) {
        let function = self.function;
        let join = &function.joins[id];
        let oldest_entry = join.owner_start.map_or(0, |start| self.collapse_loop_entries(start));
        for phi in join.values.iter() {
            let mut merged = None;
            for use_id in function.incoming_uses(id, phi) {
                if function.uses[use_id].point >= join.point {
                    continue;
                }
                let mut incoming = self.operand_buffer(use_id);
                if let Some(start) = join.owner_start {
                    incoming = self.leave_loops(incoming, start, oldest_entry, phi);
                }
                merged = Some(merged.map_or(incoming, |merged| self.merge_buffers(merged, incoming, phi)));
            }
            let mut buffer = merged.unwrap_or_else(|| self.add_buffer(phi, BufferFlags::READ_ONLY));
            if join.is_header {
                buffer = self.enter_loop(phi, buffer);
            }
            self.assign_buffer(phi, buffer);
        }
    }

    /// The buffer of the header phi `phi`, given its buffer on entry.
    fn enter_loop(&mut self, phi: ValueId, entry_buffer: BufferAssignment) -> BufferAssignment {
        let header = self.loop_stack.point;
        let ty = self.function.values[phi].ty;
        let mut buffer = entry_buffer;
        buffer.carried_since = header;
        buffer.flags.remove(BufferFlags::UNDEFINED);
        if self.owns_buffer(phi) {
            self.classes.get_mut(buffer.class).carried_since = header;
            self.loop_entries.push((header, entry_buffer.allocated_at));
            buffer.region = self.regions.add_part(entry_buffer.region, ty);
            buffer.allocated_at = header;
        } else {
            buffer.region = self.regions.add_merged(ty);
            buffer.allocated_at = 0;
            buffer.flags.insert(BufferFlags::BORROWED);
        }
        self.carried_values
            .insert(buffer.region, LoopCarriedValue { entry_buffer, header, is_invariant: true });
        buffer
    }

    /// Replaces the loop entries since `start` by one. Returns the oldest allocation point among their buffers.
    fn collapse_loop_entries(&mut self, start: ProgramPoint) -> ProgramPoint {
        let first = self.loop_entries.partition_point(|&(header, _)| header < start);
        let Some(oldest) = self.loop_entries.drain(first..).map(|(_, allocated_at)| allocated_at).min()
        else {
            return 0;
        };
        self.loop_entries.push((start, oldest));
        oldest
    }

    /// What `buffer` is to the code after the loops since `start`, whose back edges are now known.
    fn leave_loops(
        &mut self,
        mut buffer: BufferAssignment,
        start: ProgramPoint,
        oldest_entry: ProgramPoint,
        phi: ValueId,
    ) -> BufferAssignment {
        while let Some(carried) = self.carried_values.get(buffer.region)
            && carried.is_invariant
            && carried.header >= start
        {
            buffer = carried.entry_buffer;
            buffer.flags.remove(BufferFlags::UNDEFINED);
        }
        if buffer.carried_since < start.max(1) {
            return buffer;
        }
        let oldest_allocation = self.classes.get_mut(buffer.class).allocated_at.max(oldest_entry);
        BufferAssignment {
            region: self.regions.add_merged(self.function.values[phi].ty),
            allocated_at: oldest_allocation.min(buffer.allocated_at),
            carried_since: start.saturating_sub(1),
            ..buffer
        }
    }

    /// A buffer for `value` that may be `first` or `second`.
    fn merge_buffers(
        &mut self,
        first: BufferAssignment,
        second: BufferAssignment,
        value: ValueId,
    ) -> BufferAssignment {
        self.classes.union(first.class, second.class);
        let mut flags = first.flags | second.flags;
        flags.set(BufferFlags::UNDEFINED, (first.flags & second.flags).contains(BufferFlags::UNDEFINED));
        let region = if self.regions.is_same(first.region, second.region) {
            first.region
        } else {
            self.regions.add_merged(self.function.values[value].ty)
        };
        BufferAssignment {
            class: first.class,
            region,
            allocated_at: first.allocated_at.min(second.allocated_at),
            carried_since: first.carried_since.max(second.carried_since),
            flags,
        }
    }

    /// A buffer for `value` that may be a new one, or any of `set`.
    pub(super) fn merge_may_alias_set(&mut self, value: ValueId, set: MayAliasSetId) -> BufferAssignment {
        let set = &self.function.may_alias_sets[set];
        let mut flags = BufferFlags::empty();
        flags.set(BufferFlags::READ_ONLY, set.is_read_only);
        flags.set(BufferFlags::VOLATILE, set.is_volatile);
        if set.is_volatile {
            self.add_volatile_result(value);
        }
        let mut buffer = self.add_buffer(value, flags);
        for &operand in &set.operands {
            buffer = self.merge_buffers(buffer, self.buffer_after_op(operand), value);
        }
        for &result in &set.results {
            buffer = self.merge_buffers(buffer, self.assignment(result), value);
        }
        buffer
    }
}
