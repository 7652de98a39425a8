//! MLIR's optimizations on buffers: moving allocations and frees, and changing how functions return buffers.
//!
//! Hoisting and stack promotion move an allocation up the function's tree of blocks. The edges on the
//! path, the operands of the allocation and the extent of its aliases each limit the move to a depth in that tree.
//! No limit needs a walk along the path, so a function takes near-linear time at any nesting depth.

mod allocation_liveness;
mod allocation_site;
mod block_tree;
mod drop_equivalent_results;
mod hoist;
mod hoist_group;
mod out_params;
mod promote_to_stack;
pub(crate) mod signature;

pub use allocation_liveness::optimize_allocation_liveness;
pub use drop_equivalent_results::drop_equivalent_buffer_results;
pub use hoist::{hoist_buffers, hoist_buffers_out_of_loops};
pub(crate) use hoist_group::gather_allocations;
pub use out_params::{OutParamOptions, buffer_results_to_out_params};
pub(crate) use out_params::{get_default_heap_request, get_result_sizes};
pub use promote_to_stack::{StackLimits, promote_buffers_to_stack};
