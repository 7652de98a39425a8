//! MLIR's `scf` dialect: loops and branches whose bodies are regions.

mod branches;
mod forall;
mod loops;
mod parallel;
mod syntax;

pub use branches::{ExecuteRegionOp, IfOp, IndexSwitchOp, YieldOp};
pub use forall::{ForallOp, InParallelOp};
pub use loops::{ConditionOp, ForOp, WhileOp, loop_nest};
pub use parallel::{ParallelOp, ReduceOp, ReduceReturnOp};

tenure_ir::dialect!("scf", ops: [branches::OPS, loops::OPS, parallel::OPS, forall::OPS]);
