//! Expansion of `bufferization.clone` into an allocation and a copy.

use tenure_ir::{Module, Op, Result};

use crate::utils::buffer_builder::BufferBuilder;

/// Replaces `clone`, and returns the op that copies.
pub(super) fn expand_clone(ir: &mut Module, buffers: &BufferBuilder, clone: Op) -> Result<Op> {
    let source = ir.operand(clone, 0);
    let ty = ir.ty(ir.result(clone, 0));
    let (target, copy) = buffers.clone_buffer(&mut ir.before(clone), source, ty)?;
    ir.replace_op(clone, &[target]);
    Ok(copy)
}
