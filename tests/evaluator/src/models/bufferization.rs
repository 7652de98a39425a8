//! The `bufferization` dialect: conversions between tensors and buffers, and ownership.

use std::mem;

use tenure::dialects::bufferization::{
    AllocTensorOp, CloneOp, DeallocOp, DeallocTensorOp, MaterializeInDestinationOp, ToBufferOp, ToTensorOp,
};
use tenure_core::RegistryBuilder;
use tenure_ir::Op;

use super::add_model;
use super::memref::allocate_with_layout;
use crate::{Datum, Machine, Result, Storage, View};

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_alloc_tensor);
    add_model(registry, |_, _: DeallocTensorOp| Ok(()));
    add_model(registry, evaluate_materialize);
    add_model(registry, evaluate_to_tensor);
    add_model(registry, evaluate_to_buffer);
    add_model(registry, |m, CloneOp(op)| copy_operand_to_result(m, op, Storage::Heap));
    add_model(registry, evaluate_dealloc);
}

fn evaluate_alloc_tensor(m: &mut Machine, op: AllocTensorOp) -> Result {
    let ir = m.ir();
    let tensor = match op.copy(ir) {
        Some(source) => m.duplicate(Storage::Value, &*m.view(source)?)?,
        None => m.allocate_for(Storage::Value, ir.result(op.0, 0), op.dynamic_sizes(ir))?,
    };
    if let Some(memory_space) = op.memory_space(ir) {
        tensor.allocation.memory_space.set(Some(memory_space));
    }
    m.set_result(op.0, tensor)
}

/// Writes to the destination buffer, or to the writable buffer behind the destination tensor.
fn evaluate_materialize(m: &mut Machine, op: MaterializeInDestinationOp) -> Result {
    let source = m.view(op.source(m.ir()))?;
    let destination = m.view(op.dest(m.ir()))?;
    if destination.storage() != Storage::Value {
        return materialize_in_buffer(m, &source, &destination);
    }
    if let Some(backing) = destination.allocation.backing.get()
        && backing.is_writable
    {
        let buffer = View { allocation: backing.buffer.clone(), ..View::clone(&destination) };
        // The op has value semantics, so it is no data race in a parallel region.
        let race_detectors = mem::take(&mut m.race_detectors);
        let result = materialize_in_buffer(m, &source, &buffer);
        m.race_detectors = race_detectors;
        result?;
        let tensor = m.alias_as_tensor(&buffer, true)?;
        return m.set_result(op.0, tensor);
    }
    let target = m.destination(op.dest(m.ir()))?;
    m.copy(&source, &target)?;
    m.set_result(op.0, target)
}

fn materialize_in_buffer(m: &mut Machine, source: &View, buffer: &View) -> Result {
    buffer.allocation.materialization_count.update(|count| count + 1);
    m.copy(source, buffer)
}

/// With `restrict`, the tensor aliases the buffer. Without it, the tensor is a snapshot.
fn evaluate_to_tensor(m: &mut Machine, op: ToTensorOp) -> Result {
    let ir = m.ir();
    let buffer = m.view(op.buffer(ir))?;
    let tensor = if op.restrict(ir) {
        m.alias_as_tensor(&buffer, op.writable(ir))?
    } else {
        m.duplicate(Storage::Value, &buffer)?
    };
    m.set_result(op.0, tensor)
}

/// A write to the result must not change the tensor, so the result is a copy. The exception is a round trip
/// through a writable tensor that has no other use: it returns the original buffer.
fn evaluate_to_buffer(m: &mut Machine, op: ToBufferOp) -> Result {
    let ir = m.ir();
    let tensor = op.tensor(ir);
    if let Some(to_tensor) = ir.defined_by::<ToTensorOp>(tensor)
        && to_tensor.restrict(ir)
        && to_tensor.writable(ir)
        && ir.only_use(tensor).is_some()
        && ir.next_op(to_tensor.0) == Some(op.0)
    {
        return m.set_result(op.0, m.get(to_tensor.buffer(ir))?.clone());
    }
    copy_operand_to_result(m, op.0, Storage::Borrowed)?;
    if op.read_only(ir) {
        m.view(ir.result(op.0, 0))?.set_storage(Storage::Constant);
    }
    Ok(())
}

fn copy_operand_to_result(m: &mut Machine, op: Op, storage: Storage) -> Result {
    let source = m.operand_view(op, 0)?;
    let copy = allocate_with_layout(m, storage, m.ir().result(op, 0), &source.sizes)?;
    m.copy(&source, &copy)?;
    m.set_result(op, copy)
}

/// Compares buffers by address, as the lowering of the op does.
fn evaluate_dealloc(m: &mut Machine, op: DeallocOp) -> Result {
    let ir = m.ir();
    let mut retained_addresses = Vec::new();
    for &retained in op.retained(ir) {
        retained_addresses.push(m.view(retained)?.address());
    }
    let mut owned_addresses = Vec::new();
    for (&buffer, &condition) in op.memrefs(ir).iter().zip(op.conditions(ir)) {
        let buffer = m.view(buffer)?;
        if m.is_true(condition)? && !owned_addresses.contains(&buffer.address()) {
            owned_addresses.push(buffer.address());
            if !retained_addresses.contains(&buffer.address()) {
                m.free(&buffer)?;
            }
        }
    }
    let is_owned = |address| Datum::Scalar(owned_addresses.contains(address).into());
    m.set_results(op.0, retained_addresses.iter().map(is_owned))
}
