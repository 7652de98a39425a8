//! Makes values available earlier in a block, by moving up the cheap ops that define them.

use tenure_core::{Facts, Usage};
use tenure_ir::{InsertPoint, Module, Op, Value};

use super::compare_positions;
use super::propagator::DestinationPropagator;
use crate::utils::effects::Effects;
use crate::utils::speculation::{backward_slice, may_trap};

/// The maximum number of ops that move for one destination, and of ops nested in one of them.
const MAX_HOISTED_OPS: usize = 32;

impl DestinationPropagator<'_> {
    /// The ops that must move so that `values` are available before `anchor`, in order, if all of them can.
    pub(super) fn plan_hoisting(&mut self, ir: &Module, values: &[Value], anchor: Op) -> Option<Vec<Op>> {
        let is_available = |value| is_available_before(ir, value, anchor);
        let can_include = |op| op != anchor && self.can_hoist(ir, op, anchor);
        let mut ops = backward_slice(ir, values, MAX_HOISTED_OPS, is_available, can_include)?;
        ops.sort_by(|&first, &second| compare_positions(ir, first, second));
        Some(ops)
    }

    /// Moves `ops` before `anchor`.
    pub(super) fn hoist_ops(&mut self, ir: &mut Module, ops: &[Op], anchor: Op) {
        for &op in ops {
            ir.move_op(op, InsertPoint::Before(anchor));
            if let Some(pressure) = &mut self.pressure {
                pressure.record_move(op);
            }
        }
    }

    /// Whether the regions of `op` can run just before `anchor`, an earlier op of its block.
    pub(super) fn can_hoist_regions(&mut self, ir: &Module, op: Op, anchor: Op) -> bool {
        let mut effects = Effects::empty();
        for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            for nested in ir.ops(block) {
                effects |= self.effects.get_effects(ir, nested);
            }
        }
        self.effects.can_move_up(ir, effects, anchor, op)
    }

    /// Whether `op` is small, reads no tensor operand, and can run just before `anchor`.
    fn can_hoist(&mut self, ir: &Module, op: Op, anchor: Op) -> bool {
        if ir.walk(op).nth(MAX_HOISTED_OPS).is_some() || !ir.effect_kinds(op).is_empty() {
            return false;
        }
        for (index, &operand) in ir.operands(op).iter().enumerate() {
            let is_read = |facts: &Facts| facts.operands[index].usage.contains(Usage::READS);
            if ir.is_tensor(operand) && self.models.get_facts(ir, op).is_none_or(is_read) {
                return false;
            }
        }
        let mut effects = self.effects.get_effects(ir, op);
        let is_static = |&value: &Value| !ir.is_tensor(value) || ir.ty(value).has_static_shape(ir.ctx());
        let is_total = !may_trap(ir, self.registry, op)
            && ir.results(op).iter().all(is_static)
            && (ir.regions(op).is_empty() || self.can_hoist_regions(ir, op, anchor));
        effects.set(Effects::MAY_TRAP, !is_total);
        self.effects.can_move_up(ir, effects, anchor, op)
    }
}

/// Whether `value`, which dominates an op after `anchor` in the same block, dominates `anchor`.
pub(super) fn is_available_before(ir: &Module, value: Value, anchor: Op) -> bool {
    ir.defining_op(value)
        .is_none_or(|op| ir.parent_block(op) != ir.parent_block(anchor) || ir.is_before(op, anchor))
}
