//! How an op on tensors becomes an op on buffers.

mod facts;
mod options;
mod rewriter;
mod type_interfaces;

pub use facts::{Access, Facts, InvalidIndex, MemrefView, Origin, Usage};
pub use options::{AllocateFn, CopyFn, Layout, MemorySpaces, OpFilter, Options};
pub use rewriter::{BufferTypes, Buffers};
use tenure_ir::{Builder, Module, Op, Result, Slice, Type, Value};
pub use type_interfaces::{MemRefElementTypeInterface, TensorLikeInterface, verify_element_type};

use crate::Interface;

/// A model states an op's facts once, and rewrites it once.
///
/// Passes follow branches, region flow, functions and calls by what the op's definition declares, so such an
/// op needs only [`ControlFlow`]. A destination-style op needs only [`describe`](Self::describe).
pub trait BufferizableOpInterface: Send + Sync {
    /// States what the op does to its tensors. Initially, `facts` says that every operand is read whole and that
    /// every result is a new buffer.
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts);

    /// The part of an operand that is [accessed on a subset](Access::on_subset) or [sliced](Facts::slices). `None` is
    /// always safe. A slice with the operand's own sizes is the whole operand, whatever its offsets.
    fn subset(&self, _ir: &Module, _op: Op, _operand: usize) -> Option<Slice> {
        None
    }

    /// The type of a tensor result's buffer. The default suits all but views and ops that choose a layout or
    /// a memory space. A view returns `None` if its source's layout does not allow it, and is then queried again
    /// for a dense copy of the source.
    fn buffer_type(&self, _ir: &Module, _op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        Some(types.default_buffer_type(result))
    }

    /// Turns the op into ops on buffers, with `b` just before it. Each tensor operand has been replaced by its
    /// buffer, copied if necessary, and the ops in its regions have been rewritten; the results are still tensors.
    /// The default keeps the op, and drops the results that are its destinations.
    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        buffers.drop_destination_results(b, op)
    }

    /// Before the analysis, replaces an op with regions that has no form on buffers by other ops on tensors. `b` is
    /// just before the op. The default does nothing.
    fn expand(&self, _b: &mut Builder, _op: Op) {}

    /// Whether the op must be rewritten although none of its operands and results is a tensor, as a global
    /// that holds a tensor must.
    fn holds_tensor(&self, _ir: &Module, _op: Op) -> bool {
        false
    }

    /// Whether no op may be inserted into the op's regions, so that copies for the nested ops go before it.
    fn forbids_insertion(&self) -> bool {
        false
    }
}

impl Interface for dyn BufferizableOpInterface {
    const NAME: &'static str = "BufferizableOpInterface";
}

/// A function is the model of a destination-style op: it states the facts, and the defaults do the rest.
impl<F: Fn(&Module, Op, &mut Facts) + Send + Sync> BufferizableOpInterface for F {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        self(ir, op, facts);
    }
}

/// The model of a branch, a function, a call, or an op with a region flow: the op stays, and the tensors that
/// pass through it become buffers. The terminators that forward values along its edges need no model.
pub struct ControlFlow;

impl BufferizableOpInterface for ControlFlow {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}
}
