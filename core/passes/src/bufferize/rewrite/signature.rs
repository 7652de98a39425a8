//! The signatures of functions.

use std::iter::successors;

use tenure_bufferization::attribute_names::{ACCESS, ALIASES, BUFFER_LAYOUT, WRITABLE};
use tenure_core::Layout;
use tenure_ir::function::Side;
use tenure_ir::{Module, Result, Type, Types, Value, ensure};
use tenure_memref::CastOp;

use super::layouts::is_cast_compatible;
use super::type_inference::InferredTypes;
use crate::analysis::in_place::function_summary::FunctionSummary;
use crate::analysis::in_place::linear_ir::{LinearFunction, TensorUse};
use crate::analysis::in_place::{AnalyzedFunction, BufferizationContext};

/// How many consecutive casts or writes are traced.
const MAX_CAST_DEPTH: usize = 64;

/// Gives the function the signature that its type and attributes imply. Its body may refine the results.
pub(super) fn declare_signature(
    ir: &mut Module,
    context: BufferizationContext,
    analyzed: &AnalyzedFunction,
    summary: &FunctionSummary,
) -> Result {
    let ctx = ir.ctx();
    let function = analyzed.function.owner;
    let signature = ir.function_type(function);
    let mut inputs = context.buffer_types(ctx, &signature.inputs, context.options.boundary_layout);
    let results = context.buffer_types(ctx, &signature.results, context.options.boundary_layout);
    let mut dictionaries = ir.signature_dictionaries(function, Side::Arguments);
    let is_annotated = context.options.mark_returned_arguments && ir.function_entry(function).is_none();
    for (index, (input, dictionary)) in inputs.iter_mut().zip(&mut dictionaries).enumerate() {
        // Deallocation then knows that the callee keeps no pointer to the buffer, and whether it may return it.
        if is_annotated && context.is_tensor(ctx, signature.inputs[index]) {
            *dictionary =
                ctx.dictionary_with(*dictionary, ACCESS, Some(ctx.string_attr(summary.access_name(index))));
        }
        let Some(attributes) = *dictionary else { continue };
        if !analyzed.is_address_taken
            && let Some(layout) = attributes.get(ctx, BUFFER_LAYOUT)
            && let Some(memref) = input.as_memref(ctx)
        {
            let map_rank = layout.as_affine_map(ctx).map(|map| map.dims as usize);
            let layout_rank = map_rank.or(layout.as_strided(ctx).map(|layout| layout.strides.len()));
            let rank = memref.shape.len();
            ensure!(
                ir,
                function,
                layout_rank == Some(rank),
                "argument #{index} has a '{BUFFER_LAYOUT}' that is not a layout of rank {rank}"
            );
            *input = ctx.memref_type(&memref.shape, memref.element, Some(layout), memref.space);
        }
        for name in [BUFFER_LAYOUT, WRITABLE] {
            *dictionary = ctx.dictionary_with(*dictionary, name, None);
        }
    }
    ir.set_signature_dictionaries(function, Side::Arguments, &dictionaries);
    ir.set_function_type(function, &inputs, &results);
    Ok(())
}

