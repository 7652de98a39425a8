//! Conversions between tensors and buffers. Either side may have a dialect type.

use tenure_ir::def::TypeRule;
use tenure_ir::{Attr, Builder, Module, Op, OpState, Result, Type, Value, ensure};

const TENSOR_LIKE: TypeRule =
    TypeRule::new("a tensor", |ctx, ty| ty.is_tensor(ctx) || ty.as_dialect(ctx).is_some());
const BUFFER_LIKE: TypeRule =
    TypeRule::new("a buffer", |ctx, ty| ty.is_memref(ctx) || ty.as_dialect(ctx).is_some());

tenure_ir::ops! {
    /// The contents of a buffer. `restrict` asserts that no other tensor shares it; `writable` allows
    /// writes in place.
    ToTensorOp = "bufferization.to_tensor" {
        operands { buffer: One = BUFFER_LIKE.read() }
        results { result: One = TENSOR_LIKE }
        properties { restrict: Flag, writable: Flag }
        format: "$buffer {restrict$restrict} {writable$writable} @attrs : #buffer to #result",
        verify: |ir, op| verify_conversion_types(ir, op, ir.result(op, 0), ir.operand(op, 0)),
    }

    /// The buffer of a tensor. `read_only` asserts that it is never written.
    ToBufferOp = "bufferization.to_buffer" {
        operands { tensor: One = TENSOR_LIKE }
        results { buffer: One = BUFFER_LIKE }
        properties { read_only: Flag }
        traits: PURE,
        format: "$tensor {read_only$read_only} @attrs : #tensor to #buffer",
        verify: |ir, op| verify_conversion_types(ir, op, ir.operand(op, 0), ir.result(op, 0)),
    }
}

impl ToTensorOp {
    /// The contents of `buffer`, as a `ty`.
    pub fn build(b: &mut Builder, buffer: Value, ty: Type, restrict: bool, writable: bool) -> Value {
        let mut state = OpState::of::<Self>();
        state.property("restrict", restrict.then_some(Attr::UNIT));
        state.property("writable", writable.then_some(Attr::UNIT));
        state.operand(buffer).result(ty).build_value(b)
    }
}

impl ToBufferOp {
    /// The buffer of `tensor`, as a `ty`.
    pub fn build(b: &mut Builder, tensor: Value, ty: Type, read_only: bool) -> Value {
        let read_only = read_only.then_some(Attr::UNIT);
        OpState::of::<Self>().operand(tensor).result(ty).property("read_only", read_only).build_value(b)
    }
}

fn verify_conversion_types(ir: &Module, op: Op, tensor: Value, buffer: Value) -> Result {
    if !ir.is_tensor(tensor) || !ir.is_memref(buffer) {
        return Ok(());
    }
    let shape = |value| ir.ty(value).shape(ir.ctx());
    ensure!(ir, op, shape(tensor) == shape(buffer), "requires a tensor and a buffer of the same shape");
    ir.verify_same_elements(op, tensor, buffer)
}
