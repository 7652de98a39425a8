//! The workspace calling convention: a public function takes its results and one workspace, and never allocates.
//!
//! The pass runs before deallocation, callees first. A call allocates the results and the workspace of its callee,
//! and those allocations are then planned like any other of the caller. A function that needs the heap is an error.

mod address;
mod captures;
mod carried;
mod layout;
mod offsets;
mod results;
mod rotation;

use rustc_hash::FxHashSet;
use tenure_bufferization::attribute_names::WORKSPACE;
use tenure_core::{Pass, Registry, Session};
use tenure_func::FuncOp;
use tenure_ir::builtin::ModuleOp;
use tenure_ir::function::Side;
use tenure_ir::{Attr, DYNAMIC, Diagnostic, Mapping, Module, Op, Result, SymbolTables, Type, Values};
use tenure_memref::{AllocOp, CastOp};

use self::captures::CaptureLifetimes;
use self::layout::WorkspaceLayout;
use self::results::ResultPlan;
use self::rotation::find_buffer_swaps;
use super::arena::{MIN_ALIGNMENT, get_arena_type};
use crate::analysis::alias::{BufferAliases, FunctionSummaries};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::live_intervals::{OpNumbering, defined_functions};
use crate::analysis::symbolic_size::{ArgumentBounds, ArgumentSizes, Size};
use crate::buffer_opt::drop_equivalent_buffer_results;
use crate::buffer_opt::signature::FunctionUses;
use crate::deallocation::ModuleFacts;
use crate::utils::size_builder::SizeBuilder;

/// Each call inlines the size computation of its callee, which can grow exponentially with the call depth.
const MAX_SIZE_ATOMS: usize = 1 << 20;

tenure_core::pass! {
    static MOVE_BUFFERS_TO_WORKSPACE = Pass {
        name: "move-buffers-to-workspace",
        summary: "Replaces the allocations of public functions and their callees by views of a workspace argument.",
        options: &[],
        run: |ir, _, session| move_buffers_to_workspaces(ir, session),
    };
}

/// Removes every allocation from the public functions and from all functions that they may call.
pub fn move_buffers_to_workspaces(ir: &mut Module, session: &mut Session) -> Result {
    let mut symbols = SymbolTables::default();
    clone_called_public_functions(ir, session, &mut symbols);
    drop_equivalent_buffer_results(ir, ir.root(), false);
    let call_graph = CallGraph::new(ir, ir.root(), &mut symbols);
    let reachable = find_reachable_functions(ir, &call_graph);
    let summaries = FunctionSummaries::default();
    let mut converter = FunctionConverter {
        call_graph,
        summaries,
        module_facts: ModuleFacts::default(),
        symbols,
        numbering: OpNumbering::default(),
    };
    for function in converter.call_graph.bottom_up_functions(ir) {
        if reachable.contains(&function) {
            converter.convert_function(ir, session, function)?;
        }
    }
    Ok(())
}

fn create_workspace_error(ir: &Module, op: Op, cause: &str) -> Diagnostic {
    ir.error(op, format!("cannot use a workspace: {cause}"))
}

/// Whether `function` is called from outside the module with the workspace convention. A device function is not.
fn is_entry_point(ir: &Module, function: Op) -> bool {
    let has_workspace = |index| ir.signature_attribute(function, Side::Arguments, index, WORKSPACE).is_some();
    ir.is_public(function)
        && ir.parent_op(function).is_some_and(|parent| ir.is::<ModuleOp>(parent))
        && !(0..ir.function_type(function).inputs.len()).any(has_workspace)
}

fn returns_memref(ir: &Module, function: Op) -> bool {
    ir.function_type(function).results.iter().any(|ty| ty.is_memref(ir.ctx()))
}

