//! Analyses that the passes share. They only read the IR, and import no pass.

pub mod alias;
pub(crate) mod call_graph;
pub(crate) mod cfg;
pub(crate) mod dependence_graph;
pub(crate) mod in_place;
pub(crate) mod live_intervals;
pub(crate) mod liveness;
pub(crate) mod memory_pressure;
pub(crate) mod symbolic_size;
pub(crate) mod trip_count;

pub use in_place::{Analysis, Cause, Decision, analyze};
