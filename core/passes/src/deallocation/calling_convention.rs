//! Who owns the buffers that a function returns.
//!
//! Under the *public convention* each result is a new allocation that the caller frees, and anything else is copied.
//! A copy would hide writes from callers that rely on the aliasing, so direct callers in the module get the inferred
//! [summary](FunctionSummary) of the callee instead. If such a callee also has unknown callers, its body moves to a
//! private function, and a wrapper under the old name keeps the public convention.

use rustc_hash::FxHashSet;
use tenure_core::Registry;
use tenure_func::CallOp;
use tenure_ir::function::Side;
use tenure_ir::{InsertPoint, Module, Op, OpState, Result, SymbolTables, Traits, Type, Types, Values};

use super::DynamicOwnership;
use super::captures::ModuleFacts;
use super::indirect_calls::{IndirectTargets, suits_indirect_calls, summarize_indirect_calls};
use super::managed_buffers::ManagedBuffers;
use super::ownership::Plan;
use crate::analysis::alias::Origins;
use crate::analysis::alias::summary::{
    ArgumentIndices, FunctionSummary, ResultKind, ResultSummary, SummaryTable,
};
use crate::analysis::call_graph::{CallGraph, Component};

/// The conventions of the functions that have been processed.
pub(super) struct CallingConventions {
    table: SummaryTable,
    symbols: SymbolTables,
    module: ModuleFacts,
    indirect_targets: IndirectTargets,
    dynamic_ownership: DynamicOwnership,
    /// Whether conventions are only inferred, and no function or call is changed.
    is_dry_run: bool,
    /// The wrappers that are still to be deallocated.
    wrappers: Vec<Op>,
}

impl CallingConventions {
    pub(super) fn new(ir: &Module, registry: &Registry, dynamic_ownership: DynamicOwnership) -> Result<Self> {
        let mut symbols = SymbolTables::default();
        let call_graph = CallGraph::new(ir, ir.root(), &mut symbols);
        let mut table = SummaryTable::new(call_graph, ResultSummary::owned_unless(ArgumentIndices::new()));
        let indirect_targets = summarize_indirect_calls(ir, registry, &mut table, &mut symbols)?;
        Ok(CallingConventions {
            table,
            indirect_targets,
            symbols,
            module: ModuleFacts::default(),
            dynamic_ownership,
            is_dry_run: false,
            wrappers: Vec::new(),
        })
    }

    /// Conventions for plans that are inspected and never emitted.
    pub(super) fn for_dry_run(ir: &Module, registry: &Registry) -> Result<Self> {
        Ok(CallingConventions { is_dry_run: true, ..Self::new(ir, registry, DynamicOwnership::Avoided)? })
    }

    /// The components of the call graph, callees first.
    pub(super) fn components(&self) -> Vec<Component> {
        self.table.call_graph.components().to_vec()
    }

    pub(super) fn pop_wrapper(&mut self) -> Option<Op> {
        self.wrappers.pop()
    }

    /// The convention for the result `index` of `function`.
    pub(super) fn of_result(&self, function: Op, index: usize) -> &ResultKind {
        &self.table.result(self.table.get(function), index).kind
    }

    /// The convention for the result `index` of `call`.
    pub(super) fn of_call_result(&self, call: Op, index: usize) -> &ResultKind {
        &self.table.result(self.table.at_call(call), index).kind
    }

