//! Resolves which buffer a double-buffered loop returns, so that a result parameter can be that buffer.
//!
//! A loop that swaps two carried buffers in each iteration returns them swapped if its trip count is odd. With a
//! dynamic trip count, the two allocations are swapped before the loop instead, so that each result is a fixed one.

use tenure_arith::{AndIOp, CmpIOp, CmpIPredicate, MaxSIOp, SelectOp, ceil_div, index, materialize, sub};
use tenure_core::{InductionVariable, Registry};
use tenure_ir::{Builder, InsertPoint, Mixed, Module, Op, Traits, Type, Value, Values};

use crate::analysis::alias::{BufferAliases, Escapes};
use crate::analysis::trip_count::induction_variables;
use crate::buffer_opt::get_default_heap_request;
use crate::utils::speculation::{backward_slice, is_speculatable};

/// The maximum number of ops that move to make a trip count available.
const MAX_TRIP_COUNT_OPS: usize = 32;

/// Two loop-carried buffers that change roles in each iteration.
pub(super) struct BufferSwap {
    loop_op: Op,
    variable: InductionVariable,
    /// The indices of the two initial values among the operands of the loop.
    operand_indices: [usize; 2],
    results: [Value; 2],
}

/// The swaps in `ops` that determine a returned buffer.
pub(super) fn find_buffer_swaps(
    ir: &Module,
    registry: &Registry,
    aliases: &BufferAliases,
    ops: &[Op],
) -> Vec<BufferSwap> {
    let mut swaps = Vec::new();
    for &loop_op in
        ops.iter().filter(|&&op| ir.results(op).len() > 1 && !ir.has_any_trait(op, Traits::PARALLEL))
    {
        let Some([variable]) = induction_variables(ir, registry, loop_op)
            .and_then(|variables| <[_; 1]>::try_from(variables).ok())
        else {
            continue;
        };
        let Some(back_edge) = ir.flow(loop_op).into_iter().flatten().find(|edge| edge.is_internal()) else {
            continue;
        };
        let [terminator] = Vec::from_iter(back_edge.senders(ir, loop_op))[..] else { continue };
        let arguments = back_edge.inputs(ir, loop_op);
        let yielded = back_edge.sent(ir, terminator);
        let results = ir.results(loop_op);
        // The index of the argument that is yielded at `index`.
        let get_source_index = |index: usize| {
            let value = *yielded.get(index)?;
            let base = aliases.value(aliases.base_of(value)?);
            let ty = ir.ty(value);
            let is_whole = base == value
                || ir.ty(base) == ty
                    && ty.has_static_shape(ir.ctx())
                    && tenure_memref::has_identity_layout(ir.ctx(), ty);
            let source_index = ir.position(base).checked_sub(back_edge.first_input)?;
            (is_whole && arguments.get(source_index) == Some(&base)).then_some(source_index)
        };
        for first in 0..results.len() {
            if let Some(second) = get_source_index(first)
                && first < second
                && get_source_index(second) == Some(first)
                && aliases
                    .buffer(results[first])
                    .is_some_and(|buffer| aliases.escapes(buffer).contains(Escapes::RETURNED))
                && let [Some(first_operand), Some(second_operand)] =
                    [first, second].map(|index| ir.tied_operand(loop_op, index))
            {
                swaps.push(BufferSwap {
                    loop_op,
                    variable: variable.clone(),
                    operand_indices: [first_operand, second_operand],
                    results: [results[first], results[second]],
                });
            }
        }
    }
    swaps
}

impl BufferSwap {
    /// Replaces the uses of the two results by the buffers that they are, if that is possible.
    pub(super) fn resolve_results(&self, ir: &mut Module, registry: &Registry) {
        let mut buffers = self.operand_indices.map(|index| ir.operand(self.loop_op, index));
        match self.variable.constant_trip_count(ir) {
            Some(trip_count) if trip_count % 2 == 1 => buffers.reverse(),
            Some(_) => {}
            None => match self.swap_allocations(ir, registry, buffers) {
                Some(allocations) => buffers = allocations,
                None => return,
            },
        }
        for (result, buffer) in self.results.into_iter().zip(buffers) {
            ir.replace_all_uses(result, buffer);
        }
    }

    /// Swaps the allocations `buffers` for an odd trip count. Returns the buffers that the results then are.
    fn swap_allocations(
        &self,
        ir: &mut Module,
        registry: &Registry,
        buffers: [Value; 2],
    ) -> Option<[Value; 2]> {
        let block = ir.parent_block(self.loop_op);
        let is_allocation =
            |&op: &Op| ir.parent_block(op) == block && get_default_heap_request(ir, registry, op).is_some();
        let [Some(first), Some(second)] = buffers.map(|buffer| ir.defining_op(buffer).filter(is_allocation))
        else {
            return None;
        };
        let are_interchangeable = first != second
            && ir.operands(first) == ir.operands(second)
            && ir.properties(first) == ir.properties(second);
        let InductionVariable { lower, upper, step, value } = &self.variable;
        let bounds = [lower.to_mixed(ir)?, upper.to_mixed(ir)?];
        let step = step.to_constant(ir).filter(|&step| step > 0)?;
        if !are_interchangeable || ir.ty(*value) != Type::INDEX {
            return None;
        }
        let earlier = if ir.is_before(first, second) { first } else { second };
        let is_available = |value| {
            ir.defining_op(value).is_none_or(|op| ir.parent_block(op) != block || ir.is_before(op, earlier))
        };
        let roots = Values::from_iter(bounds.iter().filter_map(|bound| bound.as_value()));
        for op in backward_slice(ir, &roots, MAX_TRIP_COUNT_OPS, is_available, |op| {
            is_speculatable(ir, registry, op)
        })? {
            ir.move_op(op, InsertPoint::Before(earlier));
        }

        let b = &mut ir.before(earlier);
        let allocations = [first, second].map(|op| {
            let clone = b.clone_op(op, &mut Default::default());
            b.result(clone, 0)
        });
        let is_odd = build_is_trip_count_odd(b, bounds, step);
        let first_buffer = SelectOp::build(b, is_odd, allocations[1], allocations[0]);
        let second_buffer = SelectOp::build(b, is_odd, allocations[0], allocations[1]);
        ir.replace_op(first, &[first_buffer]);
        ir.replace_op(second, &[second_buffer]);
        Some(allocations)
    }
}

fn build_is_trip_count_odd(b: &mut Builder, [lower, upper]: [Mixed; 2], step: i64) -> Value {
    let zero = index(b, 0);
    let one = index(b, 1);
    let distance = sub(b, upper, lower);
    let trip_count = ceil_div(b, distance, Mixed::Static(step));
    let trip_count = materialize(b, trip_count);
    let trip_count = MaxSIOp::build(b, trip_count, zero);
    let parity = AndIOp::build(b, trip_count, one);
    CmpIOp::build(b, CmpIPredicate::Ne, parity, zero)
}
