//! The `tensor` ops that have no counterpart in `memref`.

use tenure::dialects::tensor::{
    BitcastOp, ConcatOp, EmptyOp, FromElementsOp, GenerateOp, InsertSliceOp, PadOp, ParallelInsertSliceOp,
    SplatOp,
};
use tenure_core::RegistryBuilder;
use tenure_ir::{Block, Shape};

use super::add_model;
use super::scf::get_forall_result;
use super::shaped::apply_slice;
use crate::view::repeat_index;
use crate::{Machine, Result, Storage, View, for_each_point};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_empty);
    add_model(registry, evaluate_splat);
    add_model(registry, evaluate_from_elements);
    add_model(registry, evaluate_generate);
    add_model(registry, evaluate_bitcast);
    add_model(registry, evaluate_insert_slice);
    add_model(registry, evaluate_parallel_insert_slice);
    add_model(registry, evaluate_pad);
    add_model(registry, evaluate_concat);
}

fn evaluate_empty(m: &mut Machine, EmptyOp(op): EmptyOp) -> Result {
    let tensor = m.allocate_for(Storage::Value, m.ir().result(op, 0), m.ir().operands(op))?;
    m.set_result(op, tensor)
}

fn evaluate_splat(m: &mut Machine, op: SplatOp) -> Result {
    let tensor = m.allocate_for(Storage::Value, m.ir().result(op.0, 0), op.dynamic_sizes(m.ir()))?;
    m.fill(&tensor, m.bits(op.input(m.ir()))?)?;
    m.set_result(op.0, tensor)
}

fn evaluate_from_elements(m: &mut Machine, FromElementsOp(op): FromElementsOp) -> Result {
    let tensor = m.allocate_for(Storage::Value, m.ir().result(op, 0), &[])?;
    m.store_all(&tensor, m.indices(m.ir().operands(op))?.into_iter().map(i64::cast_unsigned))?;
    m.set_result(op, tensor)
}

fn evaluate_generate(m: &mut Machine, op: GenerateOp) -> Result {
    let tensor = m.allocate_for(Storage::Value, m.ir().result(op.0, 0), m.ir().operands(op.0))?;
    for_each_point(&tensor.sizes, |point| compute_element(m, op.body(m.ir()), &tensor, point))?;
    m.set_result(op.0, tensor)
}

fn evaluate_bitcast(m: &mut Machine, BitcastOp(op): BitcastOp) -> Result {
    let source = m.operand_view(op, 0)?;
    let format = m.format(m.ir().result(op, 0))?;
    m.set_result(op, View { format, ..View::clone(&source) })
}

fn evaluate_insert_slice(m: &mut Machine, op: InsertSliceOp) -> Result {
    let source = op.source(m.ir());
    let destination = m.destination(op.dest(m.ir()))?;
    m.copy(&*m.view(source)?, &apply_slice(m, op.0, &destination, source)?)?;
    m.set_result(op.0, destination)
}

fn evaluate_parallel_insert_slice(m: &mut Machine, op: ParallelInsertSliceOp) -> Result {
    let source = op.source(m.ir());
    let destination = get_forall_result(m, op.dest(m.ir()))?;
    m.copy(&*m.view(source)?, &apply_slice(m, op.0, &destination, source)?)
}

/// Sets the element of `tensor` at `point` to the value that `body` yields for that point.
fn compute_element(m: &mut Machine, body: Block, tensor: &View, point: &[i64]) -> Result {
    let yielded = m.run_region(body, point.iter().map(|&index| index.into()))?;
    m.store(tensor, point, yielded[0].bits()?)
}

fn evaluate_pad(m: &mut Machine, op: PadOp) -> Result {
    let ir = m.ir();
    let source = m.view(op.source(ir))?;
    let low = m.mixed_indices(&op.mixed_low(ir))?;
    let high = m.mixed_indices(&op.mixed_high(ir))?;
    let mut sizes = source.sizes.clone();
    for (axis, size) in sizes.iter_mut().enumerate() {
        *size = size.saturating_add(low[axis]).saturating_add(high[axis]);
    }
    let padded = m.allocate(Storage::Value, source.format, &sizes)?;
    m.copy(&source, &padded.take_slice(&low, &source.sizes)?)?;
    for_each_point(&sizes, |point| {
        let source_point: Shape = point.iter().zip(&low).map(|(index, low)| index - low).collect();
        if source.contains(&source_point) { Ok(()) } else { compute_element(m, op.body(ir), &padded, point) }
    })?;
    m.set_result(op.0, padded)
}

fn evaluate_concat(m: &mut Machine, op: ConcatOp) -> Result {
    let inputs = m.get_all(op.inputs(m.ir()))?;
    let axis = op.dim(m.ir()) as usize;
    let first_input = inputs[0].view()?;
    let mut sizes = first_input.sizes.clone();
    for input in &inputs[1..] {
        sizes[axis] += input.view()?.sizes[axis];
    }
    let result = m.allocate(Storage::Value, first_input.format, &sizes)?;
    let mut offsets = repeat_index(0, sizes.len());
    for input in &inputs {
        let input = input.view()?;
        sizes[axis] = input.sizes[axis];
        m.copy(input, &result.take_slice(&offsets, &sizes)?)?;
        offsets[axis] += sizes[axis];
    }
    m.set_result(op.0, result)
}
