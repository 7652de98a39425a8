//! Tiles of a loop's initial tensor that can be read from the carried tensor instead.
//!
//! If the iterations of a loop write disjoint tiles of a carried tensor, each iteration finds its own tile still
//! equal to that of the initial tensor. Reading it from the carried tensor ends the live range of the initial one,
//! which can then be updated in place.

use rustc_hash::FxHashMap;
use tenure_core::{IndexExpr, InductionVariable, Usage};
use tenure_ir::{Mixed, Module, Op, Slice, Value};

use super::InPlaceDecisions;
use super::context::BufferizationContext;
use super::decision::Cause;
use super::linear_ir::{JoinId, LinearFunction, OpRole, UseId, ValueId, ValueOrigin};
use super::memory_region::{MemoryRegions, Terms};
use crate::analysis::trip_count::induction_variables;

/// How many loops around a read, and how many writes in a loop, are examined.
const MAX_LOOP_DEPTH: usize = 16;
const MAX_WRITES: usize = 64;

/// The indices of one dimension that an iteration may access: `scale * iv + invariant + start..end`.
struct TileRange {
    scale: i64,
    invariant: Terms,
    start: i64,
    end: i64,
}

struct TileAnalysis<'a, 'c> {
    ir: &'a Module<'c>,
    context: BufferizationContext<'a>,
    function: &'a LinearFunction,
    /// For a loop and one of its initial tensors, the block argument that carries it.
    carried_values: FxHashMap<(Op, ValueId), ValueId>,
    joins: FxHashMap<ValueId, JoinId>,
}

/// Finds the reads to redirect, each with the carried value that it can use. Only reads of initial tensors that
/// `decisions` copies for the sake of a reader are considered.
pub(super) fn find_carried_reads(
    ir: &Module,
    context: BufferizationContext,
    function: &LinearFunction,
    decisions: &InPlaceDecisions,
    regions: &mut MemoryRegions,
) -> Vec<(UseId, ValueId)> {
    let mut copied_values = Vec::new();
    for (use_id, decision) in decisions.uses.iter() {
        let operand = function.uses[use_id].operand;
        if matches!(decision.cause(), Some(Cause::NeededBy(_)))
            && ir.regions_may_contain(ir.user(operand), tenure_ir::SubtreeSummary::TENSORS)
        {
            copied_values.push(function.uses[use_id].value);
        }
    }
    if copied_values.is_empty() {
        return Vec::new();
    }
    copied_values.sort_unstable();
    copied_values.dedup();
    let analysis = TileAnalysis::new(ir, context, function);
    let mut redirections = Vec::new();
    for initial_value in copied_values {
        for read in function.reads(initial_value) {
            let value = analysis.find_innermost_equal_value(read, regions);
            if value != initial_value {
                redirections.push((read, value));
            }
        }
    }
    redirections
}

impl<'a, 'c> TileAnalysis<'a, 'c> {
    fn new(ir: &'a Module<'c>, context: BufferizationContext<'a>, function: &'a LinearFunction) -> Self {
        let mut joins = FxHashMap::default();
        for (id, join) in function.joins.iter() {
            joins.extend(join.values.iter().map(|phi| (phi, id)));
        }
        let mut carried_values = FxHashMap::default();
        for op in function.ops.values().filter(|op| op.role == OpRole::Rewritten) {
            for tensor_use in op.uses.iter().map(|use_id| &function.uses[use_id]) {
                if let Some(phi) = tensor_use.aliasing_value.expand()
                    && joins.get(&phi).is_some_and(|&join| function.joins[join].is_header)
                {
                    carried_values.entry((op.op, tensor_use.value)).or_insert(phi);
                }
            }
            for shared_out in op.shared_outs.iter() {
                if let ValueOrigin::SharedOut(use_id) = function.values[shared_out].origin {
                    carried_values.entry((op.op, function.uses[use_id].value)).or_insert(shared_out);
                }
            }
        }
        TileAnalysis { ir, context, function, carried_values, joins }
    }

    /// The most deeply carried version of the value of `read` that has the same elements where `read` reads.
    fn find_innermost_equal_value(&self, read: UseId, regions: &mut MemoryRegions) -> ValueId {
        let tensor_use = &self.function.uses[read];
        let mut value = tensor_use.value;
        if tensor_use.usage.intersects(Usage::WRITES | Usage::ESCAPES) || tensor_use.is_deferred {
            return value;
        }
        let Some(slice) = tensor_use.subset(self.ir, self.context) else { return value };
        let ancestors: Vec<Op> =
            self.ir.ancestors(self.ir.user(tensor_use.operand)).take(MAX_LOOP_DEPTH).collect();
        for &loop_op in ancestors.iter().rev() {
            let Some(&carried) = self.carried_values.get(&(loop_op, value)) else { continue };
            let is_equal = match self.function.values[carried].origin {
                ValueOrigin::SharedOut(_) => self.is_within_own_insertion(carried, &slice, regions),
                _ => self.is_unwritten_by_other_iterations(loop_op, carried, &slice, regions).is_some(),
            };
            if is_equal {
                value = carried;
            }
        }
        value
    }

