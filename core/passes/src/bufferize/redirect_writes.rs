//! Making displaced [required writes](crate::analysis::in_place::required_writes) reach observable memory.
//!
//! On a conflict the analysis gives the write a new buffer, which keeps every value but hides the write. So the
//! readers are moved instead, in two steps with an analysis in between:
//!
//! 1. The root is copied at its definition, and all other uses take the copy. Each required write gets its own
//!    views of the root. It overwrites its whole destination, so its result does not change.
//! 2. If the writes still conflict, it is with each other's results. Those are replaced by the written values.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_bufferization::AllocTensorOp;
use tenure_core::{Session, Usage};
use tenure_ir::{EntityRef, Mapping, Module, Op, Traits, Use, Value};

use crate::analysis::in_place::linear_ir::ValueOrigin;
use crate::analysis::in_place::required_writes::RequiredWrites;
use crate::analysis::in_place::{Analysis, AnalyzedFunction, Cause};

/// A required write, in terms of the IR.
struct Write {
    destination: Use,
    /// The operand that it copies to its whole destination.
    source: Option<Use>,
    /// The operand that each view between the root and the destination is a view of, from the last view on.
    view_operands: Vec<Use>,
}

/// Observable memory with a displaced write, and all required writes to it.
struct DisplacedRoot {
    root: Value,
    writes: Vec<Write>,
}

/// The copies that were inserted, for their remarks.
#[derive(Default)]
pub(super) struct SavedDestinations(pub FxHashSet<Op>);

#[derive(Default)]
pub(super) struct WriteRedirector {
    /// How many of the two steps each root has had.
    step_counts: FxHashMap<Value, usize>,
}

impl WriteRedirector {
    /// Applies the next step to each root with a displaced write. Returns whether the IR changed.
    pub(super) fn run(&mut self, ir: &mut Module, analysis: &Analysis, session: &mut Session) -> bool {
        let mut has_changed = false;
        let first_new_op = ir.op_capacity();
        for analyzed in analysis.functions() {
            for displaced in find_displaced_roots(ir, analyzed) {
                let step_count = self.step_counts.entry(displaced.root).or_default();
                match *step_count {
                    0 => split_root(ir, &displaced),
                    1 => replace_results(ir, &displaced),
                    _ => continue,
                }
                *step_count += 1;
                has_changed = true;
            }
        }
        let new_ops = (first_new_op..ir.op_capacity()).map(Op::new);
        session.state::<SavedDestinations>().0.extend(new_ops.filter(|&op| ir.is::<AllocTensorOp>(op)));
        has_changed
    }
}

fn find_displaced_roots(ir: &Module, analyzed: &AnalyzedFunction) -> Vec<DisplacedRoot> {
    let Some(required_writes) = RequiredWrites::new(analyzed, &|_| false) else { return Vec::new() };
    let function = &analyzed.function;
    let mut roots = Vec::new();
    let mut root_indices = FxHashMap::default();
    for &write in &function.required_writes {
        let Some(view) = required_writes.resolve_use(write) else { continue };
        let root = &function.values[view.root];
        // An argument is subject to these two rules, so moving its readers would not help.
        let is_forbidden = matches!(root.origin, ValueOrigin::Argument { .. })
            && matches!(analyzed.decisions.uses[write].cause(), Some(Cause::Parallel | Cause::Requested));
        if view.is_displaced
            && !is_forbidden
            && root.ty.as_tensor(ir.ctx()).is_some()
            && let Some(value) = root.ir_value.expand()
        {
            root_indices.entry(view.root).or_insert_with(|| {
                roots.push(DisplacedRoot { root: value, writes: Vec::new() });
                roots.len() - 1
            });
        }
    }
    for &write in &function.required_writes {
        let Some(view) = required_writes.resolve_use(write) else { continue };
        let Some(&index) = root_indices.get(&view.root) else { continue };
        let tensor_use = &function.uses[write];
        let source = function.copy_source(write).map(|source| function.uses[source].operand);
        let overwrites_destination =
            source.is_some() && !tensor_use.usage.intersects(Usage::READS | Usage::SUBSET);
        let view_operands: Vec<Use> = required_writes
            .trace_views(view)
            .iter()
            .map(|&(_, source)| function.uses[source].operand)
            .collect();
        let can_clone_views = view_operands.iter().all(|&operand| is_clonable_view(ir, ir.user(operand)));
        if tensor_use.value == view.root || (overwrites_destination && can_clone_views) {
            let source = if overwrites_destination { source } else { None };
            roots[index].writes.push(Write { destination: tensor_use.operand, source, view_operands });
        }
    }
    roots.retain(|root| !root.writes.is_empty());
    roots
}

fn is_clonable_view(ir: &Module, op: Op) -> bool {
    ir.has_any_trait(op, Traits::PURE) && ir.results(op).len() == 1
}

fn split_root(ir: &mut Module, displaced: &DisplacedRoot) {
    let root = displaced.root;
    let mut kept_uses = FxHashSet::default();
    for write in &displaced.writes {
        let mut destination = root;
        for &operand in write.view_operands.iter().rev() {
            let view = ir.user(operand);
            let index = ir.use_position(operand);
            let clone = ir.before(ir.user(write.destination)).clone_op(view, &mut Mapping::default());
            ir.set_operand(clone, index, destination);
            kept_uses.insert(ir.operand_use(clone, index));
            destination = ir.result(clone, 0);
        }
        ir.set_use(write.destination, destination);
        kept_uses.insert(write.destination);
    }
    copy_for_other_uses(ir, root, &kept_uses);
}

fn replace_results(ir: &mut Module, displaced: &DisplacedRoot) {
    for write in &displaced.writes {
        let (Some(source), &[result]) = (write.source, ir.results(ir.user(write.destination))) else {
            continue;
        };
        let source = ir.used_value(source);
        if ir.ty(source) == ir.ty(result) {
            ir.replace_all_uses(result, source);
        } else if ir.ty(result).as_tensor(ir.ctx()).is_some() {
            copy_for_other_uses(ir, result, &FxHashSet::default());
        }
    }
}

/// Copies `tensor` at its definition, for all of its uses but `kept_uses`.
fn copy_for_other_uses(ir: &mut Module, tensor: Value, kept_uses: &FxHashSet<Use>) {
    let moved_uses: Vec<Use> = ir.uses(tensor).filter(|operand| !kept_uses.contains(operand)).collect();
    if moved_uses.is_empty() {
        return;
    }
    let point = ir.after_definition(tensor);
    let location = ir.value_location(tensor);
    let copy = AllocTensorOp::build_copy(&mut ir.builder(point, location), tensor);
    for operand in moved_uses {
        ir.set_use(operand, copy);
    }
}
