//! `linalg.softmax`.

use tenure_ir::{Module, Op, Result, are_shapes_compatible, ensure};

use crate::structured::RANKED;
use crate::verify;

tenure_ir::ops! {
    /// Computes the softmax of its input along one dimension.
    SoftmaxOp = "linalg.softmax" {
        operands { input: One = RANKED.read(), output: One = RANKED.read().written() }
        results { result: Many = RANKED_TENSOR }
        properties { dimension: I64 }
        format: "@attrs dimension($dimension) ins($input : #input) outs($output : #output) {-> #result}",
        verify: verify_softmax,
    }
}

fn verify_softmax(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let view = SoftmaxOp(op);
    let input = view.input(ir);
    let output = view.output(ir);
    let are_compatible = are_shapes_compatible(ir.shape(input), ir.shape(output))
        && ir.ty(input).element(ctx) == ir.ty(output).element(ctx);
    ensure!(ir, op, are_compatible, "requires its input and output to have the same shape and element type");
    let is_valid = (0..ir.shape(input).len() as i64).contains(&view.dimension(ir));
    ensure!(ir, op, is_valid, "requires a dimension that its input has");
    verify::verify_destinations(ir, op, &[output])
}
