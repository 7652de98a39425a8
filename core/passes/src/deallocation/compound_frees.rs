//! Expands the ops that free a buffer and have other effects too, so that deallocation sees only plain frees.

use rustc_hash::FxHashSet;
use tenure_bufferization::DeallocOp;
use tenure_bufferization::attribute_names::MANUAL_DEALLOCATION;
use tenure_core::Registry;
use tenure_ir::{EntityRef, Module, Op, Result, SubtreeSummary};
use tenure_memref::ReallocOp;

use crate::analysis::alias::{FunctionSummaries, Origins};
use crate::analysis::call_graph::CallGraph;
use crate::lowering::{expand_dealloc, expand_realloc};
use crate::utils::buffer_builder::BufferBuilder;

/// Expands each `bufferization.dealloc` and `memref.realloc`.
pub(super) fn expand_compound_frees(ir: &mut Module, registry: &Registry, buffers: &BufferBuilder) -> Result {
    let candidates = ir.walk_containing(ir.root(), SubtreeSummary::FREES);
    let compound_frees =
        Vec::from_iter(candidates.filter(|&op| ir.is::<DeallocOp>(op) || ir.is::<ReallocOp>(op)));
    let mut functions = Vec::new();
    let mut realloc_ops = FxHashSet::default();
    for op in compound_frees {
        if let Some(dealloc) = ir.cast(op) {
            expand_dealloc(ir, dealloc);
        } else if let Some(realloc) = ir.cast(op) {
            functions.push(CallGraph::find_caller(ir, op));
            let first_new_op = ir.op_capacity();
            expand_realloc(ir, buffers, realloc, true)?;
            realloc_ops.extend((first_new_op..ir.op_capacity()).map(Op::new));
        }
    }
    functions.dedup();
    let summaries = FunctionSummaries::default();
    for function in functions {
        erase_frees_of_arguments(ir, registry, &summaries, function, &realloc_ops);
    }
    Ok(())
}

/// A reallocated argument stays with the caller, unless the program marks its aliases as manually managed.
fn erase_frees_of_arguments(
    ir: &mut Module,
    registry: &Registry,
    summaries: &FunctionSummaries,
    function: Op,
    realloc_ops: &FxHashSet<Op>,
) {
    let aliases = summaries.analyze(ir, registry, function);
    let mut manual_classes = FxHashSet::default();
    for &(free, buffer) in aliases.frees() {
        if ir.attribute(free, MANUAL_DEALLOCATION).is_some() {
            manual_classes.insert(aliases.class(buffer));
        }
    }
    for &(free, buffer) in aliases.frees() {
        if realloc_ops.contains(&free)
            && aliases.origins(buffer).contains(Origins::ARGUMENT)
            && !manual_classes.contains(&aliases.class(buffer))
        {
            ir.erase_op(free);
        }
    }
}