    pub(super) fn find_managed_buffers<'r>(
        &mut self,
        ir: &Module,
        registry: &'r Registry,
        function: Op,
        grouped: &FxHashSet<Op>,
    ) -> ManagedBuffers<'r> {
        let aliases = self.table.analyze(ir, registry, &mut self.symbols, function);
        let mut managed = ManagedBuffers::new(ir, registry, &self.module, &self.table, aliases, function);
        managed.form_free_groups(ir, grouped);
        managed
    }

    /// Fixes the conventions that are needed before any member of `component` is planned: those of declarations and of
    /// recursive functions.
    pub(super) fn enter_component(
        &mut self,
        ir: &mut Module,
        registry: &Registry,
        component: &Component,
        grouped: &FxHashSet<Op>,
    ) {
        let first = component.functions[0];
        if ir.has_any_trait(first, Traits::FUNCTION) && ir.function_entry(first).is_none() {
            self.table.insert(first, FunctionSummary::of_declaration(ir, first));
        }
        if !component.is_recursive {
            return;
        }
        let CallingConventions { table, symbols, module, .. } = self;
        table.solve_component(ir, &component.functions, |table, function| {
            let aliases = table.analyze(ir, registry, symbols, function);
            let mut managed = ManagedBuffers::new(ir, registry, module, table, aliases, function);
            managed.form_free_groups(ir, grouped);
            managed.infer_summary(ir, table)
        });
        for &function in &component.functions {
            let summary = self.table.get(function).cloned().expect("each member has a summary");
            self.set_convention(ir, function, summary);
            self.change_signature(ir, function);
        }
    }

    /// Infers the convention of a function that is about to be planned.
    pub(super) fn infer_convention(&mut self, ir: &Module, managed: &ManagedBuffers) {
        let function = managed.function;
        let call_graph = &self.table.call_graph;
        if call_graph.is_recursive(function) {
            return;
        }
        let has_direct_calls = !call_graph.call_sites(function).is_empty();
        let mut summary = FunctionSummary::from_signature(ir, function);
        if has_direct_calls || self.indirect_targets.contains_key(&function) {
            let inferred = managed.infer_summary(ir, &self.table);
            if has_direct_calls || suits_indirect_calls(&inferred) {
                summary = inferred;
            }
        }
        self.set_convention(ir, function, summary);
    }

    /// Adapts a planned function and its call sites to its convention.
    pub(super) fn apply_convention(&mut self, ir: &mut Module, function: Op, plan: &mut Plan) {
        if self.table.call_graph.is_recursive(function) {
            return;
        }
        if !self.returns_all_flags(ir, function) && plan.drop_constant_returned_flags() {
            let mut summary = self.table.get(function).cloned().expect("a planned function has a summary");
            for result in summary.results.iter_mut().filter(|result| is_dynamic(result)) {
                result.kind = ResultKind::Owned { unless: ArgumentIndices::new() };
                result.origins = Origins::HEAP;
            }
            self.table.insert(function, summary);
        }
        self.change_signature(ir, function);
    }

    /// Whether the options demand a flag for each result of `function`.
    fn returns_all_flags(&self, ir: &Module, function: Op) -> bool {
        self.dynamic_ownership == DynamicOwnership::AllPrivateFunctions
            && !self.table.call_graph.has_unknown_callers(ir, function)
    }

    fn set_convention(&mut self, ir: &Module, function: Op, mut summary: FunctionSummary) {
        let returns_all_flags = self.returns_all_flags(ir, function);
        let has_unknown_callers = self.table.call_graph.has_unknown_callers(ir, function);
        for index in find_inferred_results(ir, function) {
            let result = &mut summary.results[index];
            let is_constant = result.origins == Origins::OUTSIDE
                && matches!(&result.kind, ResultKind::Borrowed { arguments } if arguments.is_empty());
            if returns_all_flags {
                result.kind = ResultKind::Dynamic { flag: None };
                result.origins |= Origins::HEAP | Origins::OUTSIDE;
            } else if has_unknown_callers && is_constant {
                // No caller can tell a constant from its copy, so it needs no wrapper.
                *result = ResultSummary::owned_unless(ArgumentIndices::new());
            }
        }
        self.table.insert(function, summary);
    }

    /// Adds the wrapper and the flag results that the convention of `function` needs.
    fn change_signature(&mut self, ir: &mut Module, function: Op) {
        let mut summary = self.table.get(function).cloned().expect("the function has a convention");
        let is_public_convention = |index: usize| follows_public_convention(&summary.results[index]);
        if self.is_dry_run || find_inferred_results(ir, function).all(is_public_convention) {
            return;
        }
        let mut calls = self.table.call_graph.call_sites(function).to_vec();
        let references =
            if suits_indirect_calls(&summary) { self.indirect_targets.remove(&function) } else { None };
        if ir.is_public(function) || self.table.call_graph.is_address_taken(function) && references.is_none()
        {
            calls.push(self.add_wrapper(ir, function, &calls, &references.unwrap_or_default()));
        }
        let signature = ir.function_type(function);
        let mut result_types = Types::from(&signature.results[..]);
        let mut attributes = ir.signature_dictionaries(function, Side::Results);
        for (result, ty) in summary.results.iter_mut().zip(&signature.results) {
            if is_dynamic(result) && ty.is_memref(ir.ctx()) {
                result.kind = ResultKind::Dynamic { flag: Some(result_types.len()) };
                result_types.push(Type::I1);
            }
        }
        if result_types.len() == signature.results.len() {
            return;
        }
        log::debug!("'@{}' returns ownership flags", ir.symbol_name(function).unwrap_or_default());
        attributes.resize(result_types.len(), None);
        ir.set_function_type(function, &signature.inputs, &result_types);
        ir.set_signature_dictionaries(function, Side::Results, &attributes);
        for call in calls {
            for _ in signature.results.len()..result_types.len() {
                ir.add_result(call, Type::I1);
            }
            ir.set_attribute(call, "res_attrs", None);
        }
        self.table.insert(function, summary);
    }

    /// Renames `function`, makes it private, and redirects its direct `calls` and the constants among `references`. A
    /// new function with the old name and attributes calls it. Returns that call.
    fn add_wrapper(&mut self, ir: &mut Module, function: Op, calls: &[Op], references: &[Op]) -> Op {
        let ctx = ir.ctx();
        let signature = ir.function_type(function);
        let name = ir.symbol_name(function).expect("a function has a name");
        log::debug!("'@{name}' gets a wrapper that keeps the public convention");
        let location = ir.location(function);
        let (body, entry) = ir.create_region_with_block(&signature.inputs, location);
        let mut state = OpState::like(ir, function);
        let wrapper = state.region(body).build(&mut ir.before(function));
        self.symbols.replace(ir, function, wrapper);

        self.symbols.insert_unique(ir, ir.symbol_table(function), function, &format!("{name}_body"));
        ir.set_attribute(function, "sym_visibility", ctx.string_attr("private"));
        for &(attribute, _) in ir.attributes(function) {
            ir.set_attribute(function, &ctx[attribute], None);
        }
        let body_name = ir.symbol_name(function).expect("a function has a name");
        let callee = ctx.symbol_attr(ctx.ident(body_name));
        for &constant in references {
            ir.set_attribute(constant, ir.def(constant).properties[0].name, callee);
        }
        for &call in calls {
            ir.set_attribute(call, "callee", callee);
        }

        let arguments = Values::from(ir.arguments(entry));
        let exit = ir.exits(ir.regions(function)[0]).next().expect("a function with a result has an exit");
        let b = &mut ir.builder(InsertPoint::End(entry), location);
        let call = match calls.first() {
            Some(&template) => {
                OpState::like(b, template).operands(&arguments).results(&signature.results).build(b)
            }
            None => CallOp::build(b, body_name, &arguments, &signature.results).into(),
        };
        let results = Values::from(b.results(call));
        OpState::like(b, exit).operands(&results).build(b);
        self.table.call_graph.add_wrapper(wrapper, call, function);
        self.wrappers.push(wrapper);
        call
    }
}

/// The indices of the memref results of `function` that it does not declare to be arguments.
fn find_inferred_results<'a>(ir: &'a Module, function: Op) -> impl Iterator<Item = usize> + 'a {
    let types = &ir.function_type(function).results;
    (0..types.len()).filter(move |&index| {
        types[index].is_memref(ir.ctx())
            && crate::analysis::alias::declared_alias(ir, function, index).is_none()
    })
}

fn is_dynamic(result: &ResultSummary) -> bool {
    matches!(result.kind, ResultKind::Dynamic { .. })
}

/// Whether a function returns the same buffer under the convention `result` as under the public one.
fn follows_public_convention(result: &ResultSummary) -> bool {
    match &result.kind {
        ResultKind::Owned { unless } => unless.is_empty(),
        ResultKind::Borrowed { arguments } => arguments.is_empty() && result.origins == Origins::MANUAL,
        ResultKind::Argument(_) | ResultKind::SameAsResult(_) | ResultKind::Dynamic { .. } => false,
    }
}
