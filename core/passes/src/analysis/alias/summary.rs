//! Bottom-up interprocedural summaries: what each function does with its memref arguments, and what it returns.
//!
//! Callees are summarized before their callers. The members of a recursive component start from an empty summary and
//! are joined with what their bodies do until nothing changes.

use std::cell::{OnceCell, RefCell};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_bufferization::attribute_names::{ACCESS, ALIASES};
use tenure_core::Registry;
use tenure_ir::function::Side;
use tenure_ir::{IdMap, Module, Op, SubtreeSummary, SymbolTables};

use super::builder::AliasGraph;
use super::indirect_uses::{Destination, IndirectUses, can_store_handles};
use super::{Buffer, BufferAliases, Class, Escapes, Origins};
use crate::analysis::call_graph::CallGraph;

/// A result that may be more arguments than this is [dynamic](ResultKind::Dynamic).
pub(crate) const MAX_ALIASED_ARGUMENTS: usize = 32;

/// On an argument of an external function, LLVM's promise that the function keeps no pointer to it.
const NO_CAPTURE: &str = "llvm.nocapture";

pub(crate) type ArgumentIndices = SmallVec<usize, 2>;

/// What a function does with one memref argument.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct ArgumentSummary {
    pub(crate) is_freed: bool,
    /// See [`Escapes::EXPOSED`].
    pub(crate) is_exposed: bool,
    /// Where the function leaves references to the argument, sorted.
    pub(crate) destinations: SmallVec<Destination, 1>,
}

/// How a memref result relates to the caller's buffers.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) enum ResultKind {
    /// Always a view of the argument with this index.
    Argument(usize),
    /// Always a view of the same allocation as the earlier result with this index.
    SameAsResult(usize),
    /// A new allocation that the caller owns, unless it is one of these arguments.
    Owned { unless: ArgumentIndices },
    /// One of these arguments, or memory that the function does not own.
    Borrowed { arguments: ArgumentIndices },
    /// Any argument, any other dynamic result, or any other memory. After deallocation, the `i1` result with the index
    /// `flag` says whether the caller owns it.
    Dynamic { flag: Option<usize> },
}

/// What a function returns as one memref result.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) struct ResultSummary {
    pub(crate) kind: ResultKind,
    /// The memory that the result introduces in the caller.
    pub(crate) origins: Origins,
    /// See [`BufferAliases::is_shifted`].
    pub(crate) is_shifted: bool,
    /// Where the function leaves references to an allocation that it returns, sorted.
    pub(crate) destinations: SmallVec<Destination, 1>,
}

impl ResultSummary {
    pub(crate) fn owned_unless(arguments: ArgumentIndices) -> Self {
        Self::new(ResultKind::Owned { unless: arguments }, Origins::HEAP, false)
    }

    pub(crate) fn unknown() -> Self {
        let origins = Origins::HEAP | Origins::OUTSIDE | Origins::MUTABLE | Origins::UNKNOWN;
        Self::new(ResultKind::Dynamic { flag: None }, origins, false)
    }

    fn view(kind: ResultKind, is_shifted: bool) -> Self {
        Self::new(kind, Origins::empty(), is_shifted)
    }

    fn new(kind: ResultKind, origins: Origins, is_shifted: bool) -> Self {
        ResultSummary { kind, origins, is_shifted, destinations: SmallVec::new() }
    }

    /// Widens `self`, which is owned or dynamic, to cover `other`.
    fn join(&mut self, other: &ResultSummary) {
        self.origins |= other.origins;
        self.is_shifted |= other.is_shifted;
        insert_sorted(&mut self.destinations, &other.destinations);
        let ResultKind::Owned { unless } = &mut self.kind else { return };
        let arguments = match &other.kind {
            ResultKind::Argument(argument) => Some(std::slice::from_ref(argument)),
            ResultKind::Owned { unless: arguments } | ResultKind::Borrowed { arguments } => {
                Some(&arguments[..])
            }
            ResultKind::SameAsResult(_) | ResultKind::Dynamic { .. } => None,
        };
        insert_sorted(unless, arguments.unwrap_or_default());
        if arguments.is_none() || needs_dynamic_ownership(self.origins, unless) {
            self.kind = ResultKind::Dynamic { flag: None };
        }
    }
}

