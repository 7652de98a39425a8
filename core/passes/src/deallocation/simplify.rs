//! Folds the address comparisons of `bufferization.dealloc` that alias analysis decides.

use tenure_arith::{OrIOp, boolean};
use tenure_bufferization::DeallocOp;
use tenure_core::Registry;
use tenure_ir::{Module, Op, SubtreeSummary, Value, Values};

use crate::analysis::alias::{Buffer, BufferAliases, Escapes, FunctionSummaries, Origins};

/// Removes from each `bufferization.dealloc` the entries that it never frees, and the retained memrefs that alias no
/// remaining entry.
pub fn simplify_deallocs(ir: &mut Module, registry: &Registry) {
    let summaries = FunctionSummaries::default();
    for function in ir.functions(ir.root()) {
        let deallocs = Vec::<DeallocOp>::from_iter(
            ir.walk_containing(function, SubtreeSummary::FREES).filter_map(|op| ir.cast(op)),
        );
        if deallocs.is_empty() {
            continue;
        }
        let aliases = summaries.analyze(ir, registry, function);
        for dealloc in deallocs {
            simplify_dealloc(ir, &aliases, dealloc);
        }
    }
}

/// What is known about the result for one retained memref.
#[derive(Clone, Default)]
struct RetainedResult {
    /// The conditions of the removed entries that are this memref.
    conditions: Values,
    /// Whether a remaining entry may be this memref.
    may_alias_entry: bool,
}

fn simplify_dealloc(ir: &mut Module, aliases: &BufferAliases, dealloc: DeallocOp) {
    let retained = Values::from(dealloc.retained(ir));
    let mut retained_results = vec![RetainedResult::default(); retained.len()];
    let mut memrefs = Values::new();
    let mut conditions = Values::new();
    for (&memref, &condition) in dealloc.memrefs(ir).iter().zip(dealloc.conditions(ir)) {
        if ir.constant_int(condition) == Some(0) {
            continue;
        }
        let relations =
            Vec::from_iter(retained.iter().map(|&other| is_same_allocation(ir, aliases, memref, other)));
        let is_removed = relations.contains(&Some(true)) && !relations.contains(&None);
        for (result, relation) in retained_results.iter_mut().zip(relations) {
            if relation == Some(false) {
                continue;
            }
            if is_removed {
                result.conditions.push(condition);
            } else {
                result.may_alias_entry = true;
            }
        }
        if !is_removed {
            memrefs.push(memref);
            conditions.push(condition);
        }
    }

    let op = Op::from(dealloc);
    let b = &mut ir.before(op);
    let mut remaining_results = Values::new().into_iter();
    if !memrefs.is_empty() {
        let still_retained =
            retained.iter().zip(&retained_results).filter(|(_, result)| result.may_alias_entry);
        let still_retained: Values = still_retained.map(|(&memref, _)| memref).collect();
        let remaining = DeallocOp::build(b, &memrefs, &conditions, &still_retained);
        remaining_results = Values::from(remaining.updated_conditions(b)).into_iter();
    }
    let mut results = Values::new();
    for mut result in retained_results {
        if result.may_alias_entry {
            result.conditions.extend(remaining_results.next());
        }
        let disjunction =
            result.conditions.into_iter().reduce(|first, second| OrIOp::build(b, first, second));
        results.push(disjunction.unwrap_or_else(|| boolean(b, false)));
    }
    ir.replace_op(op, &results);
}

/// Whether two memrefs refer to the same allocation; `None` if that is unknown.
fn is_same_allocation(ir: &Module, aliases: &BufferAliases, first: Value, second: Value) -> Option<bool> {
    let first = aliases.base_of(first)?;
    let second = aliases.base_of(second)?;
    if first == second {
        Some(true)
    } else if is_distinct_from(ir, aliases, first, second) || is_distinct_from(ir, aliases, second, first) {
        Some(false)
    } else {
        None
    }
}

/// Whether `local` is memory of the function to which the different base `other` cannot refer.
fn is_distinct_from(ir: &Module, aliases: &BufferAliases, local: Buffer, other: Buffer) -> bool {
    let is_local = |buffer| (Origins::HEAP | Origins::STACK).contains(aliases.origins(buffer));
    let is_allocation = |buffer| is_local(buffer) && aliases.sources(buffer).len() == 0;
    let is_unreachable =
        aliases.class(local) != aliases.class(other) && !aliases.escapes(local).contains(Escapes::CAPTURED);
    let excludes_new_allocation = is_allocation(other)
        || aliases.origins(other) == Origins::ARGUMENT
        || is_defined_before(ir, aliases.value(other), aliases.value(local));
    is_local(local) && is_unreachable || is_allocation(local) && excludes_new_allocation
}

fn is_defined_before(ir: &Module, first: Value, second: Value) -> bool {
    let defining_ops = ir.defining_op(first).zip(ir.defining_op(second));
    ir.defining_block(first) == ir.defining_block(second)
        && defining_ops.is_none_or(|(first, second)| ir.is_before(first, second))
}
