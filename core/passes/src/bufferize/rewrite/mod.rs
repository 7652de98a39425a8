//! The rewrite from tensors to buffers, as the [analysis](crate::analysis::in_place) decided it.
//!
//! Functions are rewritten callees first. For each, [`type_inference`] chooses every buffer's type, and then the
//! [`rewriter`] walks the linear form, gives each op its buffers, copied where the analysis said so, and lets the
//! op's model replace it. Values that pass through control flow keep their identity and only change their type.
//!
//! Invariant: the rewrite may copy more than the analysis planned, where a layout forces it. It then relies on no
//! proof of the analysis that two tensors of that alias class are the same memory.

mod buffers;
mod copy_reasons;
mod layouts;
mod rewriter;
mod signature;
mod type_inference;

use rewriter::Rewriter;
use tenure_core::{Layout, Options, Session, Usage, verify_element_type};
use tenure_ir::{EntityRef, Module, Op, Result, Traits};
use type_inference::{InferredTypes, UnrankedLayouts};

use crate::analysis::in_place::linear_ir::{OpRole, ValueOrigin};
use crate::analysis::in_place::required_writes::RequiredWrites;
use crate::analysis::in_place::{Analysis, AnalyzedFunction, BufferizationContext, Decision};
use crate::utils::buffer_builder::BufferBuilder;
use crate::utils::dead_ops::erase_dead_ops_if;

/// Rewrites what was analyzed, under the options of that analysis.
pub fn rewrite(ir: &mut Module, mut analysis: Analysis, options: &Options, session: &mut Session) -> Result {
    let context = BufferizationContext::new(options, session.registry);
    let buffer_builder = BufferBuilder::install(session, options);
    let first_new_op = ir.op_capacity();
    let has_function_values = has_function_values(ir, &analysis);
    let unranked_layouts = check_tensor_types(ir, context, &analysis)?;
    record_statistics(&analysis, session);
    for component in std::mem::take(&mut analysis.components) {
        for analyzed in &component.functions {
            if analysis.summaries.contains(analyzed.function.owner) {
                signature::declare_signature(
                    ir,
                    context,
                    analyzed,
                    &analysis.summaries[analyzed.function.owner],
                )?;
            }
        }
        for analyzed in component.functions {
            let has_fixed_signature = component.is_recursive || analyzed.is_address_taken;
            let types = type_inference::infer_types(
                ir,
                context,
                &analyzed,
                &analysis.summaries,
                unranked_layouts,
                has_fixed_signature,
            )?;
            check_required_writes(ir, &analyzed, &types)?;
            if let Some(summary) = analysis.summaries.get_mut(analyzed.function.owner) {
                signature::set_result_types(
                    ir,
                    context,
                    &analyzed.function,
                    &types,
                    summary,
                    has_fixed_signature,
                );
            }
            Rewriter::new(context, &analyzed, &types, &buffer_builder, session, &mut analysis.symbols)
                .run(ir)?;
            if !has_fixed_signature && options.boundary_layout == Layout::Inferred {
                signature::drop_result_casts(ir, &analyzed.function);
            }
        }
    }
    if has_function_values {
        signature::retype_function_values(ir, context);
    }
    erase_unused_new_ops(ir, first_new_op);
    Ok(())
}

/// Rejects the tensors that no memref can hold, and finds how unranked tensors are used.
fn check_tensor_types(
    ir: &Module,
    context: BufferizationContext,
    analysis: &Analysis,
) -> Result<UnrankedLayouts> {
    let ctx = ir.ctx();
    let mut layouts = UnrankedLayouts::default();
    for AnalyzedFunction { function, .. } in analysis.functions() {
        if analysis.summaries.contains(function.owner) {
            let signature = ir.function_type(function.owner);
            for &ty in signature.inputs.iter().chain(&signature.results) {
                verify_element_type(context.registry, ctx, ty, ir.location(function.owner))?;
            }
        }
        for op in function.ops.values().filter(|op| op.role != OpRole::RemainsOnTensors) {
            let location = ir.location(op.op);
            for id in op.results.iter() {
                let value = &function.values[id];
                verify_element_type(context.registry, ctx, value.ty, location)?;
                layouts.may_be_strided |=
                    matches!(value.origin, ValueOrigin::Memref { .. }) && value.ty.rank(ctx).is_none();
            }
            for use_id in op.uses.iter() {
                let value = function.used_value(use_id);
                if value.remains_tensor {
                    verify_element_type(context.registry, ctx, value.ty, location)?;
                }
                layouts.must_be_dense |=
                    function.uses[use_id].usage.contains(Usage::DENSE) && value.ty.rank(ctx).is_none();
            }
        }
    }
    Ok(layouts)
}

/// Returns an error if a write that must reach a memref would go to a copy.
fn check_required_writes(ir: &Module, analyzed: &AnalyzedFunction, types: &InferredTypes) -> Result {
    let is_converted =
        |use_id| types.converted_uses.contains(use_id) || types.mismatched_uses.contains(use_id);
    let Some(writes) = RequiredWrites::new(analyzed, &is_converted) else { return Ok(()) };
    let Some(write) = writes.find_lost_memref_write() else { return Ok(()) };
    let operand = analyzed.function.uses[write].operand;
    let cause = if analyzed.decisions.uses[write] == Decision::InPlace {
        "a view or a call on the way to it needs a copy in another layout"
    } else {
        "that memref cannot be overwritten here"
    };
    let index = ir.use_position(operand);
    Err(ir.error(
        ir.user(operand),
        format_args!("must write operand #{index} in place, to a memref, but {cause}"),
    ))
}

fn record_statistics(analysis: &Analysis, session: &mut Session) {
    let use_count: usize = analysis.functions().map(|analyzed| analyzed.function.uses.len()).sum();
    let out_of_place_count =
        analysis.decisions().filter(|&(_, decision)| decision != Decision::InPlace).count();
    session.count("num-tensor-out-of-place", out_of_place_count);
    session.count("num-tensor-in-place", use_count - out_of_place_count);
}

/// Whether an SSA value may be a function whose signature is bufferized.
fn has_function_values(ir: &Module, analysis: &Analysis) -> bool {
    analysis.functions().any(|analyzed| {
        if analyzed.function.has_indirect_calls() {
            return true;
        }
        if !analysis.summaries.contains(analyzed.function.owner) {
            return false;
        }
        let signature = ir.function_type(analyzed.function.owner);
        analyzed.is_address_taken
            || signature.inputs.iter().chain(&signature.results).any(|ty| ty.as_function(ir.ctx()).is_some())
    })
}

/// Erases the unused views and allocations among the ops with an index of at least `first_new_op`.
fn erase_unused_new_ops(ir: &mut Module, first_new_op: usize) {
    let new_ops = (first_new_op..ir.op_capacity()).map(Op::new);
    erase_dead_ops_if(ir, new_ops, |ir, op| {
        op.index() >= first_new_op
            && !ir.results(op).is_empty()
            && !ir.has_any_trait(op, Traits::RECURSIVE_EFFECTS)
            && ir.is_dead(op)
    });
}
