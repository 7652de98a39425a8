//! Ownership at calls and returns, under the [convention](crate::deallocation::calling_convention) of each result.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_bufferization::attribute_names::MANUAL_DEALLOCATION;
use tenure_core::DEFAULT_HEAP;
use tenure_ir::{Op, Value};

use super::{OwnershipState, Planner};
use crate::analysis::alias::summary::ResultKind;
use crate::analysis::alias::{Buffer, Origins};
use crate::analysis::liveness::Deaths;
use crate::deallocation::flags::{Flag, InsertionSite};
use crate::deallocation::managed_buffers::Memory;

/// Replaces operand `index` of the return `op` by a copy, unless a flag is true.
pub(in crate::deallocation) struct ReturnCopy {
    pub(in crate::deallocation) op: Op,
    pub(in crate::deallocation) index: usize,
    pub(in crate::deallocation) unless: Flag,
}

impl<'a> Planner<'a, '_> {
    /// The flag of the `result` of `call`.
    pub(super) fn plan_call_result(
        &mut self,
        call: Op,
        result: Buffer,
        state: &mut OwnershipState,
        dying: &Deaths,
    ) -> Flag {
        let ir = self.ir;
        let aliases = &self.managed.aliases;
        let value = aliases.value(result);
        let is_allocation = self.managed.is_managed_allocation(result);
        let arguments = match self.conventions.of_call_result(call, ir.position(value)) {
            ResultKind::Owned { unless } if is_allocation => unless,
            ResultKind::Dynamic { flag } if is_allocation => {
                self.borrow_sources(result);
                // A dry run adds no flag result. It only needs to know that the flag varies.
                return self.plan.flags.add_value(flag.map_or(value, |index| ir.result(call, index)));
            }
            _ => {
                self.borrow_sources(result);
                return Flag::FALSE;
            }
        };
        // Two results may be the same operand.
        if ir.results(call).len() > 1 {
            self.borrow_sources(result);
        }
        let site = self.site_after(call);
        let mut cases = SmallVec::<_, 2>::new();
        for operand in arguments.iter().map(|&index| ir.operand(call, index)) {
            let is_same = self.compare_addresses(value, operand, site);
            cases.push((is_same, self.move_conditionally((is_same, true), operand, state, dying, site)));
        }
        let mut flag = Flag::TRUE;
        for &(is_same, operand_flag) in cases.iter().rev() {
            flag = self.plan.flags.add_select(is_same, operand_flag, flag, site);
        }
        flag
    }

    /// Ends all owners at the return `op`, and passes those that it returns to the caller.
    pub(super) fn plan_return(&mut self, op: Op, state: &mut OwnershipState) {
        let ir = self.ir;
        let managed = self.managed;
        let result_types = &ir.function_type(managed.function).results;
        let is_memref_result =
            |index: usize| result_types.get(index).is_some_and(|ty| ty.is_memref(ir.ctx()));
        let mut results = Vec::new();
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            let Some(base) = managed.aliases.base_of(operand) else { continue };
            let kind = self.conventions.of_result(managed.function, index);
            let is_memref = is_memref_result(index);
            let passes_ownership = matches!(kind, ResultKind::Owned { .. } | ResultKind::Dynamic { .. });
            self.plan.has_aliasing_results |=
                !matches!(kind, ResultKind::Owned { unless } if unless.is_empty());
            // A buffer that leaves as a tensor needs no copy if it outlives the call.
            let outlives_call = !managed.memory(base).intersects(Memory::MANAGED | Memory::TRANSIENT);
            if passes_ownership && (is_memref || !outlives_call) {
                results.push((index, base));
            }
        }
        // The caller frees one allocation of the default heap per result, so any other is copied and freed here.
        let is_returnable = |&owner: &Buffer| {
            managed.free_group(owner).is_none()
                && managed.allocator(owner).is_none_or(|model| model.heap() == DEFAULT_HEAP)
        };
        let get_returnable =
            |&(index, _): &_| managed.get_tracked(ir, ir.operand(op, index)).filter(is_returnable);
        let forwarded = Vec::from_iter(results.iter().map(get_returnable));
        let mut group_sizes = FxHashMap::<usize, usize>::default();
        for group in forwarded.iter().flatten().filter_map(|&owner| self.get_group(owner)) {
            *group_sizes.entry(group).or_default() += 1;
        }

        let borrowed_count = self.borrowed.len();
        let first_free = self.plan.frees.len();
        let flags = self.forward(state, state.owners(), &forwarded, self.site_before(op));
        // No value outlives a return, so borrowing there creates no alias group.
        self.borrowed.truncate(borrowed_count);
        for free in &mut self.plan.frees[first_free..] {
            free.follows_copies = true;
        }
        let are_all_plain = results.iter().all(|&(index, base)| {
            is_memref_result(index) && !managed.memory(base).intersects(Memory::TRANSIENT | Memory::MANUAL)
        });
        for ((&(index, base), owner), flag) in results.iter().zip(forwarded).zip(flags) {
            // An inferred convention lists all arguments that the result may be, and no other result shares its allocation.
            let kind = self.conventions.of_result(managed.function, index);
            if are_all_plain
                && matches!(kind, ResultKind::Owned { unless } if !unless.is_empty())
                && (Origins::HEAP | Origins::ARGUMENT).contains(managed.aliases.origins(base))
            {
                continue;
            }
            // An allocation that is certainly managed ends up with the only value of its group that survives.
            let is_only_survivor =
                owner.and_then(|owner| self.get_group(owner)).is_some_and(|group| group_sizes[&group] == 1);
            let is_owned = is_only_survivor && !managed.memory(base).contains(Memory::UNMANAGED);
            self.plan_returned_buffer(op, index, base, if is_owned { Flag::TRUE } else { flag });
        }
    }

    /// Plans the copy or the flag for operand `index` of the return `op`. The function owns it if `is_owned` is true.
    fn plan_returned_buffer(&mut self, op: Op, index: usize, base: Buffer, is_owned: Flag) {
        let ir = self.ir;
        let memory = self.managed.memory(base);
        let site = self.site_before(op);
        let returned = ir.operand(op, index);
        let ResultKind::Owned { unless } = self.conventions.of_result(self.managed.function, index) else {
            if memory.contains(Memory::TRANSIENT) {
                self.plan.return_copies.push(ReturnCopy { op, index, unless: is_owned });
                self.plan.returned_flags.push((op, Flag::TRUE));
            } else {
                self.plan.returned_flags.push((op, is_owned));
            }
            return;
        };
        let mut needs_no_copy = is_owned;
        if memory.contains(Memory::MANUAL) {
            needs_no_copy = self.plan_manual_result(op, returned, base);
        }
        for &argument in unless {
            let is_same = self.compare_addresses(returned, self.function_arguments()[argument], site);
            needs_no_copy = self.plan.flags.add_select(is_same, Flag::TRUE, needs_no_copy, site);
        }
        self.plan.return_copies.push(ReturnCopy { op, index, unless: needs_no_copy });
    }

    /// A manual allocation is returned as it is. Returns whether `returned` is not a borrowed argument.
    fn plan_manual_result(&mut self, op: Op, returned: Value, base: Buffer) -> Flag {
        let managed = self.managed;
        let aliases = &managed.aliases;
        let origins = aliases.origins(base);
        if origins.contains(Origins::OUTSIDE) || managed.memory(base).contains(Memory::TRANSIENT) {
            let message = format!(
                "returns either a buffer that the program frees itself or one that must be copied, and cannot tell \
                 which at run time; copy the latter in the program, into an allocation with '{MANUAL_DEALLOCATION}'"
            );
            self.error.get_or_insert(self.ir.error(op, message));
        }
        let site = self.site_before(op);
        let mut flag = Flag::TRUE;
        if !origins.contains(Origins::ARGUMENT) {
            return flag;
        }
        for &argument in self.function_arguments() {
            if let Some(buffer) = aliases.buffer(argument)
                && aliases.class(buffer) == aliases.class(base)
                && !managed.memory(buffer).contains(Memory::MANUAL)
            {
                let is_same = self.compare_addresses(returned, argument, site);
                flag = self.plan.flags.add_select(is_same, Flag::FALSE, flag, site);
            }
        }
        flag
    }

    /// Compares a result with an argument that it may be a view of.
    fn compare_addresses(&mut self, result: Value, argument: Value, site: InsertionSite) -> Flag {
        let aliases = &self.managed.aliases;
        let is_same = self.plan.flags.add_same_address(result, argument, site);
        let is_shifted = |value| aliases.buffer(value).is_some_and(|buffer| aliases.is_shifted(buffer));
        if is_shifted(result) && !is_shifted(argument) && result != argument {
            self.plan.shifted_comparisons.push((result, is_same));
        }
        is_same
    }

    fn function_arguments(&self) -> &'a [Value] {
        self.ir.function_entry(self.managed.function).map_or(&[], |entry| self.ir.arguments(entry))
    }
}
