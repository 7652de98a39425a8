//! Trip counts of loops.

use tenure_core::{CountedLoopOpInterface, InductionVariable, Registry};
use tenure_ir::def::Edges;
use tenure_ir::{Module, Op};

/// The induction variables of `op`, if it is a counted loop.
pub(crate) fn induction_variables(
    ir: &Module,
    registry: &Registry,
    op: Op,
) -> Option<Vec<InductionVariable>> {
    registry.table::<dyn CountedLoopOpInterface>().get(ir, op)?.induction_variables(ir, op)
}

/// The number of times that the body of `op` runs, if it is a counted loop with constant bounds and steps.
pub(crate) fn constant_trip_count(ir: &Module, registry: &Registry, op: Op) -> Option<u64> {
    let mut trip_count = 1u64;
    for variable in induction_variables(ir, registry, op)? {
        trip_count = trip_count.checked_mul(variable.constant_trip_count(ir)?)?;
    }
    Some(trip_count)
}

/// Whether each execution of `op` runs its first region at least once.
pub(crate) fn is_known_to_run(ir: &Module, registry: &Registry, op: Op) -> bool {
    let Some(variables) = induction_variables(ir, registry, op) else {
        let enters_only_first_region =
            |edges: Edges| edges.iter().all(|edge| edge.from.is_some() || edge.to == Some(0));
        return ir.flow(op).is_some_and(enters_only_first_region);
    };
    // The enclosing loop is running, so its bounds are in order.
    let enclosing =
        ir.parent_op(op).and_then(|parent| induction_variables(ir, registry, parent)).unwrap_or_default();
    variables.iter().all(|variable| {
        variable.constant_trip_count(ir).is_some_and(|count| count > 0)
            || enclosing.iter().any(|outer| outer.lower == variable.lower && outer.upper == variable.upper)
    })
}
