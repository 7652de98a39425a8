//! Ops that copy whole tensors into slices of a larger one.

use tenure_core::{BufferizableOpInterface, Buffers, Facts};
use tenure_ir::{Builder, InsertPoint, Mixed, Module, Op, Result, Slice, Values};
use tenure_memref::DimOp;
use tenure_tensor::ConcatOp;

use super::{allocate_result, copy_to_slice};

const SOURCE: usize = 0;
const DEST: usize = 1;

/// The model of `tensor.insert_slice`, and of `tensor.parallel_insert_slice`, which has no result.
pub(super) struct InsertSlice;

fn overwrites_whole_destination(ir: &Module, op: Op) -> bool {
    let dest = ir.operand(op, DEST);
    ir.ty(ir.operand(op, SOURCE)) == ir.ty(dest)
        && Slice::of(ir, op) == Slice::whole(&Mixed::join(ir.shape(dest), &[]))
}

impl BufferizableOpInterface for InsertSlice {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        let dest = if ir.results(op).is_empty() { facts.operand(DEST) } else { facts.updates(DEST, 0) };
        dest.written().without_read().copied_from(SOURCE);
        if !overwrites_whole_destination(ir, op) {
            dest.on_subset();
        }
    }

    fn subset(&self, ir: &Module, op: Op, _: usize) -> Option<Slice> {
        Some(Slice::of(ir, op))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let source = b.operand(op, SOURCE);
        let dest = b.operand(op, DEST);
        let is_parallel = b.results(op).is_empty();
        if !buffers.is_already_in_place(op) {
            if is_parallel && let Some(terminator) = b.parent_op(op) {
                b.point = InsertPoint::Before(terminator);
            }
            copy_to_slice(b, op, source, dest, &Slice::of(b, op), buffers)?;
        }
        buffers.replace(b, op, if is_parallel { &[] } else { std::slice::from_ref(&dest) })
    }
}

pub(super) struct Concat;

impl BufferizableOpInterface for Concat {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let inputs = Values::from(b.operands(op));
        let (slices, sizes) = ConcatOp(op).build_input_slices(b, DimOp::sizes);
        let buffer = allocate_result(b, op, &sizes, buffers)?;
        for (&input, slice) in inputs.iter().zip(&slices) {
            copy_to_slice(b, op, input, buffer, slice, buffers)?;
        }
        buffers.replace(b, op, &[buffer])
    }
}