/// Redirects the calls of public functions to private clones, whose results can keep their aliasing.
fn clone_called_public_functions(ir: &mut Module, session: &mut Session, symbols: &mut SymbolTables) {
    let call_graph = CallGraph::new(ir, ir.root(), symbols);
    let mut clones = Vec::new();
    for function in defined_functions(ir) {
        let calls = call_graph.call_sites(function);
        let needs_clone = returns_memref(ir, function) || call_graph.is_recursive(function);
        if calls.is_empty() || !needs_clone || !is_entry_point(ir, function) {
            continue;
        }
        // The calls in a clone must be redirected too, so cloning comes last and an empty function reserves the name.
        let stem = format!("{}_internal", ir.symbol_name(function).unwrap_or_default());
        let reservation = FuncOp::build(&mut ir.after(function), &stem, &[], &[], |_, _| Values::new()).0;
        symbols.insert_unique(ir, ir.symbol_table(function), reservation, &stem);
        let name = ir.symbol_name(reservation).unwrap_or_default();
        for &call in calls {
            ir.set_property(call, "callee", ir.ctx().symbol_attr(ir.ctx().ident(name)));
        }
        clones.push((function, reservation, name));
    }
    if clones.is_empty() {
        return;
    }
    let remarks = rustc_hash::FxHashMap::from_iter(session.copies.iter().cloned());
    for (function, reservation, name) in clones {
        let clone = ir.before(reservation).clone_op(function, &mut Mapping::default());
        ir.erase_op(reservation);
        ir.set_attribute(clone, "sym_name", ir.ctx().string_attr(name));
        ir.set_attribute(clone, "sym_visibility", ir.ctx().string_attr("private"));
        let pairs = ir.walk(function).zip(ir.walk(clone));
        session.copies.extend(pairs.filter_map(|(op, cloned)| Some((cloned, remarks.get(&op)?.clone()))));
    }
    *symbols = SymbolTables::default();
}

/// The entry points, the functions whose address is taken, and the functions with a body that those call.
fn find_reachable_functions(ir: &Module, call_graph: &CallGraph) -> FxHashSet<Op> {
    let mut worklist = defined_functions(ir);
    worklist.retain(|&function| is_entry_point(ir, function) || call_graph.is_address_taken(function));
    let mut reachable = FxHashSet::from_iter(worklist.iter().copied());
    while let Some(function) = worklist.pop() {
        for callee in call_graph.calls_in(function).iter().filter_map(|&call| call_graph.callee(call)) {
            if ir.function_entry(callee).is_some() && reachable.insert(callee) {
                worklist.push(callee);
            }
        }
    }
    reachable
}

struct FunctionConverter {
    call_graph: CallGraph,
    summaries: FunctionSummaries,
    module_facts: ModuleFacts,
    symbols: SymbolTables,
    numbering: OpNumbering,
}

impl FunctionConverter {
    fn convert_function(&mut self, ir: &mut Module, session: &mut Session, function: Op) -> Result {
        let registry = session.registry;
        let is_public = is_entry_point(ir, function);
        let is_recursive = self.call_graph.is_recursive(function);
        let Some(entry) = ir.function_entry(function) else { return Ok(()) };
        let uses = FunctionUses::new(ir, &self.call_graph, function);
        let aliases = self.analyze_function(ir, registry, function);
        let mut bounds = ArgumentBounds::new(ir, registry, &aliases, entry);
        let results = match &uses {
            Some(uses) if !is_recursive => {
                ResultPlan::new(ir, registry, &aliases, &mut bounds, uses, is_public)?
            }
            _ => ResultPlan::default(),
        };
        let captures = CaptureLifetimes {
            ir,
            registry,
            summaries: &self.summaries,
            module_facts: &self.module_facts,
            numbering: &self.numbering,
            aliases: &aliases,
            is_entry_point: is_public,
            indirect_uses: None,
            loop_forests: Default::default(),
        };
        let layout = WorkspaceLayout::new(captures, &mut bounds, &results)?;
        let sizes = bounds.finish();

        let Some(uses) = uses else {
            if layout.is_empty() && !returns_memref(ir, function) {
                return Ok(());
            }
            let cause =
                "it needs buffers, but it is referenced other than by calls, so its signature must stay";
            return Err(create_workspace_error(ir, function, cause));
        };
        if is_recursive && !layout.is_empty() {
            let is_recursive_call = |&call: &Op| {
                self.call_graph.callee(call).is_some_and(|callee| self.call_graph.is_recursive(callee))
            };
            let call = self.call_graph.calls_in(function).iter().copied().find(is_recursive_call);
            let cause = "the call is recursive, and each level of the recursion needs its own buffers";
            return Err(create_workspace_error(ir, call.unwrap_or(function), cause));
        }
        if sizes.algebra.atom_count() > MAX_SIZE_ATOMS {
            let cause = format!("its size computation has more than {MAX_SIZE_ATOMS} operations");
            return Err(create_workspace_error(ir, function, &cause));
        }

        let mut parameters = results.get_parameters(ir, &uses);
        let has_workspace = is_public || !layout.is_empty();
        if has_workspace {
            parameters.push(get_workspace_parameter(ir, layout.bytes()));
        } else if parameters.is_empty() {
            return Ok(());
        }
        let arguments = Values::from(ir.arguments(entry));
        if is_public && parameters.iter().any(|parameter| !parameter.dynamic_sizes.is_empty()) {
            self.build_sizes_function(ir, &uses, &sizes, layout.bytes(), &parameters)?;
        }
        for &call in &uses.calls {
            let operands = allocate_parameters(
                ir,
                SizeBuilder::new(&sizes, &arguments, ir.operands(call)),
                call,
                &parameters,
            );
            results.replace_call_results(ir, call, &operands);
            ir.append_operands(call, &operands);
        }

        let declarations =
            Vec::from_iter(parameters.iter().map(|parameter| (parameter.ty, parameter.attributes)));
        let added = uses.append_parameters(ir, &declarations);
        if has_workspace {
            layout.apply(ir, SizeBuilder::new(&sizes, &arguments, &arguments), added[added.len() - 1]);
        }
        results.apply(ir, session, &uses, &added)?;
        self.summaries.update(ir, registry, function);
        Ok(())
    }

