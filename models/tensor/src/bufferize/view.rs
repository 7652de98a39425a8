//! Ops whose result is a view of their source's buffer, where its layout allows that.

use std::iter::repeat_n;

use tenure_core::{BufferTypes, BufferizableOpInterface, Buffers, Facts, Layout, Origin};
use tenure_ir::shaped::Reassociation;
use tenure_ir::{Builder, Mixed, Module, Op, OpState, Result, Shape, Slice, Type, Value};
use tenure_memref::{self as memref, has_identity_layout};
use tenure_tensor::{CollapseShapeOp, ExpandShapeOp};

pub(super) struct Cast;

impl BufferizableOpInterface for Cast {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.views(0, Origin::Operand(0));
    }

    fn buffer_type(&self, ir: &Module, _: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let ctx = ir.ctx();
        let source = types.operand(0);
        let tensor = ir.ty(result);
        match (source.rank(ctx), tensor.shape(ctx)) {
            (Some(_), Some(shape)) => Some(source.with_shape(ctx, shape)),
            _ => Some(Layout::FullyDynamic.memref_type(ctx, tensor, source.memory_space(ctx))),
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let view = memref::CastOp::build(b, b.operand(op, 0), buffers.type_of(b.result(op, 0)));
        buffers.replace(b, op, &[view])
    }
}

pub(super) struct ExtractSlice;

impl BufferizableOpInterface for ExtractSlice {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.slices(0, 0);
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        Some(Slice::of(ir, op))
    }

    fn buffer_type(&self, ir: &Module, op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        memref::SubViewOp::result_type(ir.ctx(), types.operand(0), &Slice::of(ir, op), ir.shape(result))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let view = OpState::mirroring::<memref::SubViewOp>(b, op)
            .result(buffers.type_of(b.result(op, 0)))
            .build_value(b);
        buffers.replace(b, op, &[view])
    }
}

/// The expanded shape as a memref must state it: if there are no groups, all sizes are one.
fn get_grouped_shape(groups: &Reassociation, expanded: &[i64]) -> Shape {
    if groups.groups().len() == 0 { Shape::from_iter(repeat_n(1, expanded.len())) } else { expanded.into() }
}

pub(super) struct ExpandShape;

impl BufferizableOpInterface for ExpandShape {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.views(0, Origin::Reshape(0));
    }

    fn buffer_type(&self, ir: &Module, op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let groups = ExpandShapeOp(op).reassociation(ir);
        memref::ExpandShapeOp::result_type(ir.ctx(), types.operand(0), &groups, ir.shape(result))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let groups = ExpandShapeOp(op).reassociation(b);
        let result = b.result(op, 0);
        let shape = get_grouped_shape(&groups, b.shape(result));
        let sizes = match groups.groups().len() {
            0 => Mixed::join(&shape, &[]),
            _ => ExpandShapeOp(op).sizes(b),
        };
        let view = memref::ExpandShapeOp::build(b, b.operand(op, 0), &groups, &shape, &sizes);
        let view = memref::CastOp::build(b, view, buffers.type_of(result));
        buffers.replace(b, op, &[view])
    }
}

pub(super) struct CollapseShape;

impl BufferizableOpInterface for CollapseShape {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.views(0, Origin::Reshape(0));
    }

    fn buffer_type(&self, ir: &Module, op: Op, _: Value, types: &dyn BufferTypes) -> Option<Type> {
        let source = types.operand(0);
        let groups = CollapseShapeOp(op).reassociation(ir);
        if !memref::CollapseShapeOp::is_always_valid(ir.ctx(), source, &groups) {
            return None;
        }
        memref::CollapseShapeOp::result_type(ir.ctx(), source, &groups)
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let source = b.operand(op, 0);
        let groups = CollapseShapeOp(op).reassociation(b);
        let grouped = b.ty(source).with_shape(b.ctx(), &get_grouped_shape(&groups, b.shape(source)));
        let source = memref::CastOp::build(b, source, grouped);
        let view = memref::CollapseShapeOp::build(b, source, &groups);
        buffers.replace(b, op, &[view])
    }
}

pub(super) struct Reshape;

impl BufferizableOpInterface for Reshape {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.views(0, Origin::Reshape(0));
        facts.operand(0).requires_dense();
    }

    fn buffer_type(&self, ir: &Module, _: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let ctx = ir.ctx();
        let source = types.operand(0);
        has_identity_layout(ctx, source)
            .then(|| Layout::Identity.memref_type(ctx, ir.ty(result), source.memory_space(ctx)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let view =
            memref::ReshapeOp::build(b, b.operand(op, 0), b.operand(op, 1), buffers.type_of(b.result(op, 0)));
        buffers.replace(b, op, &[view])
    }
}
