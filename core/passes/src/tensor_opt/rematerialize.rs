//! Rematerialization of empty and filled tensors.
//!
//! Filling a buffer costs no more than copying one, and keeps no original alive. So each op that writes to an empty
//! tensor, a fill, a splat or a reshape of one gets its own, defined just before it. Ops that only read a fill
//! still share it, so no more bytes are written than the copies would have written.
//!
//! Invariant: an op is only cloned or moved to a point that it dominates, and only if it has no effect that
//! constrains its order.

use tenure_arith::ConstantOp;
use tenure_core::{BufferizableOpInterface, Facts, Lookup, Origin, Session, TensorBuilder, Usage};
use tenure_ir::{Attr, Block, InsertPoint, Mapping, Module, Op, SecondaryMap, SubtreeSummary, Traits, Value};

use crate::utils::dead_ops::erase_dead_ops_if;
use crate::utils::effects::{EffectAnalysis, Effects, is_parallel_update};

super::plain_pass!(
    RECOMPUTE_FILLS = "recompute-fills",
    recompute_fills,
    "Gives each op that writes to an empty or filled tensor its own."
);

/// The maximum number of ops that are cloned for one use.
const MAX_CLONE_COUNT: u8 = 4;

/// The tensors that one run rematerializes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TensorKind {
    Filled,
    Empty,
}

/// How to rematerialize a tensor.
#[derive(Clone, Copy, Default)]
struct Rematerialization {
    /// The number of ops to clone; zero for a value that is not rematerializable.
    clone_count: u8,
    /// The index of the operand that a fill overwrites.
    destination_index: Option<u32>,
    /// Whether an op has taken a slice of the tensor.
    is_sliced: bool,
}

/// Gives each op that writes to an empty or filled tensor its own.
pub fn recompute_fills(ir: &mut Module, session: &mut Session) {
    let mut effects = EffectAnalysis::new(ir, session.registry);
    rematerialize(ir, session, &mut effects, TensorKind::Filled);
    rematerialize(ir, session, &mut effects, TensorKind::Empty);
}

pub(super) fn rematerialize(
    ir: &mut Module,
    session: &Session,
    effects: &mut EffectAnalysis,
    kind: TensorKind,
) {
    let mut pass = Rematerializer {
        kind,
        models: session.registry.table(),
        tensors: session.registry.table().general().next(),
        effects,
        rematerializations: tenure_ir::side_table(ir.value_capacity()),
        defining_ops: Vec::new(),
    };
    let root = ir.root();
    let mut facts = Facts::default();
    let mut next = Some(root);
    while let Some(op) = next {
        pass.visit_op(ir, op, &mut facts);
        next = ir.next_containing(root, op, SubtreeSummary::TENSORS);
    }
    let is_rematerializable =
        |ir: &Module, op| matches!(*ir.results(op), [result] if pass.is_rematerializable(result));
    erase_dead_ops_if(ir, pass.defining_ops.iter().copied(), is_rematerializable);
}

struct Rematerializer<'a, 'r> {
    kind: TensorKind,
    models: Lookup<'a, dyn BufferizableOpInterface>,
    tensors: Option<&'a dyn TensorBuilder>,
    effects: &'a mut EffectAnalysis<'r>,
    rematerializations: SecondaryMap<Value, Rematerialization>,
    /// The original ops that define rematerializable tensors.
    defining_ops: Vec<Op>,
}

impl Rematerializer<'_, '_> {
    fn is_rematerializable(&self, value: Value) -> bool {
        self.rematerializations[value].clone_count > 0
    }

    fn visit_op(&mut self, ir: &mut Module, op: Op, facts: &mut Facts) {
        let has_rematerializable_operand =
            ir.operands(op).iter().any(|&operand| self.is_rematerializable(operand));
        if has_rematerializable_operand && ir.has_any_trait(op, Traits::RETURN_LIKE) {
            // Each result of a function needs its own buffer.
            for index in 0..ir.operands(op).len() {
                self.rematerialize_operand(ir, op, index, op);
            }
            return;
        }
        let is_candidate = matches!(*ir.results(op), [result] if ir.is_tensor(result))
            && match self.kind {
                TensorKind::Filled => has_trivial_regions(ir, op),
                TensorKind::Empty => ir.has_any_trait(op, Traits::PURE) && ir.bodies(op).is_empty(),
            };
        if !has_rematerializable_operand && !is_candidate {
            return;
        }
        let Some(model) = self.models.get(ir, op) else { return };
        facts.collect(model, ir, op);
        for index in 0..ir.operands(op).len() {
            if self.is_rematerializable(ir.operand(op, index)) {
                self.visit_operand(ir, op, index, facts);
            }
        }
        if is_candidate && let Some(rematerialization) = self.analyze_op(ir, op, facts) {
            self.rematerializations[ir.result(op, 0)] = rematerialization;
            self.defining_ops.push(op);
        }
    }

