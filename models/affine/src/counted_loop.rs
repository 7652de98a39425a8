//! The induction variables of the `affine` loops. A lower bound is the maximum of its map's results, and an upper
//! bound the minimum.

use tenure_affine::{ForOp, ParallelOp};
use tenure_core::{CountedLoopOpInterface, IndexExpr, IndexOp, InductionVariable, RegistryBuilder};
use tenure_ir::{AffineMap, Module, Op, OpType, Value};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<ForOp, dyn CountedLoopOpInterface>(Box::new(For));
    registry.add::<ParallelOp, dyn CountedLoopOpInterface>(Box::new(Parallel));
}

struct For;

impl CountedLoopOpInterface for For {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let op = ForOp::wrap(op);
        let lower = op.lower_bound_map(ir)?;
        let upper = op.upper_bound_map(ir)?;
        Some(vec![InductionVariable {
            value: op.induction_variable(ir),
            lower: IndexExpr::from_affine(
                IndexOp::Max,
                &lower.results,
                lower.dims,
                op.lower_bound_operands(ir),
            )?,
            upper: IndexExpr::from_affine(
                IndexOp::Min,
                &upper.results,
                upper.dims,
                op.upper_bound_operands(ir),
            )?,
            step: op.step(ir).into(),
        }])
    }
}

struct Parallel;

impl CountedLoopOpInterface for Parallel {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let values = ir.arguments(ir.entry_block(ir.regions(op)[0])?);
        let op = ParallelOp::wrap(op);
        let (lower_operands, upper_operands) = op.bound_operands(ir);
        let lower = split_bounds(
            IndexOp::Max,
            op.lower_bounds_map(ir)?,
            &op.lower_bounds_groups(ir),
            lower_operands,
        )?;
        let upper = split_bounds(
            IndexOp::Min,
            op.upper_bounds_map(ir)?,
            &op.upper_bounds_groups(ir),
            upper_operands,
        )?;
        let mut variables = Vec::new();
        for (((&value, lower), upper), step) in values.iter().zip(lower).zip(upper).zip(op.steps(ir)) {
            variables.push(InductionVariable { value, lower, upper, step: step.into() });
        }
        Some(variables)
    }
}

/// One bound for each group of consecutive results of `map`, which `op` combines.
fn split_bounds(
    op: IndexOp,
    map: &AffineMap,
    group_sizes: &[i64],
    operands: &[Value],
) -> Option<Vec<IndexExpr>> {
    let mut remaining = map.results.as_slice();
    let mut bounds = Vec::new();
    for &group_size in group_sizes {
        let group = remaining.split_off(..usize::try_from(group_size).ok()?)?;
        bounds.push(IndexExpr::from_affine(op, group, map.dims, operands)?);
    }
    Some(bounds)
}