    /// Whether each iteration inserts exactly one slice into `shared_out`, which contains `slice`.
    fn is_within_own_insertion(
        &self,
        shared_out: ValueId,
        slice: &Slice,
        regions: &mut MemoryRegions,
    ) -> bool {
        let function = self.function;
        let mut insertions =
            function.reads(shared_out).filter(|&use_id| function.uses[use_id].is_parallel_insertion);
        let (Some(insertion), None) = (insertions.next(), insertions.next()) else { return false };
        let Some(inserted) = function.uses[insertion].subset(self.ir, self.context) else { return false };
        let whole = regions.add_exclusive(function.values[shared_out].ty);
        let inserted = regions.add_slice(self.ir, whole, &inserted, None);
        let read = regions.add_slice(self.ir, whole, slice, None);
        regions.contains(inserted, read)
    }

    /// Succeeds if, in some dimension, `slice` and all writes to `carried` stay within a window that moves by at
    /// least its width in each iteration.
    fn is_unwritten_by_other_iterations(
        &self,
        loop_op: Op,
        carried: ValueId,
        slice: &Slice,
        regions: &mut MemoryRegions,
    ) -> Option<()> {
        let [variable] = &induction_variables(self.ir, self.context.registry, loop_op)?[..] else {
            return None;
        };
        let step = variable.step.to_constant(self.ir)?;
        let mut writes = Vec::new();
        let mut remaining_steps = MAX_WRITES;
        self.collect_written_slices(carried, &mut writes, &mut remaining_steps)?;
        (0..slice.offsets.len()).find_map(|dim| {
            let mut window = self.compute_range(loop_op, variable, slice, dim, regions)?;
            for write in &writes {
                let range = self.compute_range(loop_op, variable, write, dim, regions)?;
                if range.scale != window.scale || range.invariant != window.invariant {
                    return None;
                }
                window.start = window.start.min(range.start);
                window.end = window.end.max(range.end);
            }
            let distance = window.scale.checked_mul(step)?.checked_abs()?;
            (window.end.checked_sub(window.start)? <= distance).then_some(())
        })
    }

    /// Collects the slices in which the value that the loop yields for the header phi `carried` may differ from it.
    fn collect_written_slices(
        &self,
        carried: ValueId,
        writes: &mut Vec<Slice>,
        remaining_steps: &mut usize,
    ) -> Option<()> {
        let function = self.function;
        let mut incoming = function.incoming_uses(*self.joins.get(&carried)?, carried);
        let (Some(_), Some(back_edge), None) = (incoming.next(), incoming.next(), incoming.next()) else {
            return None;
        };
        let mut value = function.uses[back_edge].value;
        while value != carried {
            *remaining_steps = remaining_steps.checked_sub(1)?;
            let source = match function.values[value].origin {
                ValueOrigin::Same(write) => {
                    writes.push(function.uses[write].subset(self.ir, self.context)?);
                    write
                }
                ValueOrigin::Phi => {
                    let inner_loop = self.ir.defining_op(function.values[value].ir_value.expand()?)?;
                    induction_variables(self.ir, self.context.registry, inner_loop)?;
                    let initial_use = function.incoming_uses(*self.joins.get(&value)?, value).next()?;
                    let inner_carried = function.uses[initial_use].aliasing_value.expand()?;
                    if self.ir.user(function.uses[initial_use].operand) != inner_loop
                        || inner_carried == value
                    {
                        return None;
                    }
                    self.collect_written_slices(inner_carried, writes, remaining_steps)?;
                    initial_use
                }
                _ => return None,
            };
            value = function.uses[source].value;
        }
        Some(())
    }

    fn compute_range(
        &self,
        loop_op: Op,
        variable: &InductionVariable,
        slice: &Slice,
        dim: usize,
        regions: &mut MemoryRegions,
    ) -> Option<TileRange> {
        let ir = self.ir;
        if slice.strides.get(dim)?.folded(ir) != Mixed::Static(1) {
            return None;
        }
        let size = regions.indices.find_upper_bound(ir, &IndexExpr::from(slice.sizes[dim]))?;
        let offset = regions.indices.linearize(ir, slice.offsets[dim]);
        let mut range = TileRange {
            scale: 0,
            invariant: Terms::new(),
            start: offset.constant,
            end: offset.constant.checked_add(size)?,
        };
        for (value, coefficient) in offset.terms {
            if value == variable.value {
                range.scale = coefficient;
                continue;
            }
            let owner = ir.block_owner(ir.defining_block(value)?)?;
            if owner != loop_op && ir.ancestors(owner).all(|ancestor| ancestor != loop_op) {
                range.invariant.push((value, coefficient));
                continue;
            }
            let (first, last) = self.find_value_range(owner, value, regions)?;
            let first = first.checked_mul(coefficient)?;
            let last = last.checked_mul(coefficient)?;
            range.start = range.start.checked_add(first.min(last))?;
            range.end = range.end.checked_add(first.max(last))?;
        }
        Some(range)
    }

    /// The first value of `value`, an induction variable of `inner_loop`, and a bound on its last value.
    fn find_value_range(&self, inner_loop: Op, value: Value, regions: &MemoryRegions) -> Option<(i64, i64)> {
        let variables = induction_variables(self.ir, self.context.registry, inner_loop)?;
        let variable = variables.iter().find(|variable| variable.value == value)?;
        let first = variable.lower.to_constant(self.ir)?;
        let step = variable.step.to_constant(self.ir)?;
        let span = regions.indices.find_upper_bound(self.ir, &variable.upper)?.checked_sub(first)?.max(1) - 1;
        Some((first, first.checked_add(span.checked_div(step)?.checked_mul(step)?)?))
    }
}
