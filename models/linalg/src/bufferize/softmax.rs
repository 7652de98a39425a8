//! `linalg.softmax`. MLIR has no lowering for it, so where the output must lower unchanged, as under `--bufferize`,
//! it is expanded into structured ops.

use tenure_arith::{AddFOp, ConstantOp, DivFOp, MaxNumFOp, SubFOp};
use tenure_core::{BufferizableOpInterface, Buffers, Facts};
use tenure_ir::{AffineMap, Builder, Mixed, Module, Op, OpState, Result, Value, Values, ensure};
use tenure_linalg::{FillOp, GenericOp, IteratorType, SoftmaxOp};
use tenure_math::ExpOp;
use tenure_memref::{DimOp, identity_type};

pub(super) struct Softmax;

impl BufferizableOpInterface for Softmax {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        if !ir.results(op).is_empty() {
            facts.overwrites(1, 0);
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        if !buffers.options().expand_unlowerable_ops {
            return buffers.drop_destination_results(b, op);
        }
        let ctx = b.ctx();
        let input = SoftmaxOp(op).input(b);
        let output = SoftmaxOp(op).output(b);
        let axis = SoftmaxOp(op).dimension(b) as usize;
        let element = b.ty(input).element_or_self(ctx);
        ensure!(b, op, element.is_float(ctx), "cannot be expanded: its element type is not a float");

        let mut sizes = DimOp::sizes(b, input);
        let reduction = AxisReduction { rank: sizes.len() as u32, axis: axis as u32 };
        sizes.remove(axis);
        let (shape, dynamic_sizes) = Mixed::split(&sizes);
        let reduced = buffers.allocate(b, identity_type(ctx, b.ty(output), &shape), &dynamic_sizes)?;
        let negative_infinity = ConstantOp::build(b, ctx.float_attr(element, f64::NEG_INFINITY));
        let zero = ConstantOp::build(b, ctx.float_attr(element, 0.0));

        reduction.build_reduce(b, input, reduced, negative_infinity, MaxNumFOp::build);
        reduction.build_broadcast(b, input, reduced, output, |b, x, max| {
            let shifted = SubFOp::build(b, x, max);
            OpState::of::<ExpOp>().operand(shifted).result(b.ty(x)).build_value(b)
        });
        reduction.build_reduce(b, output, reduced, zero, AddFOp::build);
        reduction.build_broadcast(b, output, reduced, output, DivFOp::build);
        buffers.replace(b, op, &[output])
    }
}

type BuildBinaryFn = fn(&mut Builder, Value, Value) -> Value;

/// A reduction of a buffer along `axis`. The buffer `reduced` has all other dimensions.
struct AxisReduction {
    rank: u32,
    axis: u32,
}

impl AxisReduction {
    /// The indexing maps of a full operand and of the reduced one.
    fn get_maps(&self) -> [AffineMap; 2] {
        let parallel_dims = (0..self.rank).filter(|&dim| dim != self.axis);
        [AffineMap::identity(self.rank), AffineMap::projection(self.rank, parallel_dims)]
    }

    fn build_reduce(
        &self,
        b: &mut Builder,
        input: Value,
        reduced: Value,
        identity: Value,
        combine: BuildBinaryFn,
    ) {
        let mut iterators = vec![IteratorType::Parallel; self.rank as usize];
        iterators[self.axis as usize] = IteratorType::Reduction;
        FillOp::build(b, identity, reduced);
        let body = |b: &mut Builder, elements: &[Value]| Values::from([combine(b, elements[0], elements[1])]);
        GenericOp::build(b, &[input], &[reduced], &self.get_maps(), &iterators, body);
    }

    /// Combines each element of `input` with its element of `reduced`, into `output`.
    fn build_broadcast(
        &self,
        b: &mut Builder,
        input: Value,
        reduced: Value,
        output: Value,
        combine: BuildBinaryFn,
    ) {
        let [full_map, reduced_map] = self.get_maps();
        let maps = [full_map.clone(), reduced_map, full_map];
        let iterators = vec![IteratorType::Parallel; self.rank as usize];
        let body = |b: &mut Builder, elements: &[Value]| Values::from([combine(b, elements[0], elements[1])]);
        GenericOp::build(b, &[input, reduced], &[output], &maps, &iterators, body);
    }
}
