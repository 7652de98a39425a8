//! Ops that create a new tensor, element by element.

use tenure_core::{BufferizableOpInterface, Buffers, Facts, Origin};
use tenure_ir::{Builder, Mixed, MixedList, Module, Op, Result, Value, Values, ensure};
use tenure_memref::{DimOp, LoadOp, StoreOp};
use tenure_tensor::{GenerateOp, SplatOp};

use super::{allocate_result, inline_body, replace_with_generated};

/// The sizes of the op's result, given the dynamic ones.
fn get_result_sizes(ir: &Module, op: Op, dynamic_sizes: &[Value]) -> MixedList {
    Mixed::join(ir.shape(ir.result(op, 0)), dynamic_sizes)
}

pub(super) struct Empty;

impl BufferizableOpInterface for Empty {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.set_origin(0, Origin::Undefined);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = allocate_result(b, op, &get_result_sizes(b, op, b.operands(op)), buffers)?;
        buffers.replace(b, op, &[buffer])
    }
}

pub(super) struct FromElements;

impl BufferizableOpInterface for FromElements {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = allocate_result(b, op, &[], buffers)?;
        let shape = b.shape(buffer);
        let element_count = b.operands(op).len();
        let max_size = shape.iter().max().map_or(0, |&size| size.min(element_count as i64));
        let constants: Values = (0..max_size).map(|index| tenure_arith::index(b, index)).collect();
        for operand_index in 0..element_count {
            let mut linear_index = operand_index;
            let mut indices = Values::new();
            for &size in shape.iter().rev() {
                indices.push(constants[linear_index % size as usize]);
                linear_index /= size as usize;
            }
            indices.reverse();
            StoreOp::build(b, b.operand(op, operand_index), buffer, &indices);
        }
        buffers.replace(b, op, &[buffer])
    }
}

pub(super) struct Splat;

impl BufferizableOpInterface for Splat {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let sizes = get_result_sizes(b, op, SplatOp(op).dynamic_sizes(b));
        replace_with_generated(b, op, &sizes, buffers, |b, _| SplatOp(op).input(b))
    }
}

pub(super) struct Generate;

impl BufferizableOpInterface for Generate {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let sizes = get_result_sizes(b, op, b.operands(op));
        let body = GenerateOp(op).body(b);
        replace_with_generated(b, op, &sizes, buffers, |b, indices| inline_body(b, body, indices))
    }
}

pub(super) struct Bitcast;

impl BufferizableOpInterface for Bitcast {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let ctx = b.ctx();
        let source = b.operand(op, 0);
        let result = b.result(op, 0);
        let is_supported = [source, result].into_iter().all(|value| {
            let element = b.element_type(value);
            b.ty(value).rank(ctx).is_some() && (element.is_float(ctx) || element.is_signless_integer(ctx))
        });
        ensure!(
            b,
            op,
            is_supported,
            "can be bufferized only on ranked tensors of floats and signless integers"
        );
        let sizes = DimOp::sizes(b, source);
        replace_with_generated(b, op, &sizes, buffers, |b, indices| {
            let element = LoadOp::build(b, source, indices);
            tenure_arith::BitcastOp::build(b, element, b.element_type(result))
        })
    }
}