/// The effect of calling a function. `arguments` and `results` have an entry for each position of its type.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct FunctionSummary {
    pub(crate) arguments: Vec<ArgumentSummary>,
    pub(crate) results: Vec<ResultSummary>,
    /// The globals that can store handles and that the function or its callees reference, sorted.
    pub(crate) globals: SmallVec<Op, 1>,
    pub(crate) is_external: bool,
}

/// The memory behind a returned buffer.
#[derive(Clone, Copy)]
pub(crate) struct ReturnedMemory {
    /// [`Origins::HEAP`] means an allocation that the function owns.
    pub(crate) origins: Origins,
    /// Whether the memory ends with the call, so that the caller gets a copy.
    pub(crate) is_copied: bool,
}

impl FunctionSummary {
    /// The summary that assumes nothing but the declared aliases: no effect on arguments, and new results.
    pub(crate) fn from_signature(ir: &Module, function: Op) -> Self {
        let signature = ir.function_type(function);
        let mut summary = FunctionSummary::default();
        summary.arguments.resize(signature.inputs.len(), ArgumentSummary::default());
        for index in 0..signature.results.len() {
            summary.results.push(match declared_alias(ir, function, index) {
                Some(argument) => ResultSummary::view(ResultKind::Argument(argument), false),
                None => ResultSummary::owned_unless(ArgumentIndices::new()),
            });
        }
        summary
    }

    /// The summary of a declaration that follows the calling convention.
    ///
    /// An argument with `bufferization.access` was a tensor, to which a function keeps no pointer. If it may be
    /// written, the definition may return it in place of a new buffer.
    pub(crate) fn of_declaration(ir: &Module, function: Op) -> Self {
        let ctx = ir.ctx();
        let signature = ir.function_type(function);
        let mut summary = FunctionSummary { is_external: true, ..Self::from_signature(ir, function) };
        let mut written = ArgumentIndices::new();
        for (index, argument) in summary.arguments.iter_mut().enumerate() {
            let get_attribute = |name| ir.signature_attribute(function, Side::Arguments, index, name);
            let access = get_attribute(ACCESS).and_then(|access| access.as_str(ctx));
            argument.is_exposed = access.is_none() && get_attribute(NO_CAPTURE).is_none();
            if signature.inputs[index].is_memref(ctx)
                && access.is_some_and(|access| access.ends_with("write"))
            {
                written.push(index);
            }
        }
        for (result, ty) in summary.results.iter_mut().zip(&signature.results) {
            if let ResultKind::Owned { unless } = &mut result.kind {
                let has_same_element =
                    |&index: &usize| signature.inputs[index].element(ctx) == ty.element(ctx);
                unless.extend(written.iter().copied().filter(has_same_element));
            }
        }
        summary
    }

    /// Infers the summary of a function with a body. `describe` is called on the bases of returned buffers.
    pub(crate) fn infer(
        ir: &Module,
        table: &SummaryTable,
        function: Op,
        aliases: &BufferAliases,
        indirect_uses: &IndirectUses,
        describe: impl Fn(Buffer) -> ReturnedMemory,
    ) -> Self {
        let mut summary = Self::from_signature(ir, function);
        let mut arguments_by_class = FxHashMap::<Class, ArgumentIndices>::default();
        let entry_arguments = ir.function_entry(function).map_or(&[][..], |entry| ir.arguments(entry));
        for (index, (argument, &value)) in summary.arguments.iter_mut().zip(entry_arguments).enumerate() {
            let Some(buffer) = aliases.buffer(value) else { continue };
            arguments_by_class.entry(aliases.class(buffer)).or_default().push(index);
            let escapes = aliases.derived_escapes(buffer);
            argument.is_freed = escapes.contains(Escapes::FREED);
            argument.is_exposed = escapes.contains(Escapes::EXPOSED);
            if escapes.contains(Escapes::CAPTURED) {
                let reach = indirect_uses.of_class_captures(aliases.class(buffer));
                argument.is_freed |= reach.is_freed;
                argument.is_exposed |= reach.is_exposed;
                argument.destinations = reach.destinations.clone();
            }
        }
        for &(buffer, global) in aliases.mutable_globals() {
            if can_store_handles(ir, aliases.value(buffer)) {
                summary.globals.push(global);
            }
        }
        for callee in table.call_graph.calls_in(function).iter().filter_map(|&call| table.at_call(call)) {
            summary.globals.extend(callee.globals.iter().copied());
        }
        insert_sorted(&mut summary.globals, &[]);
        let inference =
            ResultInference { ir, function, aliases, indirect_uses, arguments_by_class, describe };
        inference.infer_results(&mut summary.results);
        summary
    }

