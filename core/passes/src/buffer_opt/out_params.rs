//! Destination passing: returned buffers become parameters that the caller allocates.
//!
//! A result is copied into its parameter before each return. If all returns yield the same allocation, and that runs
//! at most once, the parameter replaces the allocation instead. Callees are converted first, so a buffer that is
//! returned through a chain of calls is allocated once, by the outermost caller.

use rustc_hash::FxHashSet;
use tenure_core::{
    AllocationOpInterface, ArenaOpInterface, DEFAULT_HEAP, Pass, PassOption, Registry, Session,
};
use tenure_ir::graph::Graph;
use tenure_ir::{DYNAMIC, Module, Op, Result, SymbolTables, Type, Values};
use tenure_memref::CastOp;

use super::signature::{FunctionUses, MODIFY_PUBLIC, get_allocated_type, replace_result_by_operand};
use crate::analysis::alias::{BufferAliases, Escapes, FunctionSummaries};
use crate::analysis::call_graph::CallGraph;
use crate::analysis::cfg::LoopForest;
use crate::analysis::symbolic_size::{ArgumentBounds, ArgumentSizes, Size};
use crate::utils::buffer_builder::BufferBuilder;
use crate::utils::size_builder::SizeBuilder;

tenure_core::pass! {
    static BUFFER_RESULTS_TO_OUT_PARAMS = Pass {
        name: "buffer-results-to-out-params",
        summary: "Turns each returned buffer that callers can allocate into a parameter.",
        options: &[
            PassOption::flag("add-result-attr", "Marks each new parameter with 'bufferize.result'."),
            PassOption::flag("hoist-static-allocs", "Lets a parameter of static shape replace its allocation."),
            PassOption::flag("hoist-dynamic-allocs", "Lets a parameter of dynamic shape replace its allocation."),
            MODIFY_PUBLIC,
        ],
        run: |ir, arguments, session| {
            let options = OutParamOptions {
                mark_parameters: arguments.flag("add-result-attr"),
                hoist_static: arguments.flag("hoist-static-allocs"),
                hoist_dynamic: arguments.flag("hoist-dynamic-allocs"),
                modify_public: arguments.flag(MODIFY_PUBLIC.name),
            };
            buffer_results_to_out_params(ir, session, ir.root(), options)
        },
    };
}

/// Each call site gets a copy of the size computation, so this limits the growth of the program.
const MAX_SIZE_ATOMS: usize = 1024;

/// Which results become parameters, and how.
#[derive(Clone, Copy, Default, Debug)]
pub struct OutParamOptions {
    /// Marks each new parameter with `bufferize.result`.
    pub mark_parameters: bool,
    /// Lets a parameter with a static shape replace the returned allocation.
    pub hoist_static: bool,
    /// Lets a parameter with a dynamic shape replace the returned allocation.
    pub hoist_dynamic: bool,
    /// Changes public functions too.
    pub modify_public: bool,
}

/// A result that becomes a parameter.
struct OutParam {
    result_index: usize,
    ty: Type,
    allocated_type: Type,
    /// In terms of the arguments. Empty if the function has no calls.
    dynamic_sizes: Vec<Size>,
    /// The allocation that the parameter replaces.
    allocation: Option<Op>,
    alignment: Option<i64>,
    /// The index of the argument that the result always is.
    equivalent_argument: Option<usize>,
}

/// Turns the buffer results of the functions in `root` into trailing parameters.
///
/// A result stays if its layout or its sizes prevent the callers from allocating it.
pub fn buffer_results_to_out_params(
    ir: &mut Module,
    session: &mut Session,
    root: Op,
    options: OutParamOptions,
) -> Result {
    let registry = session.registry;
    let buffers = BufferBuilder::from_session(session);
    let call_graph = CallGraph::new(ir, root, &mut SymbolTables::default());
    let mut summaries = FunctionSummaries::default();
    for function in call_graph.bottom_up_functions(ir) {
        let returns_memref = ir.function_type(function).results.iter().any(|ty| ty.is_memref(ir.ctx()));
        if !returns_memref || ir.is_public(function) && !options.modify_public {
            continue;
        }
        let Some(uses) = FunctionUses::new(ir, &call_graph, function) else { continue };
        let aliases = summaries.analyze(ir, registry, function);
        let (mut parameters, sizes) = plan_parameters(ir, registry, &aliases, &uses);
        if parameters.is_empty() {
            continue;
        }
        select_allocations(ir, registry, &aliases, &uses, options, &mut parameters);
        for &call in &uses.calls {
            let sizes = SizeBuilder::new(&sizes, ir.arguments(uses.entry), ir.operands(call));
            rewrite_call(ir, &buffers, sizes, call, &parameters)?;
        }
        rewrite_function(ir, &buffers, &uses, &parameters, options)?;
        summaries.update(ir, registry, function);
    }
    Ok(())
}

