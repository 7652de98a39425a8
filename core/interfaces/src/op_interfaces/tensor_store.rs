//! Ops that copy a tensor into a memref.

use tenure_ir::{Builder, Module, Op, Use, Value};

use crate::Interface;

/// The operands of a copy from a tensor into a memref of the same shape.
#[derive(Clone, Copy, Debug)]
pub struct TensorStore {
    /// The tensor that is read.
    pub source: Use,
    /// The memref that is overwritten.
    pub destination: Use,
}

/// An op that may store a tensor in a memref. With a model, the tensor is computed directly in that memref.
pub trait TensorStoreOpInterface: Send + Sync {
    /// The operands of `op`, if it is such a store and promises that no tensor is a view of the memref.
    fn as_exclusive_store(&self, ir: &Module, op: Op) -> Option<TensorStore>;

    /// Builds a writable tensor in the memref of `op`, with the type of the source. The tensor takes over the
    /// promise of `op` to be the only one.
    fn build_destination_tensor(&self, b: &mut Builder, op: Op) -> Value;
}

impl Interface for dyn TensorStoreOpInterface {
    const NAME: &'static str = "TensorStoreOpInterface";
}
