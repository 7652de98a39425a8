//! Expansion of `memref.realloc` into a view of its source if that is large enough, and else a larger copy.

use smallvec::SmallVec;
use tenure_arith::{CmpIOp, CmpIPredicate, materialize};
use tenure_ir::{Builder, Mixed, Module, Op, Result, Slice, Value, Values};
use tenure_memref::{DimOp, ReallocOp, ReinterpretCastOp, SubViewOp};
use tenure_scf::IfOp;

use crate::utils::buffer_builder::BufferBuilder;

/// Replaces `realloc`. With `frees_source`, the branch that copies also frees the old buffer.
pub(crate) fn expand_realloc(
    ir: &mut Module,
    buffers: &BufferBuilder,
    realloc: ReallocOp,
    frees_source: bool,
) -> Result {
    let op = Op::from(realloc);
    let source = realloc.source(ir);
    let result = ir.result(op, 0);
    let ty = ir.ty(result);
    let dynamic_size = Values::from(&ir.operands(op)[1..]);
    let alignment = ir.property(op, "alignment").and_then(|bytes| bytes.as_int(ir.ctx()));
    let buffers = buffers.clone().with_min_alignment(alignment);

    let b = &mut ir.before(op);
    let old_size = DimOp::size(b, source, 0);
    let new_size = dynamic_size.first().map_or(Mixed::Static(b.shape(result)[0]), |&size| size.into());
    let old_size_value = materialize(b, old_size);
    let new_size_value = materialize(b, new_size);
    let grows = CmpIOp::build(b, CmpIPredicate::Ult, old_size_value, new_size_value);
    // The branch that never runs must verify too, so a slice that is out of bounds gets a dynamic size.
    let copied_size = match (old_size, new_size) {
        (Mixed::Static(old), Mixed::Static(new)) if old > new => old_size_value.into(),
        _ => old_size,
    };

    let build_larger_copy = |b: &mut Builder| -> Result<Value> {
        let larger = buffers.allocate(b, ty, &dynamic_size)?;
        // No slice of an empty buffer verifies.
        if new_size != Mixed::Static(0) {
            let prefix = SubViewOp::build(b, larger, &prefix_slice(copied_size));
            buffers.copy(b, source, prefix)?;
        }
        if frees_source {
            buffers.free(b, source);
        }
        Ok(larger)
    };
    let mut larger = Ok(source);
    let branch = IfOp::build(
        b,
        grows,
        |b| {
            larger = build_larger_copy(b);
            SmallVec::from([*larger.as_ref().unwrap_or(&source)])
        },
        |b| SmallVec::from([ReinterpretCastOp::build(b, source, ty, &prefix_slice(new_size))]),
    );
    larger?;
    let resized = ir.result(branch.into(), 0);
    ir.replace_op(op, &[resized]);
    Ok(())
}

/// The first `size` elements of a one-dimensional buffer.
fn prefix_slice(size: Mixed) -> Slice {
    Slice::contiguous(SmallVec::from([Mixed::Static(0)]), SmallVec::from([size]))
}
