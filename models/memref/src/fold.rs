//! Folds of casts, sizes, copies and buffers that are never read.

use tenure_core::{FoldInterface, Folded, RegistryBuilder};
use tenure_ir::{Builder, DYNAMIC, Mixed, MixedList, Module, Op, OpState, Slice, Value, Values};
use tenure_memref::{
    AllocOp, AllocaOp, CastOp, CopyOp, DeallocOp, DimOp, LoadOp, RankOp, StoreOp, SubViewOp,
    has_identity_layout,
};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let absorb_cast_of = |index: usize| Box::new(move |b: &mut Builder, op: Op| absorb_cast(b, op, index));
    registry
        .add::<AllocOp, dyn FoldInterface>(Box::new(fold_allocation))
        .add::<AllocaOp, dyn FoldInterface>(Box::new(fold_allocation))
        .add::<CastOp, dyn FoldInterface>(Box::new(fold_cast))
        .add::<CopyOp, dyn FoldInterface>(Box::new(fold_copy))
        .add::<DeallocOp, dyn FoldInterface>(absorb_cast_of(0))
        .add::<DimOp, dyn FoldInterface>(Box::new(fold_dim))
        .add::<LoadOp, dyn FoldInterface>(absorb_cast_of(0))
        .add::<RankOp, dyn FoldInterface>(Box::new(fold_rank))
        .add::<StoreOp, dyn FoldInterface>(absorb_cast_of(1))
        .add::<SubViewOp, dyn FoldInterface>(Box::new(fold_subview));
}

/// The source of the cast that defines `value`, if that cast only erases static information.
fn get_upcast_source(ir: &Module, value: Value) -> Option<Value> {
    let ctx = ir.ctx();
    let source = ir.defined_by::<CastOp>(value)?.source(ir);
    let source_shape = ir.ty(source).shape(ctx)?;
    let Some(result_shape) = ir.ty(value).shape(ctx) else { return Some(source) };
    let adds_no_size = source_shape.iter().zip(result_shape).all(|(&from, &to)| from == to || to == DYNAMIC);
    (adds_no_size && CastOp::is_always_valid(ctx, ir.ty(source), ir.ty(value))).then_some(source)
}

fn absorb_cast(ir: &mut Module, op: Op, operand_index: usize) -> Option<Folded> {
    let source = get_upcast_source(ir, ir.operand(op, operand_index))?;
    ir.set_operand(op, operand_index, source);
    Some(Folded::InPlace)
}

fn fold_cast(b: &mut Builder, op: Op) -> Option<Folded> {
    let source = CastOp(op).source(b);
    let result_type = b.ty(b.result(op, 0));
    if b.ty(source) == result_type {
        return Some(source.into());
    }
    let original = b.defined_by::<CastOp>(source)?.source(b);
    if b.ty(original) == result_type {
        return Some(original.into());
    }
    if !CastOp::is_compatible(b.ctx(), b.ty(original), result_type) {
        return None;
    }
    b.set_operand(op, 0, original);
    Some(Folded::InPlace)
}

fn fold_rank(b: &mut Builder, op: Op) -> Option<Folded> {
    let source = b.operand(op, 0);
    let rank = b.ty(get_upcast_source(b, source).unwrap_or(source)).rank(b.ctx())?;
    Some(tenure_arith::index(b, rank as i64).into())
}

fn fold_dim(b: &mut Builder, op: Op) -> Option<Folded> {
    let dim = usize::try_from(b.constant_int(DimOp(op).index(b))?).ok()?;
    let source = DimOp(op).source(b);
    let original = get_upcast_source(b, source).unwrap_or(source);
    match DimOp::known_size(b, original, dim) {
        Some(size) => Some(tenure_arith::materialize(b, size).into()),
        None if dim < b.shape(original).len() => absorb_cast(b, op, 0),
        None => None,
    }
}

fn fold_copy(b: &mut Builder, op: Op) -> Option<Folded> {
    let folded_source = absorb_cast_into_copy(b, op, 0);
    let folded_target = absorb_cast_into_copy(b, op, 1);
    let source = CopyOp(op).source(b);
    let target = CopyOp(op).target(b);
    let is_empty = b.shape(source).contains(&0) || b.shape(target).contains(&0);
    if is_empty || is_same_view(b, source, target) {
        return Some(Folded::Into(Values::new()));
    }
    folded_source.or(folded_target)
}