    /// Numbers `function` and analyzes its aliases, after resolving the results of its double-buffered loops.
    fn analyze_function(&mut self, ir: &mut Module, registry: &Registry, function: Op) -> BufferAliases {
        self.numbering.number_function(ir, function);
        let aliases = self.summaries.analyze(ir, registry, function);
        let swaps = find_buffer_swaps(ir, registry, &aliases, self.numbering.ops());
        if swaps.is_empty() {
            return aliases;
        }
        for swap in swaps {
            swap.resolve_results(ir, registry);
        }
        self.numbering.number_function(ir, function);
        self.summaries.analyze(ir, registry, function)
    }

    /// Builds `@NAME_sizes`, which returns the bytes of the workspace and then the dynamic sizes of the results.
    fn build_sizes_function(
        &mut self,
        ir: &mut Module,
        uses: &FunctionUses,
        sizes: &ArgumentSizes,
        workspace_bytes: Size,
        parameters: &[Parameter],
    ) -> Result {
        let name = format!("{}_sizes", ir.symbol_name(uses.function).unwrap_or_default());
        if let Some(existing) = self.symbols.find(ir, ir.symbol_table(uses.function), &name) {
            let cause = format!("its sizes are dynamic, and the name '{name}' of their function is taken");
            let error = create_workspace_error(ir, uses.function, &cause);
            return Err(error.with_note(ir.location(existing), "the name is defined here"));
        }
        let mut returned = vec![workspace_bytes];
        for result_parameter in &parameters[..parameters.len() - 1] {
            returned.extend_from_slice(&result_parameter.dynamic_sizes);
        }
        let formals = Values::from(ir.arguments(uses.entry));
        let inputs = &ir.function_type(uses.function).inputs;
        let results = vec![Type::INDEX; returned.len()];
        let sizes_function =
            FuncOp::build(&mut ir.after(uses.function), &name, inputs, &results, |b, actuals| {
                SizeBuilder::new(sizes, &formals, actuals).build_values(b, &returned)
            });
        ir.set_property(sizes_function.0, "sym_visibility", None);
        const C_INTERFACE: &str = "llvm.emit_c_interface";
        if let Some(attribute) = ir.attribute(uses.function, C_INTERFACE) {
            ir.set_attribute(sizes_function.0, C_INTERFACE, attribute);
        }
        Ok(())
    }
}

/// A buffer that callers allocate and pass after the original arguments.
struct Parameter {
    ty: Type,
    allocated_type: Type,
    attributes: Option<Attr>,
    /// In terms of the original arguments.
    dynamic_sizes: Vec<Size>,
}

fn get_workspace_parameter(ir: &Module, bytes: Size) -> Parameter {
    let ctx = ir.ctx();
    let ty = get_arena_type(ctx, bytes.as_constant().unwrap_or(DYNAMIC), Type::I8);
    let (value, dynamic_sizes) = match bytes {
        Size::Constant(bytes) => (ctx.int_attr(Type::I64, bytes), Vec::new()),
        Size::Symbolic(_) => (Attr::UNIT, vec![bytes]),
    };
    Parameter {
        ty,
        allocated_type: ty,
        attributes: ctx.dictionary_with(None, WORKSPACE, Some(value)),
        dynamic_sizes,
    }
}

/// Allocates a buffer for each of `parameters` before `call`.
fn allocate_parameters(
    ir: &mut Module,
    mut sizes: SizeBuilder,
    call: Op,
    parameters: &[Parameter],
) -> Values {
    let b = &mut ir.before(call);
    let mut buffers = Values::new();
    for parameter in parameters {
        let dynamic_sizes = sizes.build_values(b, &parameter.dynamic_sizes);
        let buffer = AllocOp::build(b, parameter.allocated_type, &dynamic_sizes, Some(MIN_ALIGNMENT));
        buffers.push(CastOp::build(b, buffer, parameter.ty));
    }
    buffers
}
