//! Resolves an entry of a model file against one op.

use std::ops::Range;

use tenure_core::Usage;
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::{Module, Op, Value};

use super::model::{OpSummary, ResultSource, Summarize};
use super::schema::{OpEntry, OperandSelector, ResultEntry};

const SEGMENT_SIZES: &str = "operandSegmentSizes";

impl OperandSelector {
    /// Returns the indices of the selected operands of `op`.
    fn resolve(self, ir: &Module, op: Op) -> Result<Range<usize>, String> {
        let operand_count = ir.operands(op).len();
        match self {
            Self::Index(index) => {
                let base = if index < 0 { operand_count } else { 0 };
                match base.checked_add_signed(index as isize) {
                    Some(start) if start < operand_count => Ok(start..start + 1),
                    _ => Err(format!(
                        "the model refers to operand {index}, but the operand count is {operand_count}"
                    )),
                }
            }
            Self::Group { group } => match find_operand_group(ir, op, group) {
                Some(range) if range.end <= operand_count => Ok(range),
                _ => Err(format!(
                    "the model refers to operand group {group}, which '{SEGMENT_SIZES}' does not define"
                )),
            },
        }
    }
}

fn find_operand_group(ir: &Module, op: Op, group: usize) -> Option<Range<usize>> {
    let ctx = ir.ctx();
    let property =
        UnregisteredOp(op).properties(ir).and_then(|properties| properties.get(ctx, SEGMENT_SIZES));
    let sizes = property.or_else(|| ir.attribute(op, SEGMENT_SIZES))?.as_i32_array(ctx)?;
    let mut range = 0..0;
    for &size in sizes.get(..=group)? {
        range = range.end..range.end + usize::try_from(size).ok()?;
    }
    Some(range)
}

impl OpEntry {
    /// Returns the source of each tensor result, and records the writes to destinations in `usages`.
    fn resolve_results(
        &self,
        ir: &Module,
        op: Op,
        usages: &mut [Usage],
    ) -> Result<Vec<ResultSource>, String> {
        let mut sources = Vec::new();
        for &entry in &self.results {
            match entry {
                ResultEntry::Updates(selector) | ResultEntry::Overwrites(selector) => {
                    for operand in selector.resolve(ir, op)? {
                        usages[operand] = Usage::WRITES;
                        usages[operand].set(Usage::READS, matches!(entry, ResultEntry::Updates(_)));
                        sources.push(ResultSource::Destination(operand));
                    }
                }
                ResultEntry::Views(selector) => {
                    sources.extend(selector.resolve(ir, op)?.map(ResultSource::View))
                }
                ResultEntry::Allocates => sources.push(ResultSource::Allocation),
            }
        }
        Ok(sources)
    }
}

impl Summarize for OpEntry {
    fn summarize(&self, ir: &Module, op: Op) -> Result<OpSummary, String> {
        let mut usages = vec![Usage::READS; ir.operands(op).len()];
        let tensor_sources = self.resolve_results(ir, op, &mut usages)?;
        for selector in &self.unread {
            for operand in selector.resolve(ir, op)? {
                usages[operand].remove(Usage::READS);
            }
        }
        for selector in &self.elementwise {
            for operand in selector.resolve(ir, op)? {
                usages[operand].insert(Usage::ELEMENTWISE);
            }
        }

        let results = ir.results(op);
        let tensor_results: Vec<_> =
            (0..results.len()).filter(|&index| ir.is_tensor(results[index])).collect();
        if tensor_results.len() != tensor_sources.len() {
            return Err(format!(
                "expected {} tensor results, found {}",
                tensor_sources.len(),
                tensor_results.len()
            ));
        }
        // `find_buffer_source` could not tell the allocation from the other memref, so it would leak.
        if tensor_sources.contains(&ResultSource::Allocation)
            && results.iter().any(|&result| ir.is_memref(result))
        {
            return Err("an op with an \"allocates\" result cannot also have a memref result".into());
        }
        let mut sources = vec![ResultSource::Unknown; results.len()];
        for (index, source) in tensor_results.into_iter().zip(tensor_sources) {
            sources[index] = source;
        }
        Ok(OpSummary { usages, sources })
    }

    fn find_buffer_source(&self, ir: &Module, op: Op, result: Value) -> ResultSource {
        let mut usages = vec![Usage::empty(); ir.operands(op).len()];
        let mut sources = self.resolve_results(ir, op, &mut usages).unwrap_or_default();
        sources.retain(|source| !matches!(source, ResultSource::Destination(_)));
        let memref_results: Vec<_> = ir.results(op).iter().filter(|&&value| ir.is_memref(value)).collect();
        match memref_results.iter().position(|&&value| value == result) {
            Some(index) if memref_results.len() == sources.len() => sources[index],
            _ => ResultSource::Unknown,
        }
    }
}
