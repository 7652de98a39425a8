//! Queries and IR edits that the passes share. They import no pass.

pub(crate) mod buffer_builder;
pub(crate) mod constant_phis;
pub(crate) mod dead_ops;
pub(crate) mod effects;
pub(crate) mod frees;
pub(crate) mod masks;
pub(crate) mod size_builder;
pub(crate) mod speculation;
