//! Every pass of Tenure. They know ops only through their definitions and the interfaces of `tenure-core`.
//!
//! [`bufferize()`] does the whole job, and each module holds one part of it, or a family of MLIR's own passes.

pub mod analysis;
pub mod buffer_opt;
mod bufferize;
pub mod deallocation;
pub mod lowering;
pub mod memory_limit;
pub mod memory_planning;
pub mod packing;
mod pipeline;
pub mod report;
pub mod tensor_opt;
pub mod transforms;
mod utils;
mod writable_arguments;

pub use analysis::analyze;
pub use bufferize::rewrite::rewrite;
pub use bufferize::{AnalysisCheckInterface, TypeConverter, bufferize_dialect, finalize, one_shot_bufferize};
pub use pipeline::{bufferize, bufferize_into_workspaces};
#[doc(hidden)]
pub use tenure_core;
pub use writable_arguments::mark_writable_arguments;
