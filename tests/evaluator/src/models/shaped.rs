//! The ops that `tensor` and `memref` have in common.

use tenure::dialects::{memref, tensor};
use tenure_core::RegistryBuilder;
use tenure_ir::shaped::Reassociation;
use tenure_ir::{Op, Shape, Slice, Value};

use super::add_model;
use crate::view::count_elements;
use crate::{Datum, FaultKind, Machine, Result, Storage, View, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, |m, tensor::ExtractOp(op)| evaluate_load(m, op));
    add_model(registry, |m, memref::LoadOp(op)| evaluate_load(m, op));
    add_model(registry, |m, tensor::InsertOp(op)| evaluate_store(m, op));
    add_model(registry, |m, memref::StoreOp(op)| evaluate_store(m, op));
    add_model(registry, |m, tensor::DimOp(op)| evaluate_dim(m, op));
    add_model(registry, |m, memref::DimOp(op)| evaluate_dim(m, op));
    add_model(registry, |m, tensor::RankOp(op)| evaluate_rank(m, op));
    add_model(registry, |m, memref::RankOp(op)| evaluate_rank(m, op));
    add_model(registry, |m, tensor::CastOp(op)| forward_operands(m, op));
    add_model(registry, |m, memref::CastOp(op)| forward_operands(m, op));
    add_model(registry, |m, tensor::ExtractSliceOp(op)| evaluate_slice(m, op));
    add_model(registry, |m, memref::SubViewOp(op)| evaluate_slice(m, op));
    add_model(registry, |m, tensor::ExpandShapeOp(op)| evaluate_expand(m, op));
    add_model(registry, |m, memref::ExpandShapeOp(op)| evaluate_expand(m, op));
    add_model(registry, |m, op: tensor::CollapseShapeOp| {
        evaluate_collapse(m, op.0, &op.reassociation(m.ir()))
    });
    add_model(registry, |m, op: memref::CollapseShapeOp| {
        evaluate_collapse(m, op.0, &op.reassociation(m.ir()))
    });
    add_model(registry, |m, tensor::ReshapeOp(op)| evaluate_reshape(m, op));
    add_model(registry, |m, memref::ReshapeOp(op)| evaluate_memref_reshape(m, op));
}

/// Sets the results of `op` to its operands.
pub(super) fn forward_operands(m: &mut Machine, op: Op) -> Result {
    m.set_results(op, m.get_all(m.ir().operands(op))?)
}

fn evaluate_load(m: &mut Machine, op: Op) -> Result {
    let source = m.operand_view(op, 0)?;
    let bits = m.load(&source, &m.indices(&m.ir().operands(op)[1..])?)?;
    if m.ir().is_memref(m.ir().result(op, 0)) {
        let memref = m.stored_memrefs.get(bits as usize).ok_or(FaultKind::Undefined)?;
        return m.set_result(op, memref.clone());
    }
    m.set_result(op, Datum::Scalar(bits))
}

fn evaluate_store(m: &mut Machine, op: Op) -> Result {
    let operands = m.ir().operands(op);
    let value = m.get(operands[0])?.clone();
    let bits = if m.ir().is_memref(operands[0]) {
        m.stored_memrefs.push(value);
        m.stored_memrefs.len() as u64 - 1
    } else {
        value.bits()?
    };
    let target = m.destination(operands[1])?;
    m.store(&target, &m.indices(&operands[2..])?, bits)?;
    m.finish_update(op, target)
}

fn evaluate_dim(m: &mut Machine, op: Op) -> Result {
    let source = m.operand_view(op, 0)?;
    let axis = m.bits(m.ir().operand(op, 1))?;
    m.set_result(op, *source.sizes.get(axis as usize).ok_or(FaultKind::OutOfBounds)?)
}

fn evaluate_rank(m: &mut Machine, op: Op) -> Result {
    m.set_result(op, m.operand_view(op, 0)?.sizes.len() as i64)
}

/// Applies the offsets, sizes and strides of `op` to `source`, and reduces the rank to that of `slice_value`.
pub(super) fn apply_slice(m: &Machine, op: Op, source: &View, slice_value: Value) -> Result<View> {
    let slice = Slice::of(m.ir(), op);
    let offsets = m.mixed_indices(&slice.offsets)?;
    let sizes = m.mixed_indices(&slice.sizes)?;
    let strides = m.mixed_indices(&slice.strides)?;
    let kept_axes = slice.kept_dims(m.ir().shape(slice_value)).ok_or(FaultKind::ShapeMismatch)?;
    Ok(source.take_strided_slice(&offsets, &sizes, &strides)?.select_axes(kept_axes))
}

fn evaluate_slice(m: &mut Machine, op: Op) -> Result {
    let source = m.operand_view(op, 0)?;
    m.set_result(op, apply_slice(m, op, &source, m.ir().result(op, 0))?)
}

fn evaluate_expand(m: &mut Machine, op: Op) -> Result {
    let sizes = m.mixed_indices(&m.ir().mixed_list(op, "output_shape", "static_output_shape"))?;
    reshape_operand(m, op, &sizes)
}

fn evaluate_collapse(m: &mut Machine, op: Op, reassociation: &Reassociation) -> Result {
    let source = m.operand_view(op, 0)?;
    let sizes: Shape = reassociation.groups().map(|group| count_elements(&source.sizes[group])).collect();
    reshape_operand(m, op, &sizes)
}

fn evaluate_reshape(m: &mut Machine, op: Op) -> Result {
    let sizes = load_shape(m, op)?;
    reshape_operand(m, op, &sizes)
}

/// As in its lowering, the result is row-major from the base pointer, whatever the source's run-time layout is.
fn evaluate_memref_reshape(m: &mut Machine, op: Op) -> Result {
    let source = m.operand_view(op, 0)?;
    let sizes = load_shape(m, op)?;
    require(count_elements(&sizes) == source.element_count(), FaultKind::ShapeMismatch)?;
    m.set_result(op, View::new(source.allocation.clone(), source.base, source.format, &sizes))
}

/// Returns the contents of the shape operand of a reshape.
fn load_shape(m: &mut Machine, op: Op) -> Result<Shape> {
    let shape = m.operand_view(op, 1)?;
    Ok(m.load_all(&shape)?.into_iter().map(|bits| shape.format.sign_extend(bits)).collect())
}

/// Sets the result of `op` to its first operand with other `sizes`. The layout of a buffer must allow that.
pub(super) fn reshape_operand(m: &mut Machine, op: Op, sizes: &[i64]) -> Result {
    let source = m.operand_view(op, 0)?;
    let mut result = source.try_reshape(sizes);
    if result.is_none() && source.storage() == Storage::Value {
        result = m.duplicate(Storage::Value, &source)?.try_reshape(sizes);
    }
    m.set_result(op, result.ok_or(FaultKind::ShapeMismatch)?)
}
