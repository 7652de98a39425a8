//! The models of `BufferizableOpInterface`.

use tenure_core::{BufferizableOpInterface, Buffers, ControlFlow, Facts, RegistryBuilder};
use tenure_ir::{Block, Builder, InsertPoint, Module, Op, OpType, Result, Value, Values};
use tenure_scf::{
    ConditionOp, ExecuteRegionOp, ForOp, ForallOp, IfOp, InParallelOp, IndexSwitchOp, ParallelOp, WhileOp,
    YieldOp,
};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for def in [
        ConditionOp::DEF,
        ExecuteRegionOp::DEF,
        ForOp::DEF,
        IfOp::DEF,
        IndexSwitchOp::DEF,
        WhileOp::DEF,
        YieldOp::DEF,
    ] {
        registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(ControlFlow));
    }
    registry.add::<ForallOp, dyn BufferizableOpInterface>(Box::new(Forall));
    registry.add::<InParallelOp, dyn BufferizableOpInterface>(Box::new(InParallel));
    registry.add::<ParallelOp, dyn BufferizableOpInterface>(Box::new(Parallel));
}

struct Forall;

impl BufferizableOpInterface for Forall {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        let outputs = ir.operand_range(op, "outputs").zip(ForallOp(op).shared_outs(ir));
        for (result, (operand, &argument)) in outputs.enumerate() {
            facts.updates(operand, result).shared_as(argument);
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let body = ForallOp(op).body(b);
        let rank = ForallOp(op).rank(b);
        buffers.drop_destination_results(b, op)?;
        b.set_operand_group(op, "outputs", &[]);
        b.retain_arguments(body, |index| index < rank);
        Ok(())
    }
}

struct InParallel;

impl BufferizableOpInterface for InParallel {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn forbids_insertion(&self) -> bool {
        true
    }
}

/// A loop that reduces tensors becomes a nest of `scf.for`, which is one of the orders that it allows. A reduction
/// of memrefs would combine partial results in buffers that no iteration owns.
struct Parallel;

impl BufferizableOpInterface for Parallel {
    fn describe(&self, _: &Module, _: Op, _: &mut Facts) {}

    fn expand(&self, b: &mut Builder, op: Op) {
        if !b.results(op).iter().any(|&result| b.is_tensor(result)) {
            return;
        }
        let parallel = ParallelOp(op);
        let mut loops: Vec<ForOp> = Vec::new();
        let mut point = b.point;
        let mut carried = Values::from(parallel.inits(b));
        for dim in 0..parallel.steps(b).len() {
            let bounds =
                [parallel.lower_bounds(b)[dim], parallel.upper_bounds(b)[dim], parallel.steps(b)[dim]];
            let for_op = ForOp::build_empty(&mut b.at(point), bounds, &carried);
            if !loops.is_empty() {
                let results = Values::from(b.results(for_op.0));
                YieldOp::build(&mut b.at(point), &results);
            }
            point = InsertPoint::End(for_op.body(b));
            carried = Values::from(for_op.iter_args(b));
            loops.push(for_op);
        }
        let induction_variables: Values = loops.iter().map(|for_op| for_op.induction_variable(b)).collect();
        let inner = &mut b.at(point);
        let reduce = inline_body(inner, parallel.body(inner), &induction_variables);
        let mut reduced = Values::new();
        for (index, &accumulator) in carried.iter().enumerate() {
            let combiner = inner.blocks(inner.regions(reduce)[index])[0];
            let reduce_return = inline_body(inner, combiner, &[accumulator, inner.operand(reduce, index)]);
            reduced.push(inner.operand(reduce_return, 0));
            inner.erase_op(reduce_return);
        }
        inner.erase_op(reduce);
        YieldOp::build(inner, &reduced);
        let results = Values::from(b.results(loops[0].0));
        b.replace_op(op, &results);
    }
}

/// Moves the ops of `block` to the insertion point, with `arguments` for its arguments. Returns its terminator.
fn inline_body(b: &mut Builder, block: Block, arguments: &[Value]) -> Op {
    let terminator = b.last_op(block).expect("a verified body ends in a terminator");
    let point = b.point;
    b.move_op(terminator, point);
    b.inline_block(block, arguments, terminator);
    terminator
}
