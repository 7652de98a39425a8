//! Interference: whether any tensor of an alias class is still read on a given memory region.
//!
//! A member is live through its reads that may run later: those after the current point, except in a sibling
//! branch, and all those in a loop that the member is defined outside of. Liveness is per subset: a slice reads
//! only its own elements, and an insertion only those outside its slice that are read from its result.
//!
//! A subset of a later iteration is compared only if its indices are invariant in that loop. It is then the same
//! subset in every iteration, at any depth of nesting.

use tenure_core::Usage;
use tenure_ir::{Slice, Traits, Value};

use super::loop_stack::OpenLoop;
use super::{AliasClass, Coalescer};
use crate::analysis::in_place::decision::Cause;
use crate::analysis::in_place::linear_ir::{Inst, ProgramPoint, UseId, ValueId};
use crate::analysis::in_place::memory_region::MemoryRegion;

/// How many members and reads one query may visit.
const MAX_FUEL_PER_QUERY: usize = 1024;
/// How many a query may visit on average, once the initial reserve is consumed.
const AVERAGE_FUEL_PER_QUERY: usize = 48;
const INITIAL_RESERVE_FUEL: usize = 64 * MAX_FUEL_PER_QUERY;
/// Through how many consecutive insertions a read is traced.
const MAX_INSERTION_DEPTH: usize = 128;

/// How many values are visited to prove an index invariant in a loop.
const MAX_INVARIANCE_VALUES: usize = 16;

/// An amortized search budget, which keeps the analysis linear.
pub(super) struct Fuel {
    /// What the current query may still consume.
    remaining: usize,
    /// What earlier queries did not consume.
    reserve: usize,
}

impl Fuel {
    pub(super) fn new() -> Self {
        Fuel { remaining: 0, reserve: INITIAL_RESERVE_FUEL }
    }

    pub(super) fn start_query(&mut self) {
        let total = self.reserve + self.remaining + AVERAGE_FUEL_PER_QUERY;
        self.remaining = total.min(MAX_FUEL_PER_QUERY);
        self.reserve = total - self.remaining;
    }

    /// Consumes one unit. Returns `false` if there is none.
    pub(super) fn try_consume(&mut self) -> bool {
        let has_fuel = self.remaining > 0;
        self.remaining = self.remaining.saturating_sub(1);
        has_fuel
    }
}

/// Why a region must not be written.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub cause: Cause,
    /// The value that is live on the region, if that is the cause.
    pub live_value: Option<ValueId>,
}

impl From<Cause> for Conflict {
    fn from(cause: Cause) -> Self {
        Conflict { cause, live_value: None }
    }
}

/// A question of whether some elements of `written` are read.
#[derive(Clone, Copy)]
pub(super) struct ReadQuery {
    /// The region of the tensor whose uses are examined.
    pub tensor_region: MemoryRegion,
    pub written: MemoryRegion,
    /// The loop in a later iteration of which the read may run. Indices that it defines then have other values.
    pub repeating_loop: Option<OpenLoop>,
}

