//! The sizes that `scf.if` selects between.

use tenure_core::{IndexExpr, RegistryBuilder, SizeOpInterface};
use tenure_ir::{Module, Op, Value};
use tenure_scf::IfOp;

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<IfOp, dyn SizeOpInterface>(Box::new(If));
}

struct If;

impl SizeOpInterface for If {
    fn result_dim(&self, ir: &Module, op: Op, result: Value, dim: usize) -> Option<IndexExpr> {
        let get_yielded_dim = |region_index: usize| {
            let terminator = ir.exits(ir.regions(op)[region_index]).next()?;
            IndexExpr::dim(ir, ir.operand(terminator, ir.position(result)), dim)
        };
        Some(IndexExpr::select(ir, ir.operand(op, 0), get_yielded_dim(0)?, get_yielded_dim(1)?))
    }
}
