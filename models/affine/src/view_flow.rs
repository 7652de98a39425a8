//! An `affine.dma_start` accesses its source and its target until the wait on its tag.

use tenure_affine::{DmaStartOp, DmaWaitOp};
use tenure_core::{BufferViewFlowOpInterface, CompletionTag, RegistryBuilder, ViewFlow};
use tenure_ir::{Module, Op, Value};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<DmaStartOp, dyn BufferViewFlowOpInterface>(Box::new(Transfer));
}

struct Transfer;

impl BufferViewFlowOpInterface for Transfer {
    fn flow(&self, _: &Module, _: Op, _: Value) -> ViewFlow {
        ViewFlow::Outside
    }

    fn completion_tag(&self, ir: &Module, op: Op) -> Option<CompletionTag> {
        let operands = ir.operands(op);
        let tag_index = operands.iter().rposition(|&operand| ir.is_memref(operand))?;
        let is_wait = |wait| {
            // The operands of a wait are the tag, the operands of its map, and the element count.
            ir.is::<DmaWaitOp>(wait)
                && ir.attribute(wait, "tag_map") == ir.attribute(op, "tag_map")
                && ir
                    .operands(wait)
                    .split_last()
                    .is_some_and(|(_, tag)| operands[tag_index..].starts_with(tag))
        };
        Some(CompletionTag::new(ir, op, operands[tag_index], is_wait))
    }
}
