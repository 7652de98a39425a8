//! An edge that needs a free of its own is split with a `cf.br`.

use tenure_cf::{BranchOp, CondBranchOp, SwitchOp};
use tenure_core::{BufferDeallocationOpInterface, Ownership, RegistryBuilder};
use tenure_ir::OpType;

const BRANCHES: Ownership =
    Ownership::Branches(|b, target, arguments| _ = BranchOp::build(b, target, arguments));

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [CondBranchOp::DEF, SwitchOp::DEF] {
        registry.add_for::<dyn BufferDeallocationOpInterface>(def, Box::new(BRANCHES));
    }
    registry.add_general::<dyn BufferDeallocationOpInterface>(Box::new(BRANCHES));
}
