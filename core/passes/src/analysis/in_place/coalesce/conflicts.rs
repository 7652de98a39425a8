//! Deciding the writes of one op, or of one edge into a loop.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::Usage;
use tenure_ir::{Result, Traits, ensure};

use super::interference::{Conflict, ReadQuery};
use super::{AliasClass, BufferAssignment, BufferFlags, Coalescer};
use crate::analysis::in_place::decision::{Cause, Decision};
use crate::analysis::in_place::linear_ir::{Inst, OpId, OpRole, TensorOp, UseId, ValueOrigin};
use crate::analysis::in_place::memory_region::MemoryRegion;

/// How one operand accesses its buffer while the op runs.
#[derive(Clone, Copy)]
struct OperandAccess {
    class: AliasClass,
    use_id: UseId,
    reads: bool,
    /// Set once the operand is decided to be in place.
    writes: bool,
}

/// The accesses of all operands of one op, sorted by class and use.
pub(super) struct OperandAccesses(SmallVec<OperandAccess, 8>);

impl OperandAccesses {
    fn in_class(&mut self, class: AliasClass) -> &mut [OperandAccess] {
        let start = self.0.partition_point(|access| access.class < class);
        let end = self.0.partition_point(|access| access.class <= class);
        &mut self.0[start..end]
    }
}

/// Which values can conflict with a write, besides the other operands of its op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConflictScope {
    LiveValues,
    /// For a back edge, after which the values of the iteration are dead.
    EscapedValues,
}

