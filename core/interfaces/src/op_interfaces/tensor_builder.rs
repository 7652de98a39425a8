//! Building tensor ops from passes, which do not depend on the `tensor` dialect.

use tenure_ir::{Builder, Mixed, MixedList, Slice, Type, Value};

use crate::Interface;

/// Builds basic ops on tensors. It is a [general](crate::RegistryBuilder::add_general) model, and the passes that
/// need it do nothing if none is registered.
pub trait TensorBuilder: Send + Sync {
    /// The sizes of a ranked `tensor`.
    fn sizes(&self, b: &mut Builder, tensor: Value) -> MixedList;

    /// A tensor of type `ty` with undefined elements. `sizes` has one entry for each dimension.
    fn empty(&self, b: &mut Builder, ty: Type, sizes: &[Mixed]) -> Value;

    /// A tensor of the static type `ty` in which each element is `element`.
    fn splat(&self, b: &mut Builder, element: Value, ty: Type) -> Value;

    /// The `slice` of `source`, with type `ty`, which may omit unit dimensions.
    fn extract_slice(&self, b: &mut Builder, source: Value, slice: &Slice, ty: Type) -> Value;

    /// `destination` with `source` in its `slice`.
    fn insert_slice(&self, b: &mut Builder, source: Value, destination: Value, slice: &Slice) -> Value;
}

impl Interface for dyn TensorBuilder {
    const NAME: &'static str = "TensorBuilder";
}
