//! The models of toy ops on buffers: views, allocations, copies, branches and loops.

use tenure::core::{
    AllocationOpInterface, BufferCopy, BufferDeallocationOpInterface, BufferViewFlowOpInterface,
    CopyOpInterface, CountedLoopOpInterface, Hoisting, InductionVariable, Ownership, RegistryBuilder,
    ViewOfOperand,
};
use tenure::ir::{Block, Builder, Module, Op, OpState, Value};

use crate::ops::{AllocOp, CloneOp, EitherOp, FreeOp, GotoOp, HeadOp, RepeatOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<HeadOp, dyn BufferViewFlowOpInterface>(Box::new(ViewOfOperand(0)));
    registry.add::<AllocOp, dyn AllocationOpInterface>(Box::new(Pool(Hoisting::all())));
    registry.add::<CloneOp, dyn AllocationOpInterface>(Box::new(Pool(Hoisting::empty())));
    registry.add::<GotoOp, dyn BufferDeallocationOpInterface>(Box::new(Ownership::Branches(goto)));
    registry.add::<EitherOp, dyn BufferDeallocationOpInterface>(Box::new(Ownership::Branches(goto)));
    registry.add::<CloneOp, dyn CopyOpInterface>(Box::new(CloneModel));
    registry.add::<RepeatOp, dyn CountedLoopOpInterface>(Box::new(RepeatModel));
}

fn goto(b: &mut Builder, target: Block, values: &[Value]) {
    OpState::of::<GotoOp>().operands(values).successor(target).build(b);
}

struct Pool(Hoisting);

impl AllocationOpInterface for Pool {
    fn heap(&self) -> &'static str {
        "toy"
    }

    fn free(&self, b: &mut Builder, buffer: Value) {
        OpState::of::<FreeOp>().operand(buffer).build(b);
    }

    fn clone_buffer(&self, b: &mut Builder, buffer: Value) -> Option<Value> {
        Some(OpState::of::<CloneOp>().operand(buffer).result(b.ty(buffer)).build_value(b))
    }

    fn hoisting(&self) -> Hoisting {
        self.0
    }
}

struct CloneModel;

impl CopyOpInterface for CloneModel {
    fn as_copy(&self, ir: &Module, op: Op) -> Option<BufferCopy> {
        Some(BufferCopy { source: CloneOp(op).source(ir), target: CloneOp(op).buffer(ir) })
    }
}

struct RepeatModel;

impl CountedLoopOpInterface for RepeatModel {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let value = ir.arguments(RepeatOp(op).body(ir))[0];
        let upper = RepeatOp(op).count(ir).into();
        Some(vec![InductionVariable { value, lower: 0.into(), upper, step: 1.into() }])
    }
}