    /// Widens `self`, which started [from the signature](Self::from_signature). Returns whether it changed.
    pub(crate) fn join(&mut self, other: &FunctionSummary) -> bool {
        let old = self.clone();
        for (argument, other) in self.arguments.iter_mut().zip(&other.arguments) {
            argument.is_freed |= other.is_freed;
            argument.is_exposed |= other.is_exposed;
            insert_sorted(&mut argument.destinations, &other.destinations);
        }
        for (result, other) in self.results.iter_mut().zip(&other.results) {
            result.join(other);
        }
        insert_sorted(&mut self.globals, &other.globals);
        unify_dynamic_results(&mut self.results);
        *self != old
    }
}

struct ResultInference<'a, 'c, F> {
    ir: &'a Module<'c>,
    function: Op,
    aliases: &'a BufferAliases,
    indirect_uses: &'a IndirectUses,
    arguments_by_class: FxHashMap<Class, ArgumentIndices>,
    describe: F,
}

/// The base of a result at each exit.
type ReturnedBases = SmallVec<Buffer, 2>;

impl<F: Fn(Buffer) -> ReturnedMemory> ResultInference<'_, '_, F> {
    fn infer_results(&self, results: &mut [ResultSummary]) {
        let ir = self.ir;
        let exits = Vec::from_iter(ir.exits(ir.regions(self.function)[0]));
        let mut first_with_bases = FxHashMap::<ReturnedBases, usize>::default();
        let mut owned = Vec::new();
        let mut needs_flag = None;
        for (index, result) in results.iter_mut().enumerate() {
            let is_memref = ir.function_type(self.function).results[index].is_memref(ir.ctx());
            if !is_memref || matches!(result.kind, ResultKind::Argument(_)) {
                continue;
            }
            let operands =
                exits.iter().filter_map(|&exit| self.aliases.buffer(*ir.operands(exit).get(index)?));
            let is_shifted = operands.clone().any(|buffer| self.aliases.is_shifted(buffer));
            let bases: ReturnedBases = operands.map(|buffer| self.aliases.base(buffer)).collect();
            if bases.is_empty() {
                continue;
            }
            *result = self.infer_result(&bases, is_shifted);
            let is_copied = bases.iter().any(|&base| (self.describe)(base).is_copied);
            if is_copied || !result.origins.contains(Origins::HEAP) {
                continue;
            }
            let first = *first_with_bases.entry(bases.clone()).or_insert(index);
            if first == index {
                for &base in
                    bases.iter().filter(|&&base| self.aliases.escapes(base).contains(Escapes::CAPTURED))
                {
                    let reach = self.indirect_uses.of_class_captures(self.aliases.class(base));
                    insert_sorted(&mut result.destinations, &reach.destinations);
                }
                owned.push((index, bases));
            } else {
                // A copy of a constant in the first result would not be the allocation that this one refers to.
                if result.origins.contains(Origins::OUTSIDE) {
                    needs_flag = Some(first);
                }
                *result = ResultSummary::view(ResultKind::SameAsResult(first), is_shifted);
            }
        }
        if let Some(index) = needs_flag.or_else(|| self.find_overlapping_result(&owned)) {
            results[index].kind = ResultKind::Dynamic { flag: None };
        }
        unify_dynamic_results(results);
    }

    fn infer_result(&self, bases: &[Buffer], is_shifted: bool) -> ResultSummary {
        let ir = self.ir;
        let first = self.aliases.value(bases[0]);
        let is_argument = self.aliases.own_origins(bases[0]) == Origins::ARGUMENT;
        if is_argument && bases.iter().all(|&base| base == bases[0]) {
            return ResultSummary::view(ResultKind::Argument(ir.position(first)), is_shifted);
        }
        let mut origins = Origins::empty();
        let mut is_copied = false;
        let mut classes = SmallVec::<Class, 2>::new();
        for &base in bases {
            let memory = (self.describe)(base);
            origins |= memory.origins;
            is_copied |= memory.is_copied;
            if memory.origins.contains(Origins::ARGUMENT) {
                classes.push(self.aliases.class(base));
            }
        }
        insert_sorted(&mut classes, &[]);
        let all_arguments = classes.iter().filter_map(|class| self.arguments_by_class.get(class)).flatten();
        let arguments: ArgumentIndices = all_arguments.copied().take(MAX_ALIASED_ARGUMENTS + 1).collect();
        origins.remove(Origins::ARGUMENT | Origins::STACK);
        if is_copied {
            origins = Origins::HEAP;
        }
        let is_borrowed = !origins.contains(Origins::HEAP) && arguments.len() <= MAX_ALIASED_ARGUMENTS;
        let kind = if is_borrowed {
            ResultKind::Borrowed { arguments }
        } else if needs_dynamic_ownership(origins, &arguments) {
            ResultKind::Dynamic { flag: None }
        } else {
            ResultKind::Owned { unless: arguments }
        };
        ResultSummary::new(kind, origins, is_shifted)
    }

