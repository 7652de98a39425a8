//! Recognizes ops that free a buffer, by their effects.

use tenure_ir::def::EffectKind;
use tenure_ir::{Module, Op, SubtreeSummary};

/// Whether the only effect of `op` is to free its single operand, and it has no results.
#[inline]
pub(crate) fn is_plain_free(ir: &Module, op: Op) -> bool {
    ir.may_contain(op, SubtreeSummary::FREES)
        && ir.results(op).is_empty()
        && ir.operands(op).len() == 1
        && ir.effect_kinds(op) == EffectKind::FREE
}

/// Whether `op` is a [plain free](is_plain_free) of an op result that is defined in the same block.
pub(crate) fn may_free_temporary(ir: &Module, op: Op) -> bool {
    let is_in_same_block = |defining_op| ir.parent_block(defining_op) == ir.parent_block(op);
    is_plain_free(ir, op) && ir.defining_op(ir.operand(op, 0)).is_some_and(is_in_same_block)
}

/// Whether some op in `function` [may free a temporary](may_free_temporary).
pub(crate) fn may_have_temporaries(ir: &Module, function: Op) -> bool {
    ir.walk_containing(function, SubtreeSummary::FREES).any(|op| may_free_temporary(ir, op))
}
