//! Folds of casts and sizes.

use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::{Builder, DYNAMIC, Mixed, Op};
use tenure_tensor::{CastOp, DimOp, EmptyOp, RankOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry
        .add::<CastOp, dyn FoldInterface>(Box::new(fold_cast))
        .add::<DimOp, dyn FoldInterface>(Box::new(fold_dim))
        .add::<RankOp, dyn FoldInterface>(Box::new(fold_rank));
}

fn fold_cast(b: &mut Builder, op: Op) -> Option<Folded> {
    let source = CastOp(op).source(b);
    let result_type = b.ty(b.result(op, 0));
    if b.ty(source) == result_type {
        return Some(source.into());
    }
    let original = b.defined_by::<CastOp>(source)?.source(b);
    (b.ty(original) == result_type).then(|| original.into())
}

fn fold_rank(b: &mut Builder, op: Op) -> Option<Folded> {
    let rank = b.ty(b.operand(op, 0)).rank(b.ctx())?;
    Some(tenure_arith::index(b, rank as i64).into())
}

fn fold_dim(b: &mut Builder, op: Op) -> Option<Folded> {
    let source = b.operand(op, 0);
    let dim = usize::try_from(b.constant_int(b.operand(op, 1))?).ok()?;
    let shape = b.shape(source);
    if *shape.get(dim)? != DYNAMIC {
        return Some(tenure_arith::index(b, shape[dim]).into());
    }
    if let Some(empty) = b.defined_by::<EmptyOp>(source) {
        return Mixed::join(shape, empty.dynamic_sizes(b))[dim].as_value().map(Folded::from);
    }
    let original = b.defined_by::<CastOp>(source)?.source(b);
    b.set_operand(op, 0, original);
    Some(Folded::InPlace)
}
