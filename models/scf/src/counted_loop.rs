//! The induction variables of the `scf` loops.

use tenure_core::{CountedLoopOpInterface, InductionVariable, RegistryBuilder};
use tenure_ir::{Module, Op, OpType};
use tenure_scf::{ForOp, ForallOp, ParallelOp};

pub(crate) fn register(registry: &mut RegistryBuilder) {
    registry.add::<ForOp, dyn CountedLoopOpInterface>(Box::new(For));
    registry.add::<ForallOp, dyn CountedLoopOpInterface>(Box::new(Forall));
    registry.add::<ParallelOp, dyn CountedLoopOpInterface>(Box::new(Parallel));
}

struct For;

impl CountedLoopOpInterface for For {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let op = ForOp::wrap(op);
        let bounds = [op.lower_bound(ir), op.upper_bound(ir), op.step(ir)];
        // An unsigned comparison agrees with the signed one only on non-negative values.
        let is_non_negative = |&value| ir.constant_int(value).is_some_and(|constant| constant >= 0);
        if op.unsigned(ir) && !bounds.iter().all(is_non_negative) {
            return None;
        }
        let [lower, upper, step] = bounds.map(Into::into);
        Some(vec![InductionVariable { value: op.induction_variable(ir), lower, upper, step }])
    }
}

struct Forall;

impl CountedLoopOpInterface for Forall {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let op = ForallOp::wrap(op);
        let bounds = op.bounds(ir);
        let mut variables = Vec::new();
        for (dim, &value) in op.induction_variables(ir).iter().enumerate() {
            let [lower, upper, step] = bounds.each_ref().map(|list| list[dim].into());
            variables.push(InductionVariable { value, lower, upper, step });
        }
        Some(variables)
    }
}

struct Parallel;

impl CountedLoopOpInterface for Parallel {
    fn induction_variables(&self, ir: &Module, op: Op) -> Option<Vec<InductionVariable>> {
        let mut variables = Vec::new();
        for (dim, &value) in ParallelOp::wrap(op).induction_variables(ir).iter().enumerate() {
            let [lower, upper, step] = [0, 1, 2].map(|group: usize| ir.operand_group(op, group)[dim].into());
            variables.push(InductionVariable { value, lower, upper, step });
        }
        Some(variables)
    }
}
