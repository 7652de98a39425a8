//! A function's summary, from the state at the end of its scan.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tenure_core::Usage;

use super::{AliasClass, BufferFlags, Coalescer};
use crate::analysis::in_place::function_summary::FunctionSummary;
use crate::analysis::in_place::linear_ir::TensorOp;

impl Coalescer<'_, '_, '_> {
    pub(super) fn summarize(&mut self) -> FunctionSummary {
        let function = self.function;
        let mut summary = FunctionSummary::bottom(self.ir, function.owner);
        summary.may_store_globals = function.memory.may_store_globals;
        summary.may_load_globals = function.memory.may_load_globals;

        let may_retain_escapes = !self.escaped_values.is_empty() && self.may_retain_escaped_buffers();
        let required_classes: FxHashSet<AliasClass> = function
            .required_writes
            .iter()
            .map(|&write| self.classes.find(self.operand_buffer(write).class))
            .collect();
        let mut arguments_by_class = FxHashMap::<AliasClass, SmallVec<usize, 2>>::default();
        let mut arguments_by_region = FxHashMap::default();
        for (index, argument, is_writable) in function.arguments(self.ir) {
            let class = self.find_class(argument);
            let region = self.assignment(argument).region;
            arguments_by_class.entry(class).or_default().push(index);
            arguments_by_region.insert(region, index);
            let has_required_write = required_classes.contains(&class);
            let class = self.classes.get_mut(class);
            let usage = &mut summary.arguments[index];
            usage.set(Usage::READS, function.values[argument].has_live_contents);
            usage.set(
                Usage::WRITES,
                is_writable && (class.has_merged_write || self.written_roots.contains(region)),
            );
            usage.set(Usage::MUST_BE_IN_PLACE, has_required_write && usage.contains(Usage::WRITES));
            usage.set(Usage::ESCAPES, class.escaping_operand.is_some() && may_retain_escapes);
        }

        let has_several_results = summary.results.len() > 1;
        let mut last_result_by_class = FxHashMap::<AliasClass, usize>::default();
        for (index, value) in function.results() {
            let buffer = self.assignment(value);
            let result = &mut summary.results[index];
            result.equivalent_argument = arguments_by_region.get(&buffer.region).copied();
            if result.equivalent_argument.is_some() {
                continue;
            }
            let class = self.find_class(value);
            result.aliased_results.extend(last_result_by_class.insert(class, index));
            result.aliased_arguments = arguments_by_class.remove(&class).unwrap_or_default();
            let class = self.classes.get_mut(class);
            let borrows_read_only =
                buffer.flags.contains(BufferFlags::BORROWED) && class.read_only_value.is_some();
            // Another result may be the escaped buffer.
            let is_retained = class.escaping_operand.is_some() && may_retain_escapes && has_several_results;
            result.is_read_only = buffer.flags.intersects(BufferFlags::READ_ONLY | BufferFlags::VOLATILE)
                || borrows_read_only
                || is_retained;
            result.is_volatile = buffer.flags.contains(BufferFlags::VOLATILE);
        }
        summary
    }

    /// Whether a result could keep an escaped buffer in use after the call: a memref, a token, or a tensor that this
    /// function or a callee makes from a memref.
    pub(super) fn may_retain_escaped_buffers(&self) -> bool {
        let ir = self.ir;
        let function = self.function;
        let may_wrap_memref = |op: &TensorOp| {
            let has_memref_operand = ir.operands(op.op).iter().any(|&operand| ir.is_memref(operand));
            let has_escaping_operand =
                op.uses.iter().any(|id| function.uses[id].usage.contains(Usage::ESCAPES));
            !op.results.is_empty() && (has_memref_operand || has_escaping_operand)
        };
        ir.function_type(function.owner)
            .results
            .iter()
            .any(|ty| ty.is_memref(ir.ctx()) || ty.is_dialect(ir.ctx()))
            || function.uses.values().any(|tensor_use| tensor_use.is_deferred)
            || (!function.result_indices.is_empty() && function.ops.values().any(may_wrap_memref))
    }
}
