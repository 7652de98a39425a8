//! The `vector` ops that access memory, the ops that build their operands, and `vector.print`.

use tenure::dialects::vector::{
    BroadcastOp, ConstantMaskOp, CreateMaskOp, GatherOp, MaskOp, PrintOp, ScatterOp, ShapeCastOp, StepOp,
    Transfer, TransferReadOp, TransferWriteOp,
};
use tenure::dialects::{memref, tensor};
use tenure_core::RegistryBuilder;
use tenure_ir::{Op, Shape, Value};

use super::add_model;
use super::scf::run_selected_region;
use super::shaped::reshape_operand;
use crate::{Datum, FaultKind, Machine, PrintedValue, Result, Storage, View, for_each_point, require};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_transfer_read);
    add_model(registry, evaluate_transfer_write);
    add_model(registry, evaluate_gather);
    add_model(registry, evaluate_scatter);
    add_model(registry, evaluate_broadcast);
    add_model(registry, evaluate_step);
    add_model(registry, evaluate_mask);
    add_model(registry, evaluate_print);
    add_model(registry, |m, CreateMaskOp(op)| create_mask(m, op, &m.indices(m.ir().operands(op))?));
    add_model(registry, |m, op: ConstantMaskOp| create_mask(m, op.0, op.mask_dim_sizes(m.ir())));
    add_model(registry, |m, ShapeCastOp(op)| reshape_operand(m, op, m.ir().shape(m.ir().result(op, 0))));
}

/// Calls `visit` with each lane of a transfer that is enabled and in bounds, and with its point in `base`.
fn visit_transfer_lanes(
    m: &mut Machine,
    op: Op,
    base: &View,
    mut visit: impl FnMut(&mut Machine, &[i64], &[i64]) -> Result,
) -> Result {
    let ir = m.ir();
    let transfer = Transfer::of(ir, op).ok_or(FaultKind::Unsupported)?;
    let mask_op = ir.parent_op(op).and_then(|parent| ir.cast::<MaskOp>(parent));
    let mask = match transfer.mask.or(mask_op.map(|mask_op| mask_op.mask(ir))) {
        Some(mask) => Some(m.view(mask)?),
        None => None,
    };
    let start = m.indices(transfer.indices)?;
    // Pairs of a base axis and the vector axis that runs along it. The mask's axes are in the base's order.
    let mut axis_pairs = Vec::new();
    for (vector_axis, expression) in transfer.map.results.iter().enumerate() {
        if let Some(base_axis) = expression.as_dim() {
            axis_pairs.push((base_axis as usize, vector_axis));
        }
    }
    axis_pairs.sort_unstable();
    for_each_point(ir.shape(transfer.vector), |lane| {
        let mut point = start.clone();
        let mut mask_point = Shape::new();
        for &(base_axis, vector_axis) in &axis_pairs {
            point[base_axis] = point[base_axis].saturating_add(lane[vector_axis]);
            if !transfer.in_bounds[vector_axis] && point[base_axis] >= base.sizes[base_axis] {
                return Ok(());
            }
            mask_point.push(lane[vector_axis]);
        }
        if let Some(mask) = &mask {
            mask_point.resize(mask.sizes.len(), 0);
            if m.load(mask, &mask_point)? == 0 {
                return Ok(());
            }
        }
        visit(m, lane, &point)
    })
}

fn evaluate_transfer_read(m: &mut Machine, op: TransferReadOp) -> Result {
    let ir = m.ir();
    let base = m.view(op.base(ir))?;
    let vector = m.allocate_for(Storage::Value, op.vector(ir), &[])?;
    m.fill(&vector, m.bits(op.padding(ir))?)?;
    visit_transfer_lanes(m, op.0, &base, |m, lane, point| copy_element(m, &base, point, &vector, lane))?;
    m.set_result(op.0, vector)
}

fn evaluate_transfer_write(m: &mut Machine, op: TransferWriteOp) -> Result {
    let vector = m.view(op.vector(m.ir()))?;
    let base = m.destination(op.base(m.ir()))?;
    visit_transfer_lanes(m, op.0, &base, |m, lane, point| copy_element(m, &vector, lane, &base, point))?;
    m.finish_update(op.0, base)
}

fn copy_element(m: &mut Machine, source: &View, from: &[i64], target: &View, to: &[i64]) -> Result {
    let bits = m.load(source, from)?;
    m.store(target, to, bits)
}

