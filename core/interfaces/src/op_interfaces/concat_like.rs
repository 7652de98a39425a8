//! Ops that copy whole tensors into a new one, such as a concatenation or a pad.

use tenure_ir::{Builder, Mixed, Module, Op, Shape, Value};

use crate::Interface;

/// An op that copies its leading operands, the *sources*, into disjoint slices of its one result. With a model,
/// the sources are computed directly in those slices.
pub trait ConcatLikeOpInterface: Send + Sync {
    /// The offsets of each source in the result. Returns `None` unless they are static, and the sizes of any one
    /// source determine those of the result and of all other sources.
    fn get_source_offsets(&self, ir: &Module, op: Op) -> Option<Vec<Shape>>;

    /// Whether each element of the result comes from a source.
    fn sources_cover_result(&self) -> bool;

    /// Builds the result of `op` with undefined elements in the slices of the sources, given the `source_sizes` of
    /// one source. It may use the values that the regions of `op` capture, but not the operands of `op`.
    fn build_init_tensor(&self, b: &mut Builder, op: Op, source_sizes: &[Mixed]) -> Value;
}

impl Interface for dyn ConcatLikeOpInterface {
    const NAME: &'static str = "ConcatLikeOpInterface";
}
