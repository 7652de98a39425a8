//! Folds of conditionals with a constant condition.

use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::{Builder, Op, Values};
use tenure_scf::IfOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<IfOp, dyn FoldInterface>(Box::new(fold_if));
}

fn fold_if(b: &mut Builder, op: Op) -> Option<Folded> {
    let taken_block = match b.constant_int(IfOp(op).condition(b))? {
        0 => IfOp(op).else_block(b),
        _ => Some(IfOp(op).then_block(b)),
    };
    let Some(block) = taken_block else { return Some(Folded::Into(Values::new())) };
    let terminator = b.last_op(block)?;
    let results = Values::from(b.operands(terminator));
    b.erase_op(terminator);
    b.inline_block(block, &[], op);
    Some(Folded::Into(results))
}
