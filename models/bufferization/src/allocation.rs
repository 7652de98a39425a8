//! A clone is on the heap of `memref.alloc`. It reads its operand, so it cannot be hoisted.

use tenure_bufferization::CloneOp;
use tenure_core::{AllocationOpInterface, DEFAULT_HEAP, RegistryBuilder};
use tenure_ir::{Builder, Value};
use tenure_memref::DeallocOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<CloneOp, dyn AllocationOpInterface>(Box::new(Cloned));
}

struct Cloned;

impl AllocationOpInterface for Cloned {
    fn heap(&self) -> &'static str {
        DEFAULT_HEAP
    }

    fn free(&self, b: &mut Builder, buffer: Value) {
        DeallocOp::build(b, buffer);
    }
}
