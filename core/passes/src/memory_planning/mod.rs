//! Static memory planning: buffers share memory wherever that does not raise the peak.
//!
//! [`reuse_buffers`] and [`plan_memory`] run after deallocation. They change *temporaries*: allocations that are freed
//! in their own block. No op may access a temporary after its free, not even asynchronously or through a captured
//! address, and both passes only lengthen lifetimes, so they need no escape analysis.

mod arena;
mod headroom;
mod partition;
mod plan;
mod profile;
mod reuse;
pub mod workspace;

pub use plan::plan_memory;
pub use reuse::reuse_buffers;
