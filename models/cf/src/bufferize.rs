//! The models of `BufferizableOpInterface`.

use tenure_cf::{BranchOp, CondBranchOp, SwitchOp};
use tenure_core::{BufferizableOpInterface, ControlFlow, RegistryBuilder};
use tenure_ir::OpType;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [BranchOp::DEF, CondBranchOp::DEF, SwitchOp::DEF] {
        registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(ControlFlow));
    }
}