    /// One of the `owned` results that may be the same allocation of the function as another one at the same exit.
    fn find_overlapping_result(&self, owned: &[(usize, ReturnedBases)]) -> Option<usize> {
        if owned.len() < 2 {
            return None;
        }
        let is_owned = |buffer| (self.describe)(buffer).origins.contains(Origins::HEAP);
        let components = self.aliases.connected(is_owned);
        let mut seen = rustc_hash::FxHashSet::default();
        for (index, bases) in owned {
            for (exit, &base) in bases.iter().enumerate() {
                if is_owned(base) && !seen.insert((exit, components[base.index()])) {
                    return Some(*index);
                }
            }
        }
        None
    }
}

/// Whether comparisons with `arguments` cannot tell the caller if it owns a result of these `origins`. A constant is
/// no obstacle: no program can tell it from a copy.
fn needs_dynamic_ownership(origins: Origins, arguments: &[usize]) -> bool {
    origins.intersects(Origins::MUTABLE | Origins::MANUAL) || arguments.len() > MAX_ALIASED_ARGUMENTS
}

/// A dynamic result may alias an owned one, so all owned results become dynamic with it.
fn unify_dynamic_results(results: &mut [ResultSummary]) {
    if results.iter().any(|result| matches!(result.kind, ResultKind::Dynamic { .. })) {
        for result in results {
            if matches!(result.kind, ResultKind::Owned { .. } | ResultKind::Dynamic { .. }) {
                result.kind = ResultKind::Dynamic { flag: None };
                result.origins |= Origins::HEAP | Origins::OUTSIDE;
            }
        }
    }
}

/// Adds `items` to `set`, and leaves it sorted and without duplicates.
pub(crate) fn insert_sorted<T: Ord + Copy, const N: usize>(set: &mut SmallVec<T, N>, items: &[T]) {
    set.extend(items.iter().copied());
    set.sort_unstable();
    set.dedup();
}

/// The index of the argument that `function` declares its result `result_index` to be.
pub fn declared_alias(ir: &Module, function: Op, result_index: usize) -> Option<usize> {
    let ctx = ir.ctx();
    let declared = ir.signature_attribute(function, Side::Results, result_index, ALIASES)?;
    let argument = usize::try_from(declared.as_int(ctx)?).ok()?;
    ir.function_type(function).inputs.get(argument)?.is_memref(ctx).then_some(argument)
}

/// A call graph with the summaries that have been computed so far.
pub(crate) struct SummaryTable {
    pub(crate) call_graph: CallGraph,
    summaries: IdMap<Op, FunctionSummary>,
    /// What a call without a summary returns.
    default_result: ResultSummary,
}

impl SummaryTable {
    pub(crate) fn new(call_graph: CallGraph, default_result: ResultSummary) -> Self {
        SummaryTable { call_graph, summaries: IdMap::default(), default_result }
    }

    /// Analyzes `function` with the summaries of its callees.
    pub(crate) fn analyze(
        &self,
        ir: &Module,
        registry: &Registry,
        symbols: &mut SymbolTables,
        function: Op,
    ) -> BufferAliases {
        BufferAliases::from_graph(AliasGraph::build(ir, registry, self, symbols, function))
    }

    pub(crate) fn get(&self, function: Op) -> Option<&FunctionSummary> {
        self.summaries.get(function)
    }

    pub(crate) fn insert(&mut self, function: Op, summary: FunctionSummary) {
        self.summaries.insert(function, summary);
    }

    /// The summary of the callee of `call`. That of an indirect call is stored under the call itself.
    pub(crate) fn at_call(&self, call: Op) -> Option<&FunctionSummary> {
        self.get(self.call_graph.callee(call).unwrap_or(call))
    }