    /// How to rematerialize the result of `op`, if that is cheap and has no effect.
    fn analyze_op(&self, ir: &Module, op: Op, facts: &Facts) -> Option<Rematerialization> {
        let mut clone_count = 1u8;
        for (&operand, access) in ir.operands(op).iter().zip(&facts.operands) {
            if ir.is_tensor(operand) && access.usage.intersects(Usage::READS | Usage::SUBSET) {
                return None;
            }
            clone_count = clone_count.saturating_add(self.rematerializations[operand].clone_count);
        }
        let result = ir.result(op, 0);
        let is_written = |index: usize| facts.operands[index].usage.contains(Usage::WRITES);
        let destination_index = match facts.results[0] {
            Origin::Undefined if self.kind == TensorKind::Empty => None,
            Origin::Operand(index) | Origin::Reshape(index)
                if !is_written(index) && self.is_rematerializable(ir.operand(op, index)) =>
            {
                None
            }
            _ if self.kind == TensorKind::Empty => return None,
            Origin::ReadOnly if get_splat_element(ir, result).is_some() => None,
            // Cloning an op with a list of elements would make the program grow quadratically.
            Origin::Fresh if ir.operands(op).len() <= 1 + ir.shape(result).len() => None,
            Origin::Operand(index) if is_written(index) => Some(index as u32),
            _ => return None,
        };
        let effects = self.effects.get_tensor_effects(ir, op, Some(facts));
        let is_movable = effects.can_reorder(Effects::WRITE_MEMORY) && ir.effect_kinds(op).is_empty();
        let rematerialization = Rematerialization { clone_count, destination_index, is_sliced: false };
        (is_movable && clone_count <= MAX_CLONE_COUNT).then_some(rematerialization)
    }

    /// Decides whether the rematerializable operand of `op` with this `index` is shared, cloned or bypassed.
    fn visit_operand(&mut self, ir: &mut Module, op: Op, index: usize, facts: &Facts) {
        let usage = facts.operands[index].usage;
        let is_written = usage.contains(Usage::WRITES);
        let is_viewed = || facts.results.iter().any(|origin| origin.operands().contains(&index));
        let mut value = ir.operand(op, index);
        if usage.intersects(Usage::ESCAPES | Usage::MUST_BE_IN_PLACE) {
            return;
        }
        if usage.contains(Usage::SUBSET) && (self.rematerializations[value].is_sliced || !is_written) {
            // What is computed in a slice must be inserted into the tensor that the slice was taken from.
            self.rematerializations[value].is_sliced |= is_viewed();
            return;
        }
        let ignores_elements =
            !usage.intersects(Usage::READS | Usage::SUBSET) && (is_written || !is_viewed());
        if ignores_elements
            && let Some(destination_index) = self.rematerializations[value].destination_index
            && let Some(fill) = ir.defining_op(value)
        {
            value = ir.operand(fill, destination_index as usize);
            ir.set_operand(op, index, value);
        }
        let needs_own_buffer = is_written || ir.def(op).has_flow() || self.kind == TensorKind::Empty;
        if needs_own_buffer && !(ignores_elements && ir.constant(value).is_some()) {
            let anchor = self.find_anchor(ir, op);
            self.rematerialize_operand(ir, op, index, anchor);
        }
    }

    /// The op before which the operands of `op` are rematerialized: `op`, unless its region accepts no new ops.
    fn find_anchor(&self, ir: &Module, op: Op) -> Op {
        let Some(parent) = ir.parent_op(op) else { return op };
        let is_sealed = self.models.get(ir, parent).is_some_and(|model| model.forbids_insertion());
        if is_sealed || is_parallel_update(ir, op) { parent } else { op }
    }

    /// Defines the operand of `user` with this `index` just before `anchor`, for `user` alone, if that is possible.
    fn rematerialize_operand(&mut self, ir: &mut Module, user: Op, index: usize, anchor: Op) {
        let value = ir.operand(user, index);
        let rematerialization = self.rematerializations[value];
        let Some(mut defining_op) = ir.defining_op(value) else { return };
        if rematerialization.clone_count == 0 {
            return;
        }
        if let Some(element) = get_splat_element(ir, value)
            && let Some(tensors) = self.tensors
        {
            let ty = ir.ty(value);
            let b = &mut ir.before(anchor);
            let element = ConstantOp::build(b, element);
            let splat = tensors.splat(b, element, ty);
            ir.set_operand(user, index, splat);
        } else if ir.only_use(value).is_some() {
            ir.move_op(defining_op, InsertPoint::Before(anchor));
        } else {
            defining_op = ir.before(anchor).clone_op(defining_op, &mut Mapping::default());
            let clone = ir.result(defining_op, 0);
            self.rematerializations[clone] = Rematerialization { is_sliced: false, ..rematerialization };
            ir.set_operand(user, index, clone);
            self.effects.record_alias(ir, clone, value);
        }
        for index in 0..ir.operands(defining_op).len() {
            // A constant that a fill overwrites needs no splat.
            if rematerialization.destination_index.is_none()
                || ir.constant(ir.operand(defining_op, index)).is_none()
            {
                self.rematerialize_operand(ir, defining_op, index, defining_op);
            }
        }
    }
}

/// The value of all elements of a constant `tensor`, if it is a number.
fn get_splat_element(ir: &Module, tensor: Value) -> Option<Attr> {
    let ctx = ir.ctx();
    let constant = ir.constant(tensor)?;
    let ty = ir.ty(tensor).as_tensor(ctx)?;
    let is_number = ty.element.is_float(ctx) || ty.element.is_signless_integer(ctx);
    if is_number && ty.encoding.is_none() { constant.splat_value(ctx) } else { None }
}

/// Whether `op` is no call and no control flow, and each of its blocks holds only a terminator.
fn has_trivial_regions(ir: &Module, op: Op) -> bool {
    let has_one_op = |&block: &Block| ir.first_op(block).is_some_and(|first| ir.next_op(first).is_none());
    ir.bodies(op).iter().all(|&region| ir.blocks(region).iter().all(has_one_op))
        && !ir.def(op).has_flow()
        && !ir.has_any_trait(op, Traits::CALL)
}
