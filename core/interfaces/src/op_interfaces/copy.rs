//! Ops that copy one buffer into another.

use tenure_ir::{Module, Op, Value};

use crate::Interface;

/// The two memrefs of a copy. They have the same shape and element type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BufferCopy {
    /// The memref that is read.
    pub source: Value,
    /// The memref that is overwritten: an operand, or a result that the op allocates.
    pub target: Value,
}

/// Describes an op that copies each element of a memref unchanged, and accesses no other memory.
pub trait CopyOpInterface: Send + Sync {
    /// The memrefs of the copy; `None` if `op` is not one, for example because it converts the elements.
    fn as_copy(&self, ir: &Module, op: Op) -> Option<BufferCopy>;
}

impl Interface for dyn CopyOpInterface {
    const NAME: &'static str = "CopyOpInterface";
}

/// The model of an op that copies operand 0 to operand 1 if they are memrefs of the same element type.
pub struct CopyBetweenOperands;

impl CopyOpInterface for CopyBetweenOperands {
    fn as_copy(&self, ir: &Module, op: Op) -> Option<BufferCopy> {
        let [source, target] = *ir.operands(op) else { return None };
        let element_type = |value| ir.ty(value).element(ir.ctx());
        let is_copy =
            ir.is_memref(source) && ir.is_memref(target) && element_type(source) == element_type(target);
        is_copy.then_some(BufferCopy { source, target })
    }
}
