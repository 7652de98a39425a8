//! Removes the need for run-time ownership flags, for targets that cannot afford them.
//!
//! A dry run of the planner shows which alias components would need a flag. Each is rewritten in one of two ways,
//! after which the ordinary plan frees it unconditionally:
//!
//! - Its allocations are hoisted to one block that dominates the whole component, and freed together.
//! - Each buffer that is forwarded into it without ownership is cloned. That is sound if nothing writes through the
//!   new value, nor through the old one from then on.
//!
//! If neither is possible, the component keeps its flag and gets a warning.

mod clone_safety;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tenure_bufferization::CloneOp;
use tenure_core::{AllocationOpInterface, BufferDeallocationOpInterface, Registry, Selection, Session};
use tenure_ir::{Diagnostic, Module, Op, Result, SubtreeSummary, Use};
use tenure_scf::IfOp;

use super::calling_convention::CallingConventions;
use super::managed_buffers::ManagedBuffers;
use super::ownership::Plan;
use super::plan_functions;
use crate::analysis::alias::Escapes;
use crate::buffer_opt::gather_allocations;
use clone_safety::Writes;

/// An alias component that needs a flag.
#[derive(Default)]
struct FlaggedComponent<'r> {
    allocations: Vec<Op>,
    allocator: Option<&'r dyn AllocationOpInterface>,
    borrowed_operands: BTreeSet<Use>,
    /// Whether a clone of a borrowed operand would hide a write.
    is_clone_unsafe: bool,
    is_returned: bool,
}

/// Rewrites the components that would need a flag. Returns the allocations that must be freed as groups.
pub(super) fn remove_dynamic_ownership(ir: &mut Module, registry: &Registry) -> Result<FxHashSet<Op>> {
    convert_selects_to_branches(ir, registry);
    let mut components = Vec::new();
    let mut grouped = FxHashSet::default();
    plan_functions(
        ir,
        registry,
        CallingConventions::for_dry_run(ir, registry)?,
        &grouped,
        |ir, managed, plan| {
            let flagged = find_flagged_components(ir, managed, &plan).into_iter();
            // Either rewrite would hide from the callers that a result aliases an argument or another result.
            components
                .extend(flagged.filter(|component| !(component.is_returned && plan.has_aliasing_results)));
            Ok(())
        },
    )?;

    // A returned group would be copied at the return anyway, so cloning comes first for it.
    let mut allocation_sets = Vec::<&[Op]>::new();
    for component in &components {
        let prefers_clones = component.is_returned && !component.is_clone_unsafe;
        allocation_sets.push(if prefers_clones { &[] } else { &component.allocations });
    }
    let hoisted = gather_allocations(ir, registry, &allocation_sets);
    for (component, is_hoisted) in components.iter().zip(hoisted) {
        if is_hoisted {
            grouped.extend(&component.allocations);
        } else if !component.is_clone_unsafe {
            for &operand in &component.borrowed_operands {
                clone_operand(ir, component.allocator, operand);
            }
        }
    }
    Ok(grouped)
}

/// Warns about each component that needs a flag in `plan`.
pub(super) fn warn_about_flags(ir: &Module, session: &mut Session, managed: &ManagedBuffers, plan: &Plan) {
    for component in find_flagged_components(ir, managed, plan) {
        let message = "--buffer-deallocation keeps a run-time ownership flag here: the buffer merges with a borrowed \
                       buffer, the allocation cannot be hoisted, and cloning is unsafe because an alias may be written";
        if let Some(&allocation) = component.allocations.first() {
            session.warnings.push(Diagnostic::warning(ir.location(allocation), message));
        }
    }
}

/// The buffer that a select does not pick can only be freed unconditionally in a branch.
fn convert_selects_to_branches(ir: &mut Module, registry: &Registry) {
    let models = registry.table::<dyn BufferDeallocationOpInterface>();
    for op in Vec::from_iter(ir.walk_containing(ir.root(), SubtreeSummary::MEMREFS)) {
        if let Some(Selection { condition, on_true, on_false }) =
            models.get(ir, op).and_then(|model| model.as_selection(ir, op))
            && ir.is_memref(on_true)
        {
            let b = &mut ir.before(op);
            let branch =
                IfOp::build(b, condition, |_| SmallVec::from([on_true]), |_| SmallVec::from([on_false]));
            ir.replace_op(op, &[ir.result(branch.into(), 0)]);
        }
    }
}

fn clone_operand(ir: &mut Module, allocator: Option<&dyn AllocationOpInterface>, operand: Use) {
    let source = ir.used_value(operand);
    let b = &mut ir.before(ir.user(operand));
    let clone = allocator
        .and_then(|model| model.clone_buffer(b, source))
        .unwrap_or_else(|| CloneOp::build(b, source));
    ir.set_use(operand, clone);
}

fn find_flagged_components<'r>(
    ir: &Module,
    managed: &ManagedBuffers<'r>,
    plan: &Plan,
) -> Vec<FlaggedComponent<'r>> {
    let flagged = plan.find_flagged_owners(ir, managed);
    if flagged.is_empty() {
        return Vec::new();
    }
    let aliases = &managed.aliases;
    let numbers = managed.find_alias_components();
    let mut components = BTreeMap::<usize, FlaggedComponent>::new();
    for owner in flagged {
        components.entry(numbers[owner.index()]).or_default();
    }
    let writes = Writes::new(ir, aliases, managed.function);
    let borrowers = aliases.derived_set(plan.borrowed_operands.iter().map(|&(_, receiver)| receiver));
    for buffer in aliases.buffers() {
        let Some(component) = components.get_mut(&numbers[buffer.index()]) else { continue };
        component.is_clone_unsafe |= borrowers.contains(buffer) && writes.is_written(aliases.base(buffer));
        if managed.is_managed_allocation(buffer) {
            component.allocations.extend(ir.defining_op(aliases.value(buffer)));
            component.allocator = managed.allocator(buffer);
            component.is_returned |= aliases.escapes(buffer).contains(Escapes::RETURNED);
        }
    }
    for &(operand, receiver) in &plan.borrowed_operands {
        let Some(component) = components.get_mut(&numbers[receiver.index()]) else { continue };
        component.borrowed_operands.insert(operand);
        component.is_clone_unsafe |= writes.may_write_after(ir, aliases, operand);
    }
    components.into_values().collect()
}
