//! Making tensors from sizes and scalars.

use tenure_ir::shaped::static_entries;
use tenure_ir::{Block, Builder, Mixed, Module, Op, OpState, Result, Type, Value, ensure};

tenure_ir::ops! {
    /// A tensor with a shape and undefined contents.
    EmptyOp = "tensor.empty" {
        operands { dynamic_sizes: Many = INDEX }
        results { result: One = RANKED_TENSOR }
        traits: PURE,
        format: "($dynamic_sizes) @attrs : #result",
        verify: |ir, op| ir.verify_dynamic_sizes(op, ir.result(op, 0), ir.operands(op)),
    }

    /// A tensor of the given elements, in row-major order.
    FromElementsOp = "tensor.from_elements" {
        operands { elements: Many = element_of("result") }
        results { result: One = RANKED_TENSOR }
        traits: PURE,
        format: "$elements @attrs : #result",
        verify: |ir, op| {
            let is_valid = ir.ty(ir.result(op, 0)).element_count(ir.ctx()) == Some(ir.operands(op).len() as i64);
            ensure!(ir, op, is_valid, "requires a static shape, and one operand for each element");
            Ok(())
        },
    }

    /// A tensor with one value everywhere.
    SplatOp = "tensor.splat" {
        operands { input: One = element_of("aggregate"), dynamic_sizes: Many = INDEX }
        results { aggregate: One = RANKED_TENSOR }
        traits: PURE,
        format: "$input{[$dynamic_sizes]} @attrs : #aggregate",
        verify: |ir, op| ir.verify_dynamic_sizes(op, ir.result(op, 0), SplatOp(op).dynamic_sizes(ir)),
    }

    /// A tensor whose region computes each element from its indices.
    GenerateOp = "tensor.generate" {
        operands { dynamic_extents: Many = INDEX }
        results { result: One = RANKED_TENSOR }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$dynamic_extents $body @attrs : #result",
        terminator: "tensor.yield",
        verify: |ir, op| {
            ir.verify_dynamic_sizes(op, ir.result(op, 0), ir.operands(op))?;
            verify_element_body(ir, op, GenerateOp(op).body(ir))
        },
    }

    /// Gives the element that a region has computed.
    YieldOp = "tensor.yield" {
        operands { value: One = ANY }
        traits: PURE | TERMINATOR,
        format: "$value @attrs : #value",
        parents: &["tensor.generate", "tensor.pad"],
    }
}

impl EmptyOp {
    /// A tensor of type `ty`, given one size for each dynamic dimension.
    pub fn build(b: &mut Builder, ty: Type, dynamic_sizes: &[Value]) -> Value {
        OpState::of::<Self>().operands(dynamic_sizes).result(ty).build_value(b)
    }

    /// A tensor with these sizes.
    pub fn with_sizes(b: &mut Builder, sizes: &[Mixed], element: Type) -> Value {
        let ty = b.ctx().tensor_type(&static_entries(sizes), element);
        Self::build(b, ty, &Mixed::split(sizes).1)
    }
}

impl FromElementsOp {
    /// A tensor of type `ty` with these elements.
    pub fn build(b: &mut Builder, ty: Type, elements: &[Value]) -> Value {
        OpState::of::<Self>().operands(elements).result(ty).build_value(b)
    }
}

impl SplatOp {
    /// A tensor of type `ty` that holds `input` everywhere.
    pub fn build(b: &mut Builder, input: Value, ty: Type, dynamic_sizes: &[Value]) -> Value {
        OpState::of::<Self>().operand(input).operands(dynamic_sizes).result(ty).build_value(b)
    }
}

impl YieldOp {
    /// Ends a region with `value`.
    pub fn build(b: &mut Builder, value: Value) -> Op {
        OpState::of::<Self>().operand(value).build(b)
    }
}

/// Verifies that `body` maps the indices of the op's result to an element of it.
pub(crate) fn verify_element_body(ir: &Module, op: Op, body: Block) -> Result {
    let result = ir.result(op, 0);
    let indices = ir.shape(result).iter().map(|_| Type::INDEX);
    ensure!(
        ir,
        op,
        ir.types(ir.arguments(body)).eq(indices),
        "requires a region with one index for each dimension"
    );
    let yielded = ir.last_op(body).map_or(&[][..], |last| ir.operands(last));
    ensure!(
        ir,
        op,
        ir.types(yielded).eq([ir.element_type(result)]),
        "requires its region to yield an element"
    );
    Ok(())
}
