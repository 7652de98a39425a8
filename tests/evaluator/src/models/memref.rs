//! The `memref` ops that have no counterpart in `tensor`.

use tenure::dialects::memref::{
    AllocOp, AllocaOp, AllocaScopeOp, AssumeAlignmentOp, CopyOp, DeallocOp, DistinctObjectsOp,
    ExtractAlignedPointerAsIndexOp, ExtractStridedMetadataOp, MemorySpaceCastOp, ReallocOp,
    ReinterpretCastOp, TransposeOp, ViewOp,
};
use tenure_core::RegistryBuilder;
use tenure_ir::{DYNAMIC, Op, Slice, Value};

use super::add_model;
use super::scf::run_selected_region;
use super::shaped::forward_operands;
use crate::view::compute_row_major_strides;
use crate::{Datum, FaultKind, Machine, Result, Storage, View, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, |m, op: AllocOp| evaluate_alloc(m, op.0, Storage::Heap, op.dynamic_sizes(m.ir())));
    add_model(registry, |m, op: AllocaOp| evaluate_alloc(m, op.0, Storage::Stack, op.dynamic_sizes(m.ir())));
    add_model(registry, |m, DeallocOp(op)| m.free(&*m.operand_view(op, 0)?));
    add_model(registry, |m, AllocaScopeOp(op)| m.with_allocation_scope(|m| run_selected_region(m, op, 0)));
    add_model(registry, |m, CopyOp(op)| m.copy(&*m.operand_view(op, 0)?, &*m.operand_view(op, 1)?));
    add_model(registry, |m, MemorySpaceCastOp(op)| forward_operands(m, op));
    add_model(registry, |m, AssumeAlignmentOp(op)| forward_operands(m, op));
    add_model(registry, |m, DistinctObjectsOp(op)| forward_operands(m, op));
    add_model(registry, evaluate_extract_pointer);
    add_model(registry, evaluate_extract_metadata);
    add_model(registry, evaluate_reinterpret_cast);
    add_model(registry, evaluate_transpose);
    add_model(registry, evaluate_realloc);
    add_model(registry, evaluate_view);
}

fn evaluate_alloc(m: &mut Machine, op: Op, storage: Storage, dynamic_sizes: &[Value]) -> Result {
    let result = m.ir().result(op, 0);
    let buffer = allocate_with_layout(m, storage, result, &m.resolve_sizes(result, dynamic_sizes)?)?;
    m.set(result, buffer)
}

/// Allocates a buffer with the layout and the memory space of the type of `value`. Dynamic strides are row-major.
pub(super) fn allocate_with_layout(
    m: &mut Machine,
    storage: Storage,
    value: Value,
    sizes: &[i64],
) -> Result<View> {
    require(sizes.iter().all(|&size| size >= 0), FaultKind::Undefined)?;
    let ctx = m.ir().ctx();
    let ty = m.ir().ty(value);
    let (declared_strides, declared_offset) = ty.strides_and_offset(ctx).unwrap_or_default();
    let offset = declared_offset.max(0);
    let mut strides = compute_row_major_strides(sizes);
    for (stride, declared) in strides.iter_mut().zip(declared_strides) {
        if declared != DYNAMIC {
            *stride = declared;
        }
    }
    let mut last_offset = offset;
    for (size, &stride) in sizes.iter().zip(&strides) {
        last_offset = last_offset.saturating_add((size - 1).saturating_mul(stride));
    }
    let capacity = if sizes.contains(&0) { 0 } else { last_offset.saturating_add(1) };
    let memory = m.allocate(storage, m.format(value)?, &[capacity])?;
    memory.allocation.memory_space.set(ty.memory_space(ctx));
    Ok(View { offset, sizes: sizes.into(), strides, ..memory })
}

fn evaluate_extract_pointer(m: &mut Machine, op: ExtractAlignedPointerAsIndexOp) -> Result {
    let buffer = m.operand_view(op.0, 0)?;
    m.heap.expose_address(&buffer.allocation);
    m.set_result(op.0, buffer.address() as i64)
}

fn evaluate_extract_metadata(m: &mut Machine, op: ExtractStridedMetadataOp) -> Result {
    let source = m.operand_view(op.0, 0)?;
    let base = View { offset: 0, ..source.select_axes([]) };
    let mut results = vec![Datum::from(base), Datum::from(source.offset)];
    results.extend(source.sizes.iter().chain(&source.strides).map(|&index| Datum::from(index)));
    m.set_results(op.0, results)
}

fn evaluate_reinterpret_cast(m: &mut Machine, ReinterpretCastOp(op): ReinterpretCastOp) -> Result {
    let layout = Slice::of(m.ir(), op);
    let result = View {
        offset: m.mixed_indices(&layout.offsets)?[0],
        sizes: m.mixed_indices(&layout.sizes)?,
        strides: m.mixed_indices(&layout.strides)?,
        ..View::clone(&*m.operand_view(op, 0)?)
    };
    m.set_result(op, result)
}

fn evaluate_transpose(m: &mut Machine, op: TransposeOp) -> Result {
    let permutation = op.permutation(m.ir()).ok_or(FaultKind::Unsupported)?;
    let axes = permutation.results.iter().filter_map(|result| Some(result.as_dim()? as usize));
    m.set_result(op.0, m.operand_view(op.0, 0)?.select_axes(axes))
}

fn evaluate_realloc(m: &mut Machine, ReallocOp(op): ReallocOp) -> Result {
    let old = m.operand_view(op, 0)?;
    let new = m.allocate_for(Storage::Heap, m.ir().result(op, 0), &m.ir().operands(op)[1..])?;
    let common_sizes = [old.element_count().min(new.element_count())];
    m.copy(&old.take_slice(&[0], &common_sizes)?, &new.take_slice(&[0], &common_sizes)?)?;
    m.free(&old)?;
    m.set_result(op, new)
}

fn evaluate_view(m: &mut Machine, op: ViewOp) -> Result {
    let ir = m.ir();
    let source = m.operand_view(op.0, 0)?;
    let result = ir.result(op.0, 0);
    let format = m.format(result)?;
    let sizes = m.resolve_sizes(result, op.sizes(ir))?;
    let byte_shift = m.integer(op.byte_shift(ir))?;
    let base = source.base.wrapping_add(byte_shift as usize);
    let view = View::new(source.allocation.clone(), base, format, &sizes);
    let byte_size = view.element_count().saturating_mul(format.byte_size() as i64);
    // This checks that the view is within the bounds of its source.
    source.take_slice(&[byte_shift], &[byte_size])?;
    require(base.is_multiple_of(format.byte_size()), FaultKind::Misaligned)?;
    m.set(result, view)
}
