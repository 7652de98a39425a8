//! The `bufferization` dialect: ops that convert between tensors and buffers, and that control buffer assignment.

pub mod attribute_names;
mod boundary;
mod ownership;
mod placement;

pub use boundary::{ToBufferOp, ToTensorOp};
pub use ownership::{CloneOp, DeallocOp};
pub use placement::{AllocTensorOp, DeallocTensorOp, MaterializeInDestinationOp};

tenure_ir::dialect!("bufferization", ops: [boundary::OPS, ownership::OPS, placement::OPS]);
