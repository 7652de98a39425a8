//! Copies between buffers that are not contiguous.

use tenure_ir::{Builder, Op, Value};

use crate::Interface;

/// Builds a copy that MLIR compiles to loops, where `memref.copy` would call a runtime library. It is a
/// [general](crate::RegistryBuilder::add_general) model.
pub trait StridedCopyBuilder: Send + Sync {
    /// The dialect of the op that it builds. It is used only in a module that already has an op of that dialect.
    fn get_dialect(&self) -> &'static str;

    /// Copies `source` to `target`, which are ranked and have one element type. Returns `None`, having built nothing,
    /// if it does not support that type.
    fn build_copy(&self, b: &mut Builder, source: Value, target: Value) -> Option<Op>;
}

impl Interface for dyn StridedCopyBuilder {
    const NAME: &'static str = "StridedCopyBuilder";
}