/// The operands of a copy must have compatible shapes, which more static sizes can contradict.
fn absorb_cast_into_copy(ir: &mut Module, op: Op, operand_index: usize) -> Option<Folded> {
    let original = get_upcast_source(ir, ir.operand(op, operand_index))?;
    let other_shape = ir.ty(ir.operand(op, 1 - operand_index)).shape(ir.ctx())?;
    if !tenure_ir::are_shapes_compatible(ir.shape(original), other_shape) {
        return None;
    }
    absorb_cast(ir, op, operand_index)
}

fn is_same_view(ir: &Module, first: Value, second: Value) -> bool {
    if first == second {
        return true;
    }
    let (Some(first_view), Some(second_view)) =
        (ir.defined_by::<SubViewOp>(first), ir.defined_by::<SubViewOp>(second))
    else {
        return false;
    };
    first_view.source(ir) == second_view.source(ir)
        && ir.ty(first) == ir.ty(second)
        && Slice::of(ir, first_view.0).folded(ir) == Slice::of(ir, second_view.0).folded(ir)
}

fn fold_subview(b: &mut Builder, op: Op) -> Option<Folded> {
    let ctx = b.ctx();
    let source = SubViewOp(op).source(b);
    let result = b.result(op, 0);
    let result_type = b.ty(result);
    let slice = Slice::of(b, op);
    let source_sizes: Option<MixedList> =
        (0..b.shape(source).len()).map(|dim| DimOp::known_size(b, source, dim)).collect();
    let is_whole =
        source_sizes.is_some_and(|sizes| Slice::whole(&sizes).folded(b) == slice.clone().folded(b));
    if is_whole && (b.ty(source) == result_type || CastOp::is_compatible(ctx, b.ty(source), result_type)) {
        return Some(CastOp::build(b, source, result_type).into());
    }

    // The source of a cast may give a more static layout. With the same shape, the slice stays in bounds.
    let original = get_upcast_source(b, source)?;
    if b.shape(original) != b.shape(source) {
        return None;
    }
    let refined_type = SubViewOp::result_type(ctx, b.ty(original), &slice, b.shape(result))?;
    if !CastOp::is_compatible(ctx, refined_type, result_type) {
        return None;
    }
    let view = SubViewOp::build_reduced(b, original, &slice, b.shape(result));
    Some(CastOp::build(b, view, result_type).into())
}

fn fold_allocation(b: &mut Builder, op: Op) -> Option<Folded> {
    let buffer = b.result(op, 0);
    erase_dead_stores(b, buffer).or_else(|| make_sizes_static(b, op))
}

/// Erases the users of a buffer that is only stored to and freed, which leaves its allocation dead.
fn erase_dead_stores(ir: &mut Module, buffer: Value) -> Option<Folded> {
    let is_store_or_free = |user| {
        ir.is::<DeallocOp>(user) || ir.cast::<StoreOp>(user).is_some_and(|store| store.value(ir) != buffer)
    };
    if !ir.is_used(buffer) || !ir.users(buffer).all(is_store_or_free) {
        return None;
    }
    for user in ir.users(buffer).collect::<Vec<_>>() {
        ir.erase_op(user);
    }
    Some(Folded::InPlace)
}

fn make_sizes_static(b: &mut Builder, op: Op) -> Option<Folded> {
    let ctx = b.ctx();
    let ty = b.ty(b.result(op, 0));
    let mut sizes = Mixed::join(ty.shape(ctx)?, b.operand_group(op, "dynamic_sizes"));
    for size in &mut sizes {
        if let Mixed::Static(constant @ 0..) = size.folded(b) {
            *size = Mixed::Static(constant);
        }
    }
    let (shape, dynamic_sizes) = Mixed::split(&sizes);
    let refined_type = ty.with_shape(ctx, &shape);
    if refined_type == ty || !has_identity_layout(ctx, ty) || !CastOp::is_compatible(ctx, refined_type, ty) {
        return None;
    }
    let buffer = OpState::like(b, op).operands(&dynamic_sizes).result(refined_type).build_value(b);
    Some(CastOp::build(b, buffer, ty).into())
}
