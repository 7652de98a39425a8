//! The dialect's types. A shape or a size may hold an error; an extent tensor or an index may not.

use tenure_ir::def::rules::{SHAPED, TypeRule, built};
use tenure_ir::{Context, Module, Op, Result, Type, ensure};

pub(crate) const SHAPE: TypeRule = built("!shape.shape", |ctx| ctx.dialect_type("shape.shape"));
pub(crate) const SIZE: TypeRule = built("!shape.size", |ctx| ctx.dialect_type("shape.size"));
pub(crate) const WITNESS: TypeRule = built("!shape.witness", |ctx| ctx.dialect_type("shape.witness"));
pub(crate) const VALUE_SHAPE: TypeRule =
    built("!shape.value_shape", |ctx| ctx.dialect_type("shape.value_shape"));

pub(crate) const EXTENT_TENSOR: TypeRule = TypeRule::new("a tensor of index of rank 1", |ctx, ty| {
    ty.as_tensor(ctx).is_some_and(|tensor| tensor.shape.len() == 1 && tensor.element == Type::INDEX)
});
pub(crate) const EXTENTS: TypeRule = TypeRule::new("a shape or an extent tensor", |ctx, ty| {
    EXTENT_TENSOR.accepts(ctx, ty) || SHAPE.accepts(ctx, ty)
});
pub(crate) const EXTENT: TypeRule =
    TypeRule::new("a size or an index", |ctx, ty| ty == Type::INDEX || SIZE.accepts(ctx, ty));
pub(crate) const SHAPE_OR_SIZE: TypeRule =
    TypeRule::new("a shape or a size", |ctx, ty| SHAPE.accepts(ctx, ty) || SIZE.accepts(ctx, ty));
pub(crate) const HAS_SHAPE: TypeRule = TypeRule::new("a shaped type or !shape.value_shape", |ctx, ty| {
    SHAPED.accepts(ctx, ty) || VALUE_SHAPE.accepts(ctx, ty)
});

fn may_hold_error(ctx: &Context, ty: Type) -> bool {
    SHAPE_OR_SIZE.accepts(ctx, ty) || VALUE_SHAPE.accepts(ctx, ty)
}

/// Verifies that the result can hold an error if any operand can.
pub(crate) fn verify_errors_propagate(ir: &Module, op: Op) -> Result {
    let any = |values| ir.types(values).any(|ty| may_hold_error(ir.ctx(), ty));
    let is_valid = !any(ir.operands(op)) || any(ir.results(op));
    ensure!(
        ir,
        op,
        is_valid,
        "has an operand that may hold an error, so its result must be a shape or a size"
    );
    Ok(())
}
