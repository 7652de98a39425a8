//! Type rules for ops that take a scalar, or a vector or tensor of such scalars.

use tenure_ir::def::rules::{INTEGER_OR_INDEX, TypeRule, derived};
use tenure_ir::{Context, Type};

/// Floats.
pub const FLOAT_LIKE: TypeRule =
    TypeRule::new("a float, or a vector or tensor of them", |ctx, ty| scalar_of(ctx, ty).is_float(ctx));

/// Signless integers or indices.
pub const INTEGER_LIKE: TypeRule =
    TypeRule::new("a signless integer or index, or a vector or tensor of them", |ctx, ty| {
        INTEGER_OR_INDEX.accepts(ctx, scalar_of(ctx, ty))
    });

/// Booleans.
pub const BOOL_LIKE: TypeRule =
    TypeRule::new("an i1, or a vector or tensor of them", |ctx, ty| scalar_of(ctx, ty) == Type::I1);

/// Booleans in the shape of another group.
pub const fn bools_like(group: &'static str) -> TypeRule {
    derived(group, |ctx, ty| Some(bools_in_shape_of(ctx, ty)))
}

pub(crate) fn bools_in_shape_of(ctx: &Context, ty: Type) -> Type {
    if scalar_of(ctx, ty) == ty { Type::I1 } else { ty.with_element(ctx, Type::I1) }
}

/// The element type of a vector or tensor, and any other type itself.
#[inline]
pub fn scalar_of(ctx: &Context, ty: Type) -> Type {
    if ty.is_memref(ctx) { ty } else { ty.element_or_self(ctx) }
}