/// Calls `visit` with each enabled lane of a gather or a scatter, and with a rank-0 view of its element.
///
/// As in the lowering to LLVM, an index is a distance in memory from the element at `offsets`. It ignores the
/// strides of `base`, which must therefore be contiguous.
fn visit_indexed_lanes(
    m: &mut Machine,
    base: &View,
    offsets: &[Value],
    [indices, mask]: [Value; 2],
    mut visit: impl FnMut(&mut Machine, &[i64], &View) -> Result,
) -> Result {
    let start = base.linearize(&m.indices(offsets)?);
    let indices = m.view(indices)?;
    let mask = m.view(mask)?;
    for_each_point(&indices.sizes, |lane| {
        if m.load(&mask, lane)? == 0 {
            return Ok(());
        }
        let index = indices.format.sign_extend(m.load(&indices, lane)?);
        visit(m, lane, &View { offset: start.saturating_add(index), ..base.select_axes([]) })
    })
}

fn evaluate_gather(m: &mut Machine, op: GatherOp) -> Result {
    let ir = m.ir();
    // For a tensor, this is a contiguous copy.
    let base = m.destination(op.base(ir))?;
    let vector = m.destination(op.pass_thru(ir))?;
    visit_indexed_lanes(m, &base, op.offsets(ir), [op.indices(ir), op.mask(ir)], |m, lane, element| {
        copy_element(m, element, &[], &vector, lane)
    })?;
    m.set_result(op.0, vector)
}

fn evaluate_scatter(m: &mut Machine, op: ScatterOp) -> Result {
    let ir = m.ir();
    let base = m.destination(op.base(ir))?;
    let vector = m.view(op.value_to_store(ir))?;
    visit_indexed_lanes(m, &base, op.offsets(ir), [op.indices(ir), op.mask(ir)], |m, lane, element| {
        copy_element(m, &vector, lane, element, &[])
    })?;
    m.finish_update(op.0, base)
}

/// Supports only masked transfers, which look up the mask of their parent op.
fn evaluate_mask(m: &mut Machine, op: MaskOp) -> Result {
    let ir = m.ir();
    let is_transfer = ir.first_op(op.body(ir)).is_some_and(|masked| Transfer::of(ir, masked).is_some());
    require(is_transfer && op.passthru(ir).is_none(), FaultKind::Unsupported)?;
    run_selected_region(m, op.0, 0)
}

/// Sets the result of `op` to a mask that enables the lanes below `bounds`.
fn create_mask(m: &mut Machine, op: Op, bounds: &[i64]) -> Result {
    let mask = m.allocate_for(Storage::Value, m.ir().result(op, 0), &[])?;
    for_each_point(&mask.sizes, |lane| {
        // A rank-0 mask has one bound.
        let is_below = |(axis, &bound): (usize, &i64)| lane.get(axis).copied().unwrap_or(0) < bound;
        m.store(&mask, lane, bounds.iter().enumerate().all(is_below).into())
    })?;
    m.set_result(op, mask)
}

fn evaluate_broadcast(m: &mut Machine, op: BroadcastOp) -> Result {
    let vector = m.allocate_for(Storage::Value, op.vector(m.ir()), &[])?;
    match m.get(op.source(m.ir()))?.clone() {
        Datum::Scalar(bits) => m.fill(&vector, bits)?,
        Datum::Shaped(source) => for_each_point(&vector.sizes, |lane| {
            let trailing = &lane[lane.len() - source.sizes.len()..];
            let point: Shape = trailing.iter().zip(&source.sizes).map(|(index, size)| index % size).collect();
            copy_element(m, &source, &point, &vector, lane)
        })?,
    }
    m.set_result(op.0, vector)
}

fn evaluate_step(m: &mut Machine, StepOp(op): StepOp) -> Result {
    let vector = m.allocate_for(Storage::Value, m.ir().result(op, 0), &[])?;
    m.store_all(&vector, 0..)?;
    m.set_result(op, vector)
}

/// Records a scalar. For the result of a load it also records the memory space, which is otherwise unobservable.
fn evaluate_print(m: &mut Machine, op: PrintOp) -> Result {
    let ir = m.ir();
    let Some(source) = op.source(ir) else { return Ok(()) };
    let mut memory_space = None;
    if let Some(load) = ir.defining_op(source)
        && (ir.is::<tensor::ExtractOp>(load) || ir.is::<memref::LoadOp>(load))
    {
        memory_space = m.operand_view(load, 0)?.allocation.memory_space.get();
    }
    m.printed.push(PrintedValue { bits: m.bits(source)?, memory_space });
    Ok(())
}
