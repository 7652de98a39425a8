//! The in-place analysis: which writes may go to the buffer that their destination already has.
//!
//! It is register coalescing on tensors. Each function is put into [linear form](linear_ir) and
//! [scanned](coalesce) front to back. Every tensor has a [memory region](memory_region); a write is in place
//! if no other value is live past it on the region that it writes, and gets a new buffer otherwise. Functions
//! are [summarized](function_summary) callees first, and recursive ones to a fixpoint.
//!
//! Invariants:
//! - The IR is only read.
//! - A copy is always correct, so every search has a budget and reports a conflict when that is exceeded. The
//!   time is therefore linear in the input.

mod carried_tiles;
mod coalesce;
mod context;
mod cost;
mod decision;
pub(crate) mod function_summary;
pub(crate) mod linear_ir;
mod memory_region;
mod memref_aliasing;
mod planner;
pub(crate) mod required_writes;
mod split_views;

pub(crate) use coalesce::{AliasClass, InPlaceDecisions, SplitCause};
pub(crate) use context::{BufferizationContext, OpAction, is_within_terminator};
pub use decision::{Cause, Decision};
use function_summary::{FunctionSummary, TensorSummaries};
use linear_ir::{LinearFunction, LinearFunctionBuilder, UseId};
use memref_aliasing::MemrefAliasing;
use planner::Planner;
use tenure_core::{Options, Registry};
use tenure_ir::{Module, Op, Result, SecondaryMap, SymbolTables, Traits, Use, Value};

use super::alias;
use super::call_graph::CallGraph;

/// After this many rounds, mutually recursive functions get the top summary.
const MAX_RECURSION_ROUNDS: usize = 8;

/// A function, or the ops outside all functions, with the decisions for it.
pub(crate) struct AnalyzedFunction {
    pub function: LinearFunction,
    pub decisions: InPlaceDecisions,
    /// Whether code that is not analyzed calls it, so that its signature must follow from its type alone.
    pub is_address_taken: bool,
}

impl AnalyzedFunction {
    /// The decision for a use. The operand of a view that is copied at its definition counts as copied.
    pub(crate) fn decision(&self, use_id: UseId) -> Decision {
        if let Some(view) = self.function.uses[use_id].aliasing_value.expand()
            && self.function.viewed_use(view) == Some(use_id)
            && let Some(&SplitCause::Conflict(cause)) = self.decisions.split_values.get(&view)
        {
            return Decision::Copy(cause);
        }
        self.decisions.uses[use_id]
    }
}

/// A strongly connected component of the call graph.
pub(crate) struct AnalyzedComponent {
    pub functions: Vec<AnalyzedFunction>,
    pub is_recursive: bool,
}

/// What the in-place analysis decided. It is valid until the IR changes.
pub struct Analysis {
    /// Callees come before their callers.
    pub(crate) components: Vec<AnalyzedComponent>,
    pub(crate) summaries: TensorSummaries,
    pub(crate) symbols: SymbolTables,
}

/// Analyzes `root`, a module or a function, and all ops within it.
pub fn analyze(ir: &Module, root: Op, options: &Options, registry: &Registry) -> Result<Analysis> {
    let context = BufferizationContext::new(options, registry);
    let mut builder = LinearFunctionBuilder::new(ir, context);
    let call_graph = CallGraph::new(ir, root, &mut builder.symbols);
    let mut planner = Planner::new(ir, context);
    let mut components = Vec::new();
    let memref_summaries = alias::FunctionSummaries::default();
    for component in call_graph.components() {
        let mut enclosing_ops = ir.ancestors(component.functions[0]).take_while(|&op| op != root);
        if component.functions[0] != root && enclosing_ops.any(|op| context.skips_symbol_table(ir, op)) {
            continue;
        }
        if component.is_recursive {
            for &function in &component.functions {
                if context.select_action(ir, function).takes_buffers() {
                    builder.summaries.insert(function, FunctionSummary::bottom(ir, function));
                }
            }
        }
        let mut functions = Vec::with_capacity(component.functions.len());
        for round in 0.. {
            functions.clear();
            let mut has_changed = false;
            for &owner in &component.functions {
                let mut function = builder.build(owner)?;
                planner.memref_aliasing = None;
                if function.memory.needs_memref_aliasing && ir.has_any_trait(owner, Traits::FUNCTION) {
                    let summaries = &memref_summaries;
                    planner.memref_aliasing =
                        Some(MemrefAliasing::new(ir, summaries.analyze(ir, registry, owner)));
                }
                let (decisions, summary) = planner.decide_function(&mut function)?;
                let is_address_taken = call_graph.is_address_taken(owner);
                functions.push(AnalyzedFunction { function, decisions, is_address_taken });
                let Some(summary) = summary else { continue };
                match builder.summaries.get_mut(owner) {
                    Some(known) if round < MAX_RECURSION_ROUNDS => has_changed |= known.join(&summary),
                    Some(known) => has_changed |= known.join(&FunctionSummary::top(ir, owner)),
                    None => builder.summaries.insert(owner, summary),
                }
            }
            if !has_changed {
                break;
            }
        }
        components.push(AnalyzedComponent { functions, is_recursive: component.is_recursive });
    }
    Ok(Analysis { components, summaries: builder.summaries, symbols: builder.symbols })
}

impl Analysis {
    pub(crate) fn functions(&self) -> impl Iterator<Item = &AnalyzedFunction> {
        self.components.iter().flat_map(|component| &component.functions)
    }

    /// Every tensor operand, with the decision for it.
    pub fn decisions(&self) -> impl Iterator<Item = (Use, Decision)> {
        self.functions().flat_map(|analyzed| {
            analyzed.function.uses.iter().map(|(id, tensor_use)| (tensor_use.operand, analyzed.decision(id)))
        })
    }

    /// The sets of tensors that may share a buffer, each in program order.
    pub fn alias_sets(&self) -> Vec<Vec<Value>> {
        let mut sets: Vec<Vec<Value>> = Vec::new();
        for AnalyzedFunction { function, decisions, .. } in self.functions() {
            let mut set_indices = SecondaryMap::<AliasClass, Option<usize>>::new();
            for (id, tensor) in function.values.iter() {
                let Some(value) = tensor.ir_value.expand() else { continue };
                let index = *set_indices[decisions.classes[id]].get_or_insert(sets.len());
                if index == sets.len() {
                    sets.push(Vec::new());
                }
                sets[index].push(value);
            }
        }
        sets
    }
}
