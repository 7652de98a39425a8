//! The `bufferization` ops whose result has the shape of their operand.

use tenure_bufferization::{CloneOp, ToBufferOp, ToTensorOp};
use tenure_core::{RegistryBuilder, ShapeOfOperand, SizeOpInterface};
use tenure_ir::OpType;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [CloneOp::DEF, ToBufferOp::DEF, ToTensorOp::DEF] {
        registry.add_for::<dyn SizeOpInterface>(def, Box::new(ShapeOfOperand(0)));
    }
}
