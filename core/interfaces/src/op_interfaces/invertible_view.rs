//! Views that have an inverse, such as reshapes and casts.

use tenure_ir::{Builder, Op, Value};

use crate::Interface;

/// A view of all elements of an op's first operand. With a model, a tensor that is copied after passing through
/// the view is computed directly in the destination of that copy.
pub trait InvertibleViewOpInterface: Send + Sync {
    /// Builds a view of `tensor`, which has the result type of `op`, with the type of the first operand of `op`.
    /// It is called only if the result has a static shape.
    fn build_inverse(&self, b: &mut Builder, op: Op, tensor: Value) -> Value;
}

impl Interface for dyn InvertibleViewOpInterface {
    const NAME: &'static str = "InvertibleViewOpInterface";
}
