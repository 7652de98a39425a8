//! The ops that derive a view from a buffer, take its address, or access it asynchronously.

use tenure_core::{
    BufferViewFlowOpInterface, CompletionTag, OutsideMemory, RegistryBuilder, ViewFlow, ViewOfOperand,
};
use tenure_ir::{Module, Op, OpType, Type, Value};
use tenure_memref as memref;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    let views = [
        memref::AssumeAlignmentOp::DEF,
        memref::CastOp::DEF,
        memref::CollapseShapeOp::DEF,
        memref::ExpandShapeOp::DEF,
        memref::ExtractStridedMetadataOp::DEF,
        memref::MemorySpaceCastOp::DEF,
        memref::ReinterpretCastOp::DEF,
        memref::ReshapeOp::DEF,
        memref::SubViewOp::DEF,
        memref::TransposeOp::DEF,
    ];
    for def in views {
        registry.add_for::<dyn BufferViewFlowOpInterface>(def, Box::new(ViewOfOperand(0)));
    }
    registry.add::<memref::ViewOp, dyn BufferViewFlowOpInterface>(Box::new(ByteView));
    registry.add::<memref::DistinctObjectsOp, dyn BufferViewFlowOpInterface>(Box::new(DistinctObjects));
    registry.add::<memref::ExtractAlignedPointerAsIndexOp, dyn BufferViewFlowOpInterface>(Box::new(Address));
    registry.add::<memref::DmaStartOp, dyn BufferViewFlowOpInterface>(Box::new(Transfer));
    for def in [memref::GetGlobalOp::DEF, memref::LoadOp::DEF] {
        registry.add_for::<dyn BufferViewFlowOpInterface>(def, Box::new(OutsideMemory));
    }
}

struct ByteView;

impl BufferViewFlowOpInterface for ByteView {
    fn flow(&self, ir: &Module, op: Op, _: Value) -> ViewFlow {
        let source = ir.operand(op, 0);
        let shift = ir.operand(op, 1);
        if ir.constant_int(shift) == Some(0) { ViewFlow::View(source) } else { ViewFlow::Shifted(source) }
    }
}

struct DistinctObjects;

impl BufferViewFlowOpInterface for DistinctObjects {
    fn flow(&self, ir: &Module, op: Op, result: Value) -> ViewFlow {
        ViewFlow::View(ir.operand(op, ir.position(result)))
    }
}

struct Address;

impl BufferViewFlowOpInterface for Address {
    fn flow(&self, _: &Module, _: Op, _: Value) -> ViewFlow {
        ViewFlow::Outside
    }

    /// An address that is only compared gives no access to the buffer.
    fn captures(&self, ir: &Module, op: Op) -> bool {
        let is_comparison = |user| {
            ir.has_any_trait(user, tenure_ir::Traits::PURE) && ir.types(ir.results(user)).eq([Type::I1])
        };
        !ir.users(ir.result(op, 0)).all(is_comparison)
    }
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
            // The operands of a wait are the tag, its indices, and the element count.
            ir.is::<memref::DmaWaitOp>(wait)
                && ir
                    .operands(wait)
                    .split_last()
                    .is_some_and(|(_, tag)| operands[tag_index..].starts_with(tag))
        };
        Some(CompletionTag::new(ir, op, operands[tag_index], is_wait))
    }
}