    /// The result `index` of a function with this summary.
    pub(crate) fn result<'a>(
        &'a self,
        summary: Option<&'a FunctionSummary>,
        index: usize,
    ) -> &'a ResultSummary {
        summary.and_then(|summary| summary.results.get(index)).unwrap_or(&self.default_result)
    }

    /// Computes the least fixpoint of `infer` over the members of a recursive component.
    pub(crate) fn solve_component(
        &mut self,
        ir: &Module,
        functions: &[Op],
        mut infer: impl FnMut(&Self, Op) -> FunctionSummary,
    ) {
        for &function in functions {
            self.insert(function, FunctionSummary::from_signature(ir, function));
        }
        let mut queued = rustc_hash::FxHashSet::from_iter(functions.iter().copied());
        let members = queued.clone();
        let mut worklist = functions.to_vec();
        while let Some(function) = worklist.pop() {
            queued.remove(&function);
            let inferred = infer(self, function);
            if !self.summaries.get_mut(function).is_some_and(|summary| summary.join(&inferred)) {
                continue;
            }
            for &call in self.call_graph.call_sites(function) {
                let caller = CallGraph::find_caller(ir, call);
                if members.contains(&caller) && queued.insert(caller) {
                    worklist.push(caller);
                }
            }
        }
    }
}

/// The summaries of the functions of a module, for passes that leave the ownership of buffers as it is.
///
/// Nothing is computed until a function with a call is analyzed.
#[derive(Default)]
pub struct FunctionSummaries {
    /// Computed when the first function with a call is analyzed.
    table: OnceCell<SummaryTable>,
    symbols: RefCell<SymbolTables>,
}

impl FunctionSummaries {
    /// Analyzes `function`, with the summaries of its callees applied at its calls.
    pub fn analyze(&self, ir: &Module, registry: &Registry, function: Op) -> BufferAliases {
        let symbols = &mut self.symbols.borrow_mut();
        if !ir.regions_may_contain(function, SubtreeSummary::CALLS) {
            let empty = SummaryTable::new(CallGraph::default(), ResultSummary::unknown());
            return empty.analyze(ir, registry, symbols, function);
        }
        let table = self.table.get_or_init(|| summarize_module(ir, registry, symbols));
        table.analyze(ir, registry, symbols, function)
    }

    /// The summaries of all called functions.
    pub(crate) fn table(&self, ir: &Module, registry: &Registry) -> &SummaryTable {
        self.table.get_or_init(|| summarize_module(ir, registry, &mut self.symbols.borrow_mut()))
    }

    /// Recomputes the summary of `function`, after a change to its body or its signature.
    pub fn update(&mut self, ir: &Module, registry: &Registry, function: Op) {
        if let Some(table) = self.table.get_mut() {
            let summary = summarize_function(ir, registry, table, self.symbols.get_mut(), function);
            table.insert(function, summary);
        }
    }
}

/// Summarizes the functions that are called or whose address is taken.
pub(crate) fn summarize_module(ir: &Module, registry: &Registry, symbols: &mut SymbolTables) -> SummaryTable {
    let mut table = SummaryTable::new(CallGraph::new(ir, ir.root(), symbols), ResultSummary::unknown());
    for component in table.call_graph.components().to_vec() {
        let mut summarize =
            |table: &SummaryTable, function| summarize_function(ir, registry, table, symbols, function);
        let function = component.functions[0];
        if component.is_recursive {
            table.solve_component(ir, &component.functions, summarize);
        } else if !table.call_graph.call_sites(function).is_empty()
            || table.call_graph.is_address_taken(function)
        {
            let summary = summarize(&table, function);
            table.insert(function, summary);
        }
    }
    table
}

fn summarize_function(
    ir: &Module,
    registry: &Registry,
    table: &SummaryTable,
    symbols: &mut SymbolTables,
    function: Op,
) -> FunctionSummary {
    if ir.function_entry(function).is_none() {
        // Only deallocation relies on the calling convention for results.
        let mut summary = FunctionSummary::of_declaration(ir, function);
        for result in &mut summary.results {
            if matches!(result.kind, ResultKind::Owned { .. }) {
                *result = ResultSummary::unknown();
            }
        }
        return summary;
    }
    let aliases = table.analyze(ir, registry, symbols, function);
    let indirect_uses = IndirectUses::new(ir, table, &aliases, function);
    let describe = |base| ReturnedMemory { origins: aliases.origins(base), is_copied: false };
    FunctionSummary::infer(ir, table, function, &aliases, &indirect_uses, describe)
}
