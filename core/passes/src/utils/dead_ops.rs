//! Worklist removal of the ops that a transformation left dead.
//!
//! An erased op adds the ops that define its operands to the worklist, so the time is linear in the erased IR and
//! the rest of the module is never visited. The `--cse` and `--canonicalize` passes sweep a whole module instead.

use tenure_ir::{Module, Op, Traits};

/// Erases each of `roots` that [is dead](Module::is_dead), and each op that becomes dead as a consequence.
/// Roots are visited last to first, and may be erased already. Returns the number of erased ops.
pub(crate) fn erase_dead_ops(ir: &mut Module, roots: impl IntoIterator<Item = Op>) -> usize {
    erase_dead_ops_if(ir, roots, |_, _| true)
}

/// As [`erase_dead_ops`], but erases only the ops that `is_erasable` accepts.
pub(crate) fn erase_dead_ops_if(
    ir: &mut Module,
    roots: impl IntoIterator<Item = Op>,
    is_erasable: impl Fn(&Module, Op) -> bool,
) -> usize {
    let mut worklist = Vec::from_iter(roots);
    let mut erased_count = 0;
    while let Some(op) = worklist.pop() {
        if ir.is_erased(op) || !is_erasable(ir, op) || !ir.is_dead(op) || is_in_fixed_body(ir, op) {
            continue;
        }
        for nested_op in ir.walk(op) {
            worklist.extend(ir.operands(nested_op).iter().filter_map(|&operand| ir.defining_op(operand)));
        }
        ir.erase_op(op);
        erased_count += 1;
    }
    erased_count
}

/// Whether the parent of `op` forbids adding or removing ops in its body.
pub(crate) fn is_in_fixed_body(ir: &Module, op: Op) -> bool {
    ir.parent_op(op).is_some_and(|parent| ir.has_any_trait(parent, Traits::FIXED_BODY))
}
