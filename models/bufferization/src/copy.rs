//! `bufferization.clone` copies its operand into its result.

use tenure_bufferization::CloneOp;
use tenure_core::{BufferCopy, CopyOpInterface, RegistryBuilder};
use tenure_ir::{Module, Op};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<CloneOp, dyn CopyOpInterface>(Box::new(CopyToResult));
}

struct CopyToResult;

impl CopyOpInterface for CopyToResult {
    fn as_copy(&self, ir: &Module, op: Op) -> Option<BufferCopy> {
        Some(BufferCopy { source: ir.operand(op, 0), target: ir.result(op, 0) })
    }
}
