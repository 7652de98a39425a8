//! No buffer outlives an iteration of a parallel loop. The other ops declare their `flow` and need no model.

use tenure_core::{BufferDeallocationOpInterface, Ownership, RegistryBuilder};
use tenure_ir::OpType;
use tenure_scf::{InParallelOp, ReduceOp, ReduceReturnOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [InParallelOp::DEF, ReduceOp::DEF, ReduceReturnOp::DEF] {
        registry.add_for::<dyn BufferDeallocationOpInterface>(def, Box::new(Ownership::NotForwarded));
    }
}
