//! MLIR's `affine` dialect: loops, conditions and accesses whose indices are affine expressions.

mod access;
mod control;
mod dma;
mod index;
mod inputs;
mod parallel;

pub use access::{LoadOp, PrefetchOp, StoreOp, VectorLoadOp, VectorStoreOp};
pub use control::{ForOp, IfOp, YieldOp};
pub use dma::{DmaStartOp, DmaWaitOp};
pub use index::{ApplyOp, DelinearizeIndexOp, LinearizeIndexOp, MaxOp, MinOp};
pub use parallel::ParallelOp;

tenure_ir::dialect!("affine", ops: [access::OPS, control::OPS, dma::OPS, index::OPS, parallel::OPS]);