impl Coalescer<'_, '_, '_> {
    pub(super) fn decide_operands(&mut self, id: OpId) -> Result {
        let function = self.function;
        let op = &function.ops[id];
        let has_unread_allocation = op.results.iter().any(|result| {
            function.values[result].origin == ValueOrigin::Fresh && !function.values[result].has_live_contents
        });
        if has_unread_allocation && self.is_erasable(op) {
            self.decisions.dead_ops.insert(id);
            return Ok(());
        }
        let writes =
            self.order_writes(op.uses.iter().filter(|&id| function.uses[id].usage.contains(Usage::WRITES)));
        if !writes.is_empty() {
            let mut accesses =
                self.collect_accesses(op.uses.iter().map(|id| (id, function.uses[id].is_read)));
            for write in writes {
                let conflict = self.find_conflict(write, &mut accesses, ConflictScope::LiveValues);
                if conflict.is_some() {
                    self.reject_protected_destination(write)?;
                    if self.is_erasable(op) {
                        self.decisions.dead_ops.insert(id);
                        return Ok(());
                    }
                }
                self.record_write(write, conflict, &mut accesses);
                if function.uses[write].is_parallel_insertion {
                    self.record_parallel_insertion(write);
                }
            }
        }
        for use_id in op.uses.iter() {
            let tensor_use = &function.uses[use_id];
            let escapes =
                tensor_use.usage.contains(Usage::ESCAPES) && self.decisions.uses[use_id] == Decision::InPlace;
            if escapes || (tensor_use.is_deferred && tensor_use.is_read) {
                self.record_escape(use_id);
            }
        }
        Ok(())
    }

    /// Keeps the value of `use_id` live until the function ends.
    fn record_escape(&mut self, use_id: UseId) {
        let tensor_use = &self.function.uses[use_id];
        if self.escaped_values.insert(tensor_use.value, tensor_use.operand).is_none() {
            let class = self.classes.get_mut(self.assignment(tensor_use.value).class);
            class.members.push(tensor_use.value);
            class.escaping_operand = tensor_use.operand.into();
        }
    }

    /// A parallel insertion must be in place. So if its source overlaps a slice that an earlier insertion of this
    /// iteration writes, the source is copied at its definition.
    fn record_parallel_insertion(&mut self, write: UseId) {
        if !self.decisions.redundant_copies.contains(write)
            && let Some(source) = self.function.copy_source(write)
        {
            let source = self.function.uses[source].value;
            let class = self.find_class(source);
            let region = self.assignment(source).region;
            if let Some(inserted) = self.parallel_insertions.get(&class)
                && inserted.iter().any(|&inserted| self.regions.may_overlap(inserted, region))
            {
                self.decisions.snapshots.insert(source);
            }
        }
        let destination = self.operand_buffer(write);
        let inserted = self.parallel_insertions.entry(self.classes.find(destination.class)).or_default();
        if !inserted.contains(&destination.region) {
            inserted.push(destination.region);
        }
    }

    /// Whether the current op is dead, and has no nested instructions.
    fn is_erasable(&self, op: &TensorOp) -> bool {
        let is_leaf = matches!(self.function.insts[self.loop_stack.point as usize + 1], Inst::EndOp(_));
        is_leaf && op.role == OpRole::Rewritten && !op.results.is_empty() && self.ir.is_dead(op.op)
    }

    /// `writes` in the order in which they are decided.
    pub(super) fn order_writes(&self, writes: impl Iterator<Item = UseId>) -> SmallVec<UseId, 4> {
        let mut writes: SmallVec<_, _> = writes.collect();
        if let Some(seed) = self.context.options.shuffle_seed {
            writes.sort_by_key(|&write| FxBuildHasher.hash_one((seed, write, seed)));
        }
        writes
    }

    /// The accesses of `uses`, each of which comes with whether it is read.
    pub(super) fn collect_accesses(&mut self, uses: impl Iterator<Item = (UseId, bool)>) -> OperandAccesses {
        let mut accesses = SmallVec::<OperandAccess, 8>::new();
        for (use_id, is_read) in uses {
            let buffer = self.operand_buffer(use_id);
            let reads = is_read && !buffer.flags.contains(BufferFlags::UNDEFINED);
            accesses.push(OperandAccess {
                class: self.classes.find(buffer.class),
                use_id,
                reads,
                writes: false,
            });
        }
        accesses.sort_unstable_by_key(|access| (access.class, access.use_id));
        OperandAccesses(accesses)
    }

    /// Finds why `write` cannot go to its own buffer. Records it as redundant if it copies a region onto itself.
    pub(super) fn find_conflict(
        &mut self,
        write: UseId,
        accesses: &mut OperandAccesses,
        scope: ConflictScope,
    ) -> Option<Conflict> {
        let tensor_use = &self.function.uses[write];
        let buffer = self.operand_buffer(write);
        if !tensor_use.is_parallel_insertion
            && let Err(cause) = self.check_writable(write, buffer)
        {
            return Some(cause.into());
        }
        self.fuel.start_query();
        let checkpoint = self.regions.checkpoint();
        let class = self.classes.find(buffer.class);
        let subset =
            self.subset(write).map(|slice| self.regions.add_slice(self.ir, buffer.region, &slice, None));
        let written = subset.unwrap_or(buffer.region);
        let is_exact = subset.is_some() || !tensor_use.usage.contains(Usage::SUBSET);
        let conflict = if is_exact && self.copies_onto_itself(write, written) {
            self.decisions.redundant_copies.insert(write);
            None
        } else if tensor_use.is_parallel_insertion {
            None
        } else if let Some(conflict) = self.find_operand_conflict(write, written, accesses.in_class(class)) {
            Some(conflict)
        } else if scope == ConflictScope::LiveValues {
            self.find_later_read(class, written)
        } else {
            self.classes.get_mut(class).escaping_operand.map(|operand| Cause::NeededBy(operand).into())
        };
        self.regions.restore(checkpoint);
        conflict
    }

    fn copies_onto_itself(&self, write: UseId, written: MemoryRegion) -> bool {
        let Some(source) = self.function.copy_source(write) else { return false };
        self.regions.has_same_elements(self.operand_buffer(source).region, written)
    }

    /// Checks what forbids any write to `buffer` at this point, whether or not a value in it is live.
    fn check_writable(&mut self, write: UseId, buffer: BufferAssignment) -> std::result::Result<(), Cause> {
        let tensor_use = &self.function.uses[write];
        let is_required = tensor_use.usage.contains(Usage::MUST_BE_IN_PLACE)
            && buffer.flags.contains(BufferFlags::OBSERVABLE);
        if self.copies_before_write && !is_required {
            return Err(Cause::Requested);
        }
        // A write to a global must end in a tracked value, not in a memref or a free.
        let is_tracked = tensor_use.aliasing_value.is_some() && !tensor_use.usage.contains(Usage::ESCAPES);
        let is_read_only = buffer.flags.intersects(BufferFlags::READ_ONLY | BufferFlags::BORROWED)
            || (buffer.flags.contains(BufferFlags::VOLATILE)
                && !(is_tracked && self.is_unobserved_global(buffer)));
        let class = self.classes.get_mut(buffer.class);
        if is_read_only {
            let destination = self.ir.used_value(tensor_use.operand);
            return Err(Cause::ReadOnly(class.read_only_value.expand().unwrap_or(destination)));
        }
        if self.context.options.check_parallel_regions
            && self.loop_stack.parallel_loop_start().is_some_and(|start| buffer.allocated_at < start)
        {
            // The program requests the concurrent writes, but did not expect to read another iteration's elements.
            let is_result_read = tensor_use
                .aliasing_value
                .expand()
                .is_some_and(|result| self.function.values[result].has_live_contents);
            if !is_required || is_result_read {
                return Err(Cause::Parallel);
            }
        }
        if self
            .loop_stack
            .first_header_after(buffer.allocated_at)
            .is_some_and(|header| header <= class.carried_since)
        {
            return Err(Cause::Carried);
        }
        Ok(())
    }

    /// Finds another operand of the same op that reads or writes an element of `written`.
    fn find_operand_conflict(
        &mut self,
        write: UseId,
        written: MemoryRegion,
        accesses: &[OperandAccess],
    ) -> Option<Conflict> {
        let function = self.function;
        let is_elementwise = function.uses[write].usage.contains(Usage::ELEMENTWISE);
        for access in accesses.iter().filter(|access| access.use_id != write) {
            if !self.fuel.try_consume() {
                return Some(Cause::BudgetExceeded.into());
            }
            let other = &function.uses[access.use_id];
            let region = self.operand_buffer(access.use_id).region;
            if !(access.reads || access.writes) || !self.regions.may_overlap(region, written) {
                continue;
            }
            let reads_before_writing = is_elementwise
                && other.usage.contains(Usage::ELEMENTWISE)
                && self.regions.has_same_elements(region, written);
            let query = ReadQuery { tensor_region: region, written, repeating_loop: None };
            if access.writes || (!reads_before_writing && self.may_read(access.use_id, query, 0)) {
                return Some(Conflict {
                    cause: Cause::NeededBy(other.operand),
                    live_value: Some(other.value),
                });
            }
        }
        None
    }

    /// Records that `write` goes to its own buffer, or to a new one because of `conflict`.
    pub(super) fn record_write(
        &mut self,
        write: UseId,
        conflict: Option<Conflict>,
        accesses: &mut OperandAccesses,
    ) {
        let buffer = self.operand_buffer(write);
        let class_accesses = accesses.in_class(self.classes.find(buffer.class));
        if let Ok(index) = class_accesses.binary_search_by_key(&write, |access| access.use_id) {
            class_accesses[index].writes = conflict.is_none();
            class_accesses[index].reads &= conflict.is_none();
        }
        if let Some(Conflict { cause, live_value }) = conflict {
            self.decisions.interfering_values.extend(live_value.map(|value| (write, value)));
            self.move_out_of_place(write, cause);
            return;
        }
        self.written_roots.insert(self.regions.root(buffer.region));
        let class = self.classes.get_mut(buffer.class);
        class.written_until = self.loop_stack.point + 1;
        class.has_merged_write |= self.regions.is_merged(buffer.region);
    }

    /// Gives `use_id` a new buffer.
    pub(super) fn move_out_of_place(&mut self, use_id: UseId, cause: Cause) {
        let tensor_use = &self.function.uses[use_id];
        log::trace!(
            "operand #{} of '{}' at point {} is out of place: {cause:?}",
            self.ir.use_position(tensor_use.operand),
            self.ir.name(self.ir.user(tensor_use.operand)),
            tensor_use.point
        );
        let undefined_flag = self.operand_buffer(use_id).flags & BufferFlags::UNDEFINED;
        let needs_copy =
            tensor_use.is_read && undefined_flag.is_empty() && !self.overwrites_whole_buffer(use_id);
        let buffer = self.add_buffer(tensor_use.value, undefined_flag);
        self.out_of_place_buffers.insert(use_id, buffer);
        self.decisions.uses[use_id] =
            if needs_copy { Decision::Copy(cause) } else { Decision::Allocate(cause) };
    }

    /// Whether `use_id` writes, without reading it, a subset that is the whole operand.
    fn overwrites_whole_buffer(&mut self, use_id: UseId) -> bool {
        let usage = self.function.uses[use_id].usage;
        if !usage.contains(Usage::WRITES) || usage.intersects(Usage::READS | Usage::ESCAPES) {
            return false;
        }
        let whole = self.operand_buffer(use_id).region;
        self.subset(use_id).is_some_and(|slice| self.regions.add_slice(self.ir, whole, &slice, None) == whole)
    }

    fn reject_protected_destination(&self, write: UseId) -> Result {
        let tensor_use = &self.function.uses[write];
        let is_rejected = self.context.options.protect_public_arguments
            && tensor_use.usage.contains(Usage::MUST_BE_IN_PLACE)
            && !self.ir.has_any_trait(self.ir.user(tensor_use.operand), Traits::CALL)
            && self.function.used_value(write).origin == ValueOrigin::Argument { is_writable: false };
        ensure!(
            self.ir,
            self.ir.user(tensor_use.operand),
            !is_rejected,
            "writes into a function argument that is not marked {{{WRITABLE} = true}}"
        );
        Ok(())
    }
}
