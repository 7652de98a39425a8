//! Folds of branches and assertions with a constant condition.

use tenure_cf::{AssertOp, BranchOp, CondBranchOp};
use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::{Builder, Op, Values};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<AssertOp, dyn FoldInterface>(Box::new(fold_assert))
        .add::<CondBranchOp, dyn FoldInterface>(Box::new(fold_cond_branch));
}

fn fold_assert(b: &mut Builder, op: Op) -> Option<Folded> {
    let condition = b.constant_int(AssertOp(op).condition(b))?;
    (condition != 0).then(|| Folded::Into(Values::new()))
}

fn fold_cond_branch(b: &mut Builder, op: Op) -> Option<Folded> {
    let branch = CondBranchOp(op);
    let (successor, operands) = match b.constant_int(branch.condition(b))? {
        0 => (branch.false_dest(b), Values::from(branch.false_operands(b))),
        _ => (branch.true_dest(b), Values::from(branch.true_operands(b))),
    };
    BranchOp::build(b, successor, &operands);
    Some(Folded::Into(Values::new()))
}
