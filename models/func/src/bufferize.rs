//! The models of `BufferizableOpInterface`.

use tenure_core::{BufferizableOpInterface, ControlFlow, RegistryBuilder};
use tenure_func::{CallIndirectOp, CallOp, FuncOp, ReturnOp};
use tenure_ir::OpType;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [CallIndirectOp::DEF, CallOp::DEF, FuncOp::DEF, ReturnOp::DEF] {
        registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(ControlFlow));
    }
}