/// Sets the inferred result types, and removes from `summary` the equivalences that those types break.
pub(super) fn set_result_types(
    ir: &mut Module,
    context: BufferizationContext,
    function: &LinearFunction,
    types: &InferredTypes,
    summary: &mut FunctionSummary,
    has_fixed_signature: bool,
) {
    let Some(exit) = function.exit else { return };
    let ctx = ir.ctx();
    let signature = ir.function_type(function.owner);
    let mut results = Types::from(&signature.results[..]);
    let mut dictionaries = ir.signature_dictionaries(function.owner, Side::Results);
    let mut is_returnable = vec![false; signature.inputs.len()];
    for (index, _, is_writable) in function.arguments(ir) {
        is_returnable[index] = is_writable && context.options.mark_returned_arguments && !has_fixed_signature;
    }
    for (index, id) in function.results() {
        results[index] = types.value_type(id);
        let is_returned_without_copy = function
            .incoming_uses(exit, id)
            .all(|use_id| is_cast_compatible(ctx, types.operand_type(ctx, use_id), results[index]));
        let equivalent_argument = &mut summary.results[index].equivalent_argument;
        if !types.is_as_planned(id) || !is_returned_without_copy {
            *equivalent_argument = None;
        }
        // Only one result can return an argument's buffer to the caller.
        if let Some(argument) = *equivalent_argument
            && std::mem::take(&mut is_returnable[argument])
        {
            let attribute = ctx.int_attr(Type::I64, argument as i64);
            dictionaries[index] = ctx.dictionary_with(dictionaries[index], ALIASES, Some(attribute));
        }
    }
    ir.set_signature_dictionaries(function.owner, Side::Results, &dictionaries);
    ir.set_function_type(function.owner, &signature.inputs, &results);
}

/// Makes the function return the source of a result's casts, if all returns agree on its type.
pub(super) fn drop_result_casts(ir: &mut Module, function: &LinearFunction) {
    let Some(exit) = function.exit else { return };
    let signature = ir.function_type(function.owner);
    let mut results = Types::from(&signature.results[..]);
    for (index, id) in function.results() {
        let mut replacements = Vec::new();
        for use_id in function.incoming_uses(exit, id) {
            let tensor_use = &function.uses[use_id];
            replacements.push((tensor_use.operand, strip_result_casts(ir, function, tensor_use)));
        }
        let Some(ty) = replacements.first().map(|&(_, buffer)| ir.ty(buffer)) else { continue };
        if replacements.iter().all(|&(_, buffer)| ir.ty(buffer) == ty) {
            results[index] = ty;
            for (operand, buffer) in replacements {
                ir.set_use(operand, buffer);
            }
        }
    }
    ir.set_function_type(function.owner, &signature.inputs, &results);
}

/// The returned buffer before its layout casts. Callers rely on MLIR's inferred signatures, so as there, one shape
/// cast is stripped too if its result has a fully dynamic layout and no phi is between it and the return.
fn strip_result_casts(ir: &Module, function: &LinearFunction, returned: &TensorUse) -> Value {
    let ctx = ir.ctx();
    let returned_buffer = ir.used_value(returned.operand);
    let shape = ir.ty(returned_buffer).shape(ctx);
    let buffer = successors(Some(returned_buffer), |&value| CastOp::source_of(ir, value))
        .take(MAX_CAST_DEPTH)
        .take_while(|&value| ir.ty(value).shape(ctx) == shape)
        .last()
        .unwrap_or(returned_buffer);

    let mut versions = function.earlier_versions(returned.value).take(MAX_CAST_DEPTH);
    let follows_shape_cast = versions.any(|id| function.values[id].ty.shape(ctx) != shape);
    let ty = ir.ty(buffer);
    if follows_shape_cast && ty == Layout::FullyDynamic.memref_type(ctx, ty, ty.memory_space(ctx)) {
        return CastOp::source_of(ir, buffer).unwrap_or(buffer);
    }
    buffer
}

/// Makes the values of function type take and return buffers, as the functions now do.
pub(super) fn retype_function_values(ir: &mut Module, context: BufferizationContext) {
    let ctx = ir.ctx();
    let mut values = Vec::new();
    let root = ir.root();
    let mut next = Some(root);
    while let Some(op) = next {
        let is_skipped = op != root && context.skips_symbol_table(ir, op);
        next = if is_skipped { ir.next_outside(root, op) } else { ir.next_in_walk(root, op) };
        values.extend_from_slice(ir.results(op));
        for &region in ir.regions(op) {
            for &block in ir.blocks(region) {
                values.extend_from_slice(ir.arguments(block));
            }
        }
    }
    for value in values {
        if ir.ty(value).as_function(ctx).is_some() {
            ir.set_type(value, context.buffer_type(ctx, ir.ty(value), context.options.boundary_layout));
        }
    }
}
