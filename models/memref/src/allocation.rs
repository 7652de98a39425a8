//! How to free, hoist and promote the buffers of the `memref` dialect.

use tenure_core::{
    AllocationOpInterface, AllocationRequest, ArenaOpInterface, DEFAULT_HEAP, Hoisting, RegistryBuilder,
};
use tenure_ir::{Builder, Module, Op, OpState, OpType, Type, Value};
use tenure_memref::{AllocOp, AllocaOp, DeallocOp, ReallocOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<AllocOp, dyn AllocationOpInterface>(Box::new(Alloc));
    registry.add::<AllocOp, dyn ArenaOpInterface>(Box::new(Alloc));
    registry.add::<AllocaOp, dyn AllocationOpInterface>(Box::new(Alloca));
    registry.add::<ReallocOp, dyn AllocationOpInterface>(Box::new(Realloc));
}

struct Alloc;

impl AllocationOpInterface for Alloc {
    fn heap(&self) -> &'static str {
        DEFAULT_HEAP
    }

    fn free(&self, b: &mut Builder, buffer: Value) {
        DeallocOp::build(b, buffer);
    }

    fn hoisting(&self) -> Hoisting {
        Hoisting::all()
    }

    fn promote(&self, b: &mut Builder, op: Op) -> Option<Value> {
        let mut state = OpState::of::<AllocaOp>();
        state.operands(b.operand_group(op, "dynamic_sizes")).operands(b.operand_group(op, "symbols"));
        state.property("alignment", b.property(op, "alignment")).attributes(b.attribute_dictionary(op));
        Some(state.result(b.ty(b.result(op, 0))).build_value(b))
    }
}

impl ArenaOpInterface for Alloc {
    fn request(&self, ir: &Module, op: Op) -> Option<AllocationRequest> {
        let op = AllocOp::wrap(op);
        op.symbols(ir).is_empty().then(|| AllocationRequest { alignment: op.alignment(ir) })
    }

    fn allocate_arena(&self, b: &mut Builder, ty: Type, dynamic_sizes: &[Value], alignment: i64) -> Value {
        AllocOp::build(b, ty, dynamic_sizes, Some(alignment))
    }
}

struct Alloca;

impl AllocationOpInterface for Alloca {
    fn heap(&self) -> &'static str {
        "stack"
    }

    /// The end of the allocation scope frees it.
    fn free(&self, _: &mut Builder, _: Value) {}

    fn hoisting(&self) -> Hoisting {
        Hoisting::LOOPS
    }
}

struct Realloc;

impl AllocationOpInterface for Realloc {
    fn heap(&self) -> &'static str {
        DEFAULT_HEAP
    }

    fn free(&self, b: &mut Builder, buffer: Value) {
        Alloc.free(b, buffer);
    }
}