impl Coalescer<'_, '_, '_> {
    /// Finds a read of `written` that may run after the current op. Removes the dead members that it visits.
    pub(super) fn find_later_read(&mut self, class: AliasClass, written: MemoryRegion) -> Option<Conflict> {
        let mut members = std::mem::take(&mut self.classes.get_mut(class).members);
        let mut conflict = None;
        for index in (0..members.len()).rev() {
            let member = members[index];
            if self.is_dead(member) {
                members.swap_remove(index);
            } else if !self.fuel.try_consume() {
                conflict = Some(Cause::BudgetExceeded.into());
                break;
            } else if self.regions.may_overlap(self.assignment(member).region, written)
                && let Some(cause) = self.find_later_read_of(member, written)
            {
                conflict = Some(Conflict { cause, live_value: Some(member) });
                break;
            }
        }
        self.classes.get_mut(class).members = members;
        conflict
    }

    /// The outermost open loop that `value` is defined outside of, and the first point that may still run.
    fn find_horizon(&self, value: ValueId) -> (Option<OpenLoop>, ProgramPoint) {
        let repeating_loop = self.loop_stack.outermost_loop_after(self.function.values[value].defined_at);
        (repeating_loop, repeating_loop.map_or(self.loop_stack.point + 1, |open_loop| open_loop.start))
    }

    fn is_dead(&self, value: ValueId) -> bool {
        let (_, horizon) = self.find_horizon(value);
        let last_read = self.function.reads(value).next_back();
        last_read.is_none_or(|read| self.function.uses[read].point < horizon)
            && !self.escaped_values.contains_key(&value)
    }

    fn find_later_read_of(&mut self, value: ValueId, written: MemoryRegion) -> Option<Cause> {
        if let Some(&operand) = self.escaped_values.get(&value) {
            return Some(Cause::NeededBy(operand));
        }
        let function = self.function;
        let (repeating_loop, horizon) = self.find_horizon(value);
        let query = ReadQuery { tensor_region: self.assignment(value).region, written, repeating_loop };
        for read in function.reads(value).rev() {
            let tensor_use = &function.uses[read];
            if tensor_use.point < horizon {
                break;
            }
            if !self.fuel.try_consume() {
                return Some(Cause::BudgetExceeded);
            }
            if self.loop_stack.may_reach(tensor_use.point, repeating_loop)
                && self.may_read(read, query, MAX_INSERTION_DEPTH)
            {
                return Some(Cause::NeededBy(tensor_use.operand));
            }
        }
        None
    }

    /// Whether `read` may read an element of `query.written`, itself or through up to `depth` insertions.
    pub(super) fn may_read(&mut self, read: UseId, query: ReadQuery, depth: usize) -> bool {
        let Some(slice) = self.subset(read) else { return true };
        if query.repeating_loop.is_some_and(|open_loop| !self.is_invariant_slice(&slice, open_loop.start)) {
            return true;
        }
        let function = self.function;
        let tensor_use = &function.uses[read];
        let subset = self.regions.add_slice(self.ir, query.tensor_region, &slice, None);
        if !tensor_use.usage.contains(Usage::WRITES) {
            return self.regions.may_overlap(subset, query.written);
        }
        if tensor_use.usage.intersects(Usage::READS | Usage::ESCAPES) || self.runs_concurrently(read) {
            return true;
        }
        if self.regions.contains(subset, query.written) {
            return false;
        }
        let Some(result) = tensor_use.aliasing_value.expand() else { return true };
        depth == 0
            || function
                .reads(result)
                .any(|next| !self.fuel.try_consume() || self.may_read(next, query, depth - 1))
    }

    fn is_invariant_slice(&self, slice: &Slice, loop_start: ProgramPoint) -> bool {
        let indices = slice.offsets.iter().chain(&slice.sizes).chain(&slice.strides);
        indices.filter_map(|index| index.as_value()).all(|index| {
            let mut remaining_values = MAX_INVARIANCE_VALUES;
            self.is_invariant(index, loop_start, &mut remaining_values)
        })
    }

    /// Whether `value` is defined outside the loop at `loop_start`, or is a pure function of such values.
    fn is_invariant(&self, value: Value, loop_start: ProgramPoint, remaining_values: &mut usize) -> bool {
        let ir = self.ir;
        let block_start = ir.defining_block(value).and_then(|block| self.function.block_starts.get(&block));
        if block_start.is_some_and(|&start| start <= loop_start) || ir.constant_int(value).is_some() {
            return true;
        }
        let Some(op) = ir.defining_op(value) else { return false };
        if *remaining_values == 0
            || !ir.has_any_trait(op, Traits::PURE)
            || !ir.regions(op).is_empty()
            || ir.operands(op).is_empty()
        {
            return false;
        }
        *remaining_values -= 1;
        ir.operands(op).iter().all(|&operand| self.is_invariant(operand, loop_start, remaining_values))
    }

    /// Whether `use_id` is in the parallel region of the current op. An insertion there may get a copy of its
    /// whole destination, and reading even the slice that it replaces would race with other iterations.
    fn runs_concurrently(&self, use_id: UseId) -> bool {
        let Inst::BeginOp(id) = self.function.insts[self.loop_stack.point as usize] else { return false };
        let current = &self.function.ops[id];
        let user = self.ir.user(self.function.uses[use_id].operand);
        !current.shared_outs.is_empty() && self.ir.ancestors(user).any(|ancestor| ancestor == current.op)
    }
}
