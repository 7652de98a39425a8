//! Speculative execution: whether an op may run where it did not before, and which ops must move with it.

use rustc_hash::FxHashSet;
use tenure_core::{Registry, SizeOpInterface};
use tenure_ir::{Module, Op, Traits, Value};

/// Whether `op` itself is undefined for some values of its non-constant operands. Unlike
/// [`Module::may_trap`], this accepts a division by a positive constant and a query of an existing dimension.
pub(crate) fn may_trap(ir: &Module, registry: &Registry, op: Op) -> bool {
    let get_value = || registry.table::<dyn SizeOpInterface>().get(ir, op)?.result_value(ir, op);
    ir.may_trap(op) && !get_value().is_some_and(|value| value.is_total(ir))
}

/// Whether a pure op may take its value from the enclosing op, as a loop index or a thread ID does.
pub(crate) fn is_context_dependent(ir: &Module, op: Op) -> bool {
    ir.operands(op).is_empty() && !ir.has_any_trait(op, Traits::CONSTANT)
}

/// Whether the results of `op` depend on its operands alone, and it has no effect. It may still trap.
pub(crate) fn is_pure_function(ir: &Module, op: Op) -> bool {
    ir.has_any_trait(op, Traits::PURE) && ir.regions(op).is_empty() && !is_context_dependent(ir, op)
}

/// Whether `op` can run at any point that its operands dominate, with the same results and no trap.
pub(crate) fn is_speculatable(ir: &Module, registry: &Registry, op: Op) -> bool {
    is_pure_function(ir, op) && !may_trap(ir, registry, op)
}

/// The ops that compute `roots` from values for which `is_available` holds, each after its dependencies.
///
/// A value that the regions of an op capture is a dependency of that op. Returns `None` if the slice needs an
/// unavailable block argument, an op for which `can_include` fails, or more than `max_ops` ops.
pub(crate) fn backward_slice(
    ir: &Module,
    roots: &[Value],
    max_ops: usize,
    mut is_available: impl FnMut(Value) -> bool,
    mut can_include: impl FnMut(Op) -> bool,
) -> Option<Vec<Op>> {
    enum Task {
        Visit(Value),
        Append(Op),
    }
    let mut slice = Vec::new();
    let mut visited = FxHashSet::default();
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| Task::Visit(root)).collect();
    while let Some(task) = stack.pop() {
        match task {
            Task::Append(op) => slice.push(op),
            Task::Visit(value) if is_available(value) => {}
            Task::Visit(value) => {
                let op = ir.defining_op(value)?;
                if !visited.insert(op) {
                    continue;
                }
                if visited.len() > max_ops || !can_include(op) {
                    return None;
                }
                stack.push(Task::Append(op));
                stack.extend(captured_values(ir, op).into_iter().rev().map(Task::Visit));
                stack.extend(ir.operands(op).iter().rev().copied().map(Task::Visit));
            }
        }
    }
    Some(slice)
}

/// The values that are defined outside `op` and used in its regions, once for each use.
pub(crate) fn captured_values(ir: &Module, op: Op) -> Vec<Value> {
    let mut captured = Vec::new();
    let mut inner_blocks = FxHashSet::default();
    for nested in ir.walk(op) {
        if nested != op {
            captured.extend_from_slice(ir.operands(nested));
        }
        inner_blocks.extend(ir.regions(nested).iter().flat_map(|&region| ir.blocks(region)).copied());
    }
    captured.retain(|&value| ir.defining_block(value).is_none_or(|block| !inner_blocks.contains(&block)));
    captured
}
