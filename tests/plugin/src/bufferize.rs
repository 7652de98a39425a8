//! How the toy ops on tensors become ops on buffers.

use tenure::core::{
    BufferTypes, BufferizableOpInterface, Buffers, ControlFlow, Facts, Origin, RegistryBuilder,
    TensorLikeInterface,
};
use tenure::ir::{Builder, Context, Mixed, MixedList, Module, Op, OpState, Result, Slice, Type, Value};

use crate::ops::{AddOp, EitherOp, ForkOp, GotoOp, HeadOp, PackOp, UnpackOp, quad_type};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<AddOp, dyn BufferizableOpInterface>(Box::new(add));
    registry.add::<HeadOp, dyn BufferizableOpInterface>(Box::new(Head));
    registry.add::<ForkOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
    registry.add::<GotoOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
    registry.add::<EitherOp, dyn BufferizableOpInterface>(Box::new(ControlFlow));
    registry.add::<PackOp, dyn BufferizableOpInterface>(Box::new(SameElements));
    registry.add::<UnpackOp, dyn BufferizableOpInterface>(Box::new(SameElements));
    registry.add_general::<dyn TensorLikeInterface>(Box::new(Quad));
}

fn add(ir: &Module, op: Op, facts: &mut Facts) {
    facts.operand(0).elementwise();
    if AddOp(op).result(ir).is_some() {
        facts.updates(1, 0).elementwise();
    }
}

struct Head;

impl BufferizableOpInterface for Head {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.slices(0, 0);
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        let sizes: MixedList = ir.shape(HeadOp(op).result(ir)).iter().copied().map(Mixed::Static).collect();
        Some(Slice::whole(&sizes))
    }

    fn buffer_type(&self, ir: &Module, _: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        Some(types.operand(0).with_shape(ir.ctx(), ir.shape(result)))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let (source, ty) = (HeadOp(op).source(b), buffers.type_of(HeadOp(op).result(b)));
        let view = OpState::like(b, op).operand(source).result(ty).build_value(b);
        buffers.replace(b, op, &[view])
    }
}

struct Quad;

impl TensorLikeInterface for Quad {
    fn buffer_type(&self, ctx: &Context, ty: Type) -> Option<Type> {
        (ty == quad_type(ctx)).then(|| ctx.memref_type(&[4], Type::F32, None, None))
    }
}

/// A quad and a tensor of four floats are the same in memory, so converting between them is free.
struct SameElements;

impl BufferizableOpInterface for SameElements {
    fn describe(&self, _: &Module, _: Op, facts: &mut Facts) {
        facts.views(0, Origin::Operand(0));
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let buffer = b.operand(op, 0);
        buffers.replace(b, op, &[buffer])
    }
}