fn plan_parameters(
    ir: &Module,
    registry: &Registry,
    aliases: &BufferAliases,
    uses: &FunctionUses,
) -> (Vec<OutParam>, ArgumentSizes) {
    let mut bounds = ArgumentBounds::new(ir, registry, aliases, uses.entry);
    let mut parameters = Vec::new();
    for (result_index, &ty) in ir.function_type(uses.function).results.iter().enumerate() {
        let Some(allocated_type) = get_allocated_type(ir, ty) else { continue };
        let mut dynamic_sizes = Vec::new();
        if !uses.calls.is_empty() && !ty.has_static_shape(ir.ctx()) {
            match get_result_sizes(ir, &mut bounds, uses, result_index) {
                Some(sizes) if bounds.sizes.algebra.atom_count() <= MAX_SIZE_ATOMS => dynamic_sizes = sizes,
                _ => continue,
            }
        }
        parameters.push(OutParam {
            result_index,
            ty,
            allocated_type,
            dynamic_sizes,
            allocation: None,
            alignment: None,
            equivalent_argument: uses.find_equivalent_argument(ir, result_index),
        });
    }
    (parameters, bounds.finish())
}

/// The dynamic sizes of a ranked result in terms of the arguments, if they are the same at every return.
pub(crate) fn get_result_sizes(
    ir: &Module,
    bounds: &mut ArgumentBounds,
    uses: &FunctionUses,
    result_index: usize,
) -> Option<Vec<Size>> {
    let shape = ir.function_type(uses.function).results[result_index].shape(ir.ctx())?;
    let mut dynamic_sizes = Vec::new();
    for dim in (0..shape.len()).filter(|&dim| shape[dim] == DYNAMIC) {
        let mut sizes = uses.returns.iter().map(|&exit| {
            let size = bounds.sizes.resolve_dim(ir, ir.operand(exit, result_index), dim);
            bounds.get_exact(size)
        });
        let first = sizes.next()??;
        if sizes.any(|size| size != Some(first)) {
            return None;
        }
        dynamic_sizes.push(first);
    }
    Some(dynamic_sizes)
}

/// Selects the allocation that each parameter replaces.
fn select_allocations(
    ir: &Module,
    registry: &Registry,
    aliases: &BufferAliases,
    uses: &FunctionUses,
    options: OutParamOptions,
    parameters: &mut [OutParam],
) {
    let loops = LoopForest::new(Graph::of_region(ir, ir.regions(uses.function)[0]));
    let mut replaced = FxHashSet::default();
    for parameter in parameters {
        let is_enabled = if parameter.ty.has_static_shape(ir.ctx()) {
            options.hoist_static
        } else {
            options.hoist_dynamic
        };
        if is_enabled
            && let Some(value) = uses.find_unique_result(ir, parameter.result_index)
            && ir.ty(value) == parameter.ty
            && let Some(op) = ir.defining_op(value)
            && let Some(request) = get_default_heap_request(ir, registry, op)
            && aliases
                .buffer(value)
                .is_some_and(|buffer| !aliases.derived_escapes(buffer).contains(Escapes::FREED))
            && ir.parent_block(op).is_some_and(|block| !loops.is_in_loop(ir.block_position(block)))
            && replaced.insert(op)
        {
            parameter.allocation = Some(op);
            parameter.alignment = request.alignment;
        }
    }
}

/// What `op` requests, if it only allocates uninitialized memory from the heap that callers use.
pub(crate) fn get_default_heap_request(
    ir: &Module,
    registry: &Registry,
    op: Op,
) -> Option<tenure_core::AllocationRequest> {
    if registry.table::<dyn AllocationOpInterface>().get(ir, op)?.heap() != DEFAULT_HEAP {
        return None;
    }
    registry.table::<dyn ArenaOpInterface>().get(ir, op)?.request(ir, op)
}

fn rewrite_call(
    ir: &mut Module,
    buffers: &BufferBuilder,
    mut sizes: SizeBuilder,
    call: Op,
    parameters: &[OutParam],
) -> Result {
    let mut operands = Values::new();
    for parameter in parameters {
        let b = &mut ir.before(call);
        let dynamic_sizes = sizes.build_values(b, &parameter.dynamic_sizes);
        let buffers = buffers.clone().with_min_alignment(parameter.alignment);
        let buffer = buffers.allocate(b, parameter.allocated_type, &dynamic_sizes)?;
        let buffer = CastOp::build(b, buffer, parameter.ty);
        operands.push(buffer);
        match parameter.equivalent_argument {
            // The caller may rely on the result aliasing its operand.
            Some(argument_index) => {
                replace_result_by_operand(ir, call, parameter.result_index, argument_index)
            }
            None => ir.replace_all_uses(ir.result(call, parameter.result_index), buffer),
        }
    }
    ir.append_operands(call, &operands);
    Ok(())
}

fn rewrite_function(
    ir: &mut Module,
    buffers: &BufferBuilder,
    uses: &FunctionUses,
    parameters: &[OutParam],
    options: OutParamOptions,
) -> Result {
    let mut is_kept = vec![true; ir.function_type(uses.function).results.len()];
    let mut declarations = Vec::new();
    for parameter in parameters {
        is_kept[parameter.result_index] = false;
        let attributes = uses.get_out_param_attributes(ir, parameter.result_index, options.mark_parameters);
        declarations.push((parameter.ty, attributes));
    }
    for (parameter, argument) in parameters.iter().zip(uses.append_parameters(ir, &declarations)) {
        if let Some(allocation) = parameter.allocation {
            ir.replace_op(allocation, &[argument]);
            continue;
        }
        for &exit in &uses.returns {
            let source = ir.operand(exit, parameter.result_index);
            buffers.copy(&mut ir.before(exit), source, argument)?;
        }
    }
    uses.retain_results(ir, &is_kept);
    Ok(())
}
