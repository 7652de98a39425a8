//! What a function does to its tensors, as far as its callers are concerned. Summaries form a lattice.

use smallvec::SmallVec;
use tenure_bufferization::attribute_names::ACCESS;
use tenure_core::Usage;
use tenure_ir::function::Side;
use tenure_ir::{IdMap, Module, Op};

pub(crate) type TensorSummaries = IdMap<Op, FunctionSummary>;

#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) struct FunctionSummary {
    /// The usage of each argument. Returning an argument counts as reading it.
    pub arguments: Vec<Usage>,
    pub results: Vec<ResultSummary>,
    pub may_load_globals: bool,
    pub may_store_globals: bool,
}

/// The memory that a function's result may be stored in.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub(crate) struct ResultSummary {
    /// The argument whose buffer it is on every path.
    pub equivalent_argument: Option<usize>,
    /// Arguments that it may alias.
    pub aliased_arguments: SmallVec<usize, 2>,
    /// Earlier results that it may alias, and through them all that those may alias.
    pub aliased_results: SmallVec<usize, 2>,
    pub is_read_only: bool,
    /// Whether it may be the memory of a mutable global.
    pub is_volatile: bool,
}

impl FunctionSummary {
    /// A function that does nothing: the start of the fixpoint for recursion.
    pub(super) fn bottom(ir: &Module, function: Op) -> Self {
        let ty = ir.function_type(function);
        FunctionSummary {
            arguments: vec![Usage::empty(); ty.inputs.len()],
            results: vec![ResultSummary::default(); ty.results.len()],
            may_load_globals: false,
            may_store_globals: false,
        }
    }

    /// A function that may do anything.
    pub(super) fn top(ir: &Module, function: Op) -> Self {
        let ty = ir.function_type(function);
        Self::opaque(Usage::READS | Usage::WRITES | Usage::ESCAPES, ty.inputs.len(), ty.results.len())
    }

    /// Unknown code that accesses each argument with `usage` and may return any of them.
    pub(super) fn opaque(usage: Usage, argument_count: usize, result_count: usize) -> Self {
        let mut results = vec![ResultSummary::default(); result_count];
        for (index, result) in results.iter_mut().enumerate() {
            result.is_read_only = true;
            match index.checked_sub(1) {
                Some(previous) => result.aliased_results.push(previous),
                None => result.aliased_arguments.extend(0..argument_count),
            }
        }
        FunctionSummary {
            arguments: vec![usage; argument_count],
            results,
            may_load_globals: true,
            may_store_globals: true,
        }
    }

    /// A function without a body, which reads and writes each argument unless `bufferization.access` states less.
    pub(super) fn from_declaration(ir: &Module, function: Op) -> Self {
        let ty = ir.function_type(function);
        let mut summary = Self::opaque(Usage::READS | Usage::WRITES, ty.inputs.len(), ty.results.len());
        for result in &mut summary.results {
            result.is_read_only = false;
        }
        for (index, usage) in summary.arguments.iter_mut().enumerate() {
            let access = ir.signature_attribute(function, Side::Arguments, index, ACCESS);
            match access.and_then(|access| access.as_str(ir.ctx())) {
                Some("none") => *usage = Usage::empty(),
                Some("read") => *usage = Usage::READS,
                Some("write") => *usage = Usage::WRITES,
                _ => {}
            }
        }
        summary
    }

    /// The value of `bufferization.access` for the argument `index`.
    pub(crate) fn access_name(&self, index: usize) -> &'static str {
        let usage = self.arguments[index];
        match (usage.contains(Usage::READS), usage.contains(Usage::WRITES)) {
            (true, true) => "read-write",
            (true, false) => "read",
            (false, true) => "write",
            (false, false) => "none",
        }
    }

    /// Joins `other` into this summary, and returns whether it changed. A recursive function's result is never
    /// known to be equivalent to an argument.
    pub(super) fn join(&mut self, other: &FunctionSummary) -> bool {
        let previous = self.clone();
        self.may_load_globals |= other.may_load_globals;
        self.may_store_globals |= other.may_store_globals;
        for (usage, &other_usage) in self.arguments.iter_mut().zip(&other.arguments) {
            *usage |= other_usage;
        }
        for (result, other_result) in self.results.iter_mut().zip(&other.results) {
            result.aliased_arguments.extend(other_result.equivalent_argument);
            extend_sorted_set(&mut result.aliased_arguments, &other_result.aliased_arguments);
            extend_sorted_set(&mut result.aliased_results, &other_result.aliased_results);
            result.is_read_only |= other_result.is_read_only;
            result.is_volatile |= other_result.is_volatile;
        }
        *self != previous
    }
}

fn extend_sorted_set(set: &mut SmallVec<usize, 2>, indices: &[usize]) {
    set.extend(indices);
    set.sort_unstable();
    set.dedup();
}
