//! The lattice of memref layouts.

use tenure_core::Layout;
use tenure_ir::{Context, DYNAMIC, Shape, Type};
use tenure_memref::CastOp;

/// `ty` with the identity layout. A type that is not a ranked memref is returned unchanged.
pub(super) fn to_identity_layout(ctx: &Context, ty: Type) -> Type {
    match ty.as_memref(ctx) {
        Some(memref) if memref.layout.is_some() => Layout::Identity.memref_type(ctx, ty, memref.space),
        _ => ty,
    }
}

/// Whether a buffer of type `source` can be used as `target` without a copy.
pub(super) fn is_cast_compatible(ctx: &Context, source: Type, target: Type) -> bool {
    source == target || CastOp::is_always_valid(ctx, source, target)
}

/// The most specific type that both can be cast to, if their layouts are strided and their memory spaces equal.
/// Otherwise, a type to copy into.
pub(super) fn join_layouts(ctx: &Context, first: Type, second: Type) -> Type {
    if first == second
        || first.memory_space(ctx) != second.memory_space(ctx)
        || first.shape(ctx) != second.shape(ctx)
    {
        return first;
    }
    let Some(memref) = first.as_memref(ctx) else { return first };
    let Some((first_strides, first_offset)) = first.strides_and_offset(ctx) else {
        return to_identity_layout(ctx, first);
    };
    let Some((second_strides, second_offset)) = second.strides_and_offset(ctx) else { return first };
    let join = |first: i64, second: i64| if first == second { first } else { DYNAMIC };
    let strides: Shape =
        first_strides.iter().zip(&second_strides).map(|(&first, &second)| join(first, second)).collect();
    let layout = ctx.strided_layout(&strides, join(first_offset, second_offset));
    ctx.memref_type(&memref.shape, memref.element, Some(layout), memref.space)
}

/// Whether `ty` is known to be contiguous and row-major, with any offset.
pub(super) fn is_dense(ctx: &Context, ty: Type) -> bool {
    let Some(memref) = ty.as_memref(ctx) else { return true };
    if memref.layout.is_none() {
        return true;
    }
    let Some((strides, _)) = ty.strides_and_offset(ctx) else { return false };
    let mut expected_stride = Some(1);
    for (&size, &stride) in memref.shape.iter().zip(&strides).rev() {
        if expected_stride != Some(stride) {
            return false;
        }
        expected_stride = if size == DYNAMIC { None } else { stride.checked_mul(size) };
    }
    true
}
