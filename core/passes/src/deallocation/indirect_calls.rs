//! Summaries for indirect calls.
//!
//! An indirect call may reach every address-taken function of its type, so it frees and captures what any of them
//! does. Its results follow the public convention. If no function pointer leaves the module, the targets may also
//! return their arguments uncopied: the caller compares addresses, which is right for either kind of target.

use rustc_hash::FxHashMap;
use tenure_core::Registry;
use tenure_ir::{FunctionType, Module, Op, Result, SubtreeSummary, SymbolTables, Traits, Type};

use crate::analysis::alias::Origins;
use crate::analysis::alias::indirect_uses::Destination;
use crate::analysis::alias::summary::{
    ArgumentIndices, ArgumentSummary, FunctionSummary, MAX_ALIASED_ARGUMENTS, ResultKind, ResultSummary,
    SummaryTable, insert_sorted, summarize_module,
};
use crate::analysis::call_graph::referenced_symbols;

/// The functions whose indirect callers compare addresses, each with the constants that reference it.
pub(super) type IndirectTargets = FxHashMap<Op, Vec<Op>>;

/// Adds a summary to `table` for each indirect call that may reach a function of the module.
pub(super) fn summarize_indirect_calls(
    ir: &Module,
    registry: &Registry,
    table: &mut SummaryTable,
    symbols: &mut SymbolTables,
) -> Result<IndirectTargets> {
    let functions = table.call_graph.bottom_up_functions(ir);
    let mut targets_by_type = FxHashMap::<&FunctionType, Vec<Op>>::default();
    for &function in functions.iter().filter(|&&function| table.call_graph.is_address_taken(function)) {
        targets_by_type.entry(ir.function_type(function)).or_default().push(function);
    }
    let mut indirect_targets = IndirectTargets::default();
    if targets_by_type.is_empty() {
        return Ok(indirect_targets);
    }
    let summaries = summarize_module(ir, registry, symbols);
    let mut references = find_internal_references(ir, &functions, symbols);
    let mut summaries_by_type = FxHashMap::<&FunctionType, FunctionSummary>::default();
    let calls = functions.iter().flat_map(|&function| table.call_graph.calls_in(function)).copied();
    for call in Vec::from_iter(calls.filter(|&call| table.call_graph.callee(call).is_none())) {
        let Some(ty) = ir.operands(call).first().and_then(|&callee| ir.ty(callee).as_function(ir.ctx()))
        else {
            continue;
        };
        let Some(targets) = targets_by_type.get(ty) else { continue };
        if let Some(summary) = summaries_by_type.get(ty) {
            table.insert(call, summary.clone());
            continue;
        }
        let mut summary = join_targets(ir, &summaries, call, targets)?;
        let memref_operands = ArgumentIndices::from_iter(
            (0..ir.operands(call).len()).filter(|&index| ir.is_memref(ir.operand(call, index))),
        );
        if let Some(references) = &mut references
            && memref_operands.len() <= MAX_ALIASED_ARGUMENTS
            && targets.iter().filter_map(|&target| summaries.get(target)).any(may_return_argument)
        {
            summary.results.fill(ResultSummary::owned_unless(memref_operands));
            indirect_targets.extend(targets.iter().filter_map(|target| references.remove_entry(target)));
        }
        table.insert(call, summary.clone());
        summaries_by_type.insert(ty, summary);
    }
    Ok(indirect_targets)
}

/// Whether a caller that compares each result with its operands can call a function with this summary.
pub(super) fn suits_indirect_calls(summary: &FunctionSummary) -> bool {
    summary.results.iter().all(|result| {
        !matches!(result.kind, ResultKind::SameAsResult(_) | ResultKind::Dynamic { .. })
            && Origins::HEAP.contains(result.origins)
            && !result.is_shifted
    })
}

fn may_return_argument(summary: &FunctionSummary) -> bool {
    summary.results.iter().any(|result| match &result.kind {
        ResultKind::Argument(_) => true,
        ResultKind::Owned { unless: arguments } | ResultKind::Borrowed { arguments } => !arguments.is_empty(),
        ResultKind::SameAsResult(_) | ResultKind::Dynamic { .. } => false,
    })
}

/// The summary of `call` if it reaches any of `targets`, or an external function. Its first operand is the callee.
fn join_targets(ir: &Module, summaries: &SummaryTable, call: Op, targets: &[Op]) -> Result<FunctionSummary> {
    let shift_index = |&destination: &Destination| match destination {
        Destination::ArgumentContents(index) => Destination::ArgumentContents(index + 1),
        other => other,
    };
    let mut joined = FunctionSummary {
        arguments: vec![
            ArgumentSummary { is_exposed: true, ..ArgumentSummary::default() };
            ir.operands(call).len()
        ],
        results: vec![ResultSummary::owned_unless(ArgumentIndices::new()); ir.results(call).len()],
        is_external: true,
        ..FunctionSummary::default()
    };
    for &target in targets {
        let Some(summary) = summaries.get(target).filter(|summary| !summary.is_external) else { continue };
        for (joined, argument) in joined.arguments[1..].iter_mut().zip(&summary.arguments) {
            joined.is_freed |= argument.is_freed;
            insert_sorted(
                &mut joined.destinations,
                &Vec::from_iter(argument.destinations.iter().map(shift_index)),
            );
        }
        insert_sorted(&mut joined.globals, &summary.globals);
        let is_shared = |result: &ResultSummary| {
            result.origins.contains(Origins::MUTABLE) && !result.origins.contains(Origins::UNKNOWN)
        };
        if summary.results.iter().any(is_shared) {
            let message = "may call a function that returns a mutable global or a loaded memref; an indirect call \
                           would get a copy, which hides writes, so call the function directly";
            return Err(ir
                .error(call, message)
                .with_note(ir.location(target), "the function is defined here"));
        }
    }
    Ok(joined)
}

/// The constants that reference each function; `None` if a function pointer may leave the module.
fn find_internal_references(
    ir: &Module,
    functions: &[Op],
    symbols: &mut SymbolTables,
) -> Option<IndirectTargets> {
    let is_pointer = |ty: Type| ty.as_function(ir.ctx()).is_some();
    for &function in functions {
        let signature = ir.function_type(function);
        let is_boundary = ir.is_public(function) || ir.function_entry(function).is_none();
        if is_boundary && signature.inputs.iter().chain(&signature.results).any(|&ty| is_pointer(ty)) {
            return None;
        }
    }
    let mut references = IndirectTargets::default();
    for op in ir.walk(ir.root()) {
        let forwards_operands = ir.has_any_trait(op, Traits::CALL | Traits::TERMINATOR)
            || ir.def(op).has_flow()
            || ir.has_any_trait(op, Traits::PURE) && ir.types(ir.results(op)).all(is_pointer);
        if !forwards_operands && ir.types(ir.operands(op)).any(is_pointer) {
            return None;
        }
        if ir.has_any_trait(op, Traits::CALL) || !ir.may_contain(op, SubtreeSummary::SYMBOL_USES) {
            continue;
        }
        for function in
            referenced_symbols(ir, op, symbols).filter(|&symbol| ir.has_any_trait(symbol, Traits::FUNCTION))
        {
            if !ir.has_any_trait(op, Traits::CONSTANT) {
                return None;
            }
            references.entry(function).or_default().push(op);
        }
    }
    Some(references)
}
