//! The models of an op that is known only by a summary, from a model file or from a host compiler.
//!
//! Tenure has no verifier for such an op, so the op may not match its summary. The analysis then sees an op that
//! only reads its operands, and the rewrite reports the mismatch.

use tenure_core::{
    AllocationOpInterface, BufferTypes, BufferViewFlowOpInterface, BufferizableOpInterface, Buffers,
    DEFAULT_HEAP, Facts, Layout, Origin, Usage, ViewFlow,
};
use tenure_ir::{Builder, Module, Op, OpState, Type, Value, Values};
use tenure_memref::DeallocOp;

/// The memory that a result refers to. The indices are those of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResultSource {
    /// The operand, which the op writes. The op on buffers has no such result.
    Destination(usize),
    /// All or part of the operand.
    View(usize),
    /// A new heap buffer.
    Allocation,
    /// Memory that must be neither written nor freed.
    ReadOnly,
    /// The summary does not cover the result.
    Unknown,
}

/// What one op does to its tensors.
pub(crate) struct OpSummary {
    /// One entry for each operand.
    pub(crate) usages: Vec<Usage>,
    /// One entry for each result.
    pub(crate) sources: Vec<ResultSource>,
}

/// A provider of summaries for one kind of op.
pub(crate) trait Summarize: Send + Sync {
    /// Returns the summary of an op whose results are not yet bufferized, or the reason why it has none.
    fn summarize(&self, ir: &Module, op: Op) -> Result<OpSummary, String>;

    /// Returns the source of `result`, a memref result of `op`.
    fn find_buffer_source(&self, ir: &Module, op: Op, result: Value) -> ResultSource;

    /// Whether a result of a builtin type, such as `index`, may hold the address of a memref operand.
    fn may_return_address(&self, _ir: &Module, _op: Op) -> bool {
        false
    }
}

/// Implements the op interfaces from summaries.
#[derive(Clone)]
pub(crate) struct SummaryModel<S>(pub(crate) S);

impl<S: Summarize> SummaryModel<S> {
    /// Returns the summary of `op`, if it agrees with the types of the op.
    fn get_checked_summary(&self, ir: &Module, op: Op) -> Result<OpSummary, String> {
        let ctx = ir.ctx();
        let summary = self.0.summarize(ir, op)?;
        let mut is_destination = vec![false; summary.usages.len()];
        for (index, &source) in summary.sources.iter().enumerate() {
            let (ResultSource::Destination(operand) | ResultSource::View(operand)) = source else { continue };
            let result_type = ir.ty(ir.result(op, index));
            // During the rewrite, the operands are already buffers.
            let operand_type = ir.ty(ir.operand(op, operand));
            if !operand_type.is_tensor(ctx) && !operand_type.is_memref(ctx) {
                let found = operand_type.display(ctx);
                return Err(format!(
                    "result #{index} aliases operand #{operand} of type {found}; expected a tensor"
                ));
            }
            if source == ResultSource::Destination(operand) {
                if operand_type.shape(ctx) != result_type.shape(ctx)
                    || operand_type.element(ctx) != result_type.element(ctx)
                {
                    return Err(format!(
                        "result #{index} and its destination, operand #{operand}, differ in shape or element type"
                    ));
                }
                if std::mem::replace(&mut is_destination[operand], true) {
                    return Err(format!("operand #{operand} is the destination of two results"));
                }
            }
        }
        Ok(summary)
    }
}

impl<S: Summarize> BufferizableOpInterface for SummaryModel<S> {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        let Ok(summary) = self.get_checked_summary(ir, op) else { return };
        for (access, usage) in facts.operands.iter_mut().zip(summary.usages) {
            access.usage = usage;
        }
        for (origin, source) in facts.results.iter_mut().zip(summary.sources) {
            *origin = match source {
                ResultSource::Destination(operand) => Origin::Operand(operand),
                ResultSource::View(operand) => Origin::AnyOf([operand].into_iter().collect()),
                ResultSource::ReadOnly => Origin::ReadOnly,
                ResultSource::Allocation | ResultSource::Unknown => Origin::Fresh,
            };
        }
    }

    fn buffer_type(&self, ir: &Module, op: Op, result: Value, types: &dyn BufferTypes) -> Option<Type> {
        let ctx = ir.ctx();
        if let Ok(summary) = self.get_checked_summary(ir, op)
            && let ResultSource::View(operand) = summary.sources[ir.position(result)]
        {
            let memory_space = types.operand(operand).memory_space(ctx);
            return Some(Layout::FullyDynamic.memref_type(ctx, ir.ty(result), memory_space));
        }
        Some(types.default_buffer_type(result))
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> tenure_ir::Result {
        let summary = self
            .get_checked_summary(b, op)
            .map_err(|reason| b.error(op, format_args!("does not match its model: {reason}")))?;
        let mut state = OpState::like(b, op);
        state.operands(b.operands(op));
        for (&result, source) in b.results(op).iter().zip(&summary.sources) {
            if !matches!(source, ResultSource::Destination(_)) {
                state.result(if b.is_tensor(result) { buffers.type_of(result) } else { b.ty(result) });
            }
        }
        for old_region in b.regions(op).to_vec() {
            let new_region = b.create_region();
            for block in b.take_blocks(old_region) {
                b.append_block(new_region, block);
            }
            state.region(new_region);
        }
        let new_op = state.build(b);

        let mut new_results = b.results(new_op).iter().copied();
        let mut replacements = Values::new();
        for source in summary.sources {
            match source {
                ResultSource::Destination(operand) => replacements.push(b.operand(op, operand)),
                _ => replacements.extend(new_results.next()),
            }
        }
        buffers.replace(b, op, &replacements)
    }
}

impl<S: Summarize> BufferViewFlowOpInterface for SummaryModel<S> {
    fn flow(&self, ir: &Module, op: Op, result: Value) -> ViewFlow {
        match self.0.find_buffer_source(ir, op, result) {
            ResultSource::Destination(operand) | ResultSource::View(operand) => {
                ViewFlow::View(ir.operand(op, operand))
            }
            ResultSource::Allocation => ViewFlow::Allocated,
            ResultSource::ReadOnly => ViewFlow::Outside,
            ResultSource::Unknown => {
                let memrefs: Values =
                    ir.operands(op).iter().copied().filter(|&value| ir.is_memref(value)).collect();
                if memrefs.is_empty() { ViewFlow::Outside } else { ViewFlow::OneOf(memrefs) }
            }
        }
    }

    /// A result of a dialect's type may be a token or a handle that keeps the operands in use.
    fn captures(&self, ir: &Module, op: Op) -> bool {
        ir.types(ir.results(op)).any(|ty| ty.is_dialect(ir.ctx())) || self.0.may_return_address(ir, op)
    }
}

impl<S: Summarize> AllocationOpInterface for SummaryModel<S> {
    fn heap(&self) -> &'static str {
        DEFAULT_HEAP
    }

    fn free(&self, b: &mut Builder, buffer: Value) {
        DeallocOp::build(b, buffer);
    }
}
