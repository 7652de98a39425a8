//! Choosing among scans of one function: with [split views](super::split_views), with
//! [redirected reads](super::carried_tiles), or with neither.
//!
//! Invariant: the number of scans is bounded by a constant, and a function without copies is scanned once.

use rustc_hash::FxHashMap;
use tenure_ir::{Module, Result};

use super::carried_tiles::find_carried_reads;
use super::coalesce::{Coalescer, InPlaceDecisions, SplitCause};
use super::context::BufferizationContext;
use super::cost::CostModel;
use super::function_summary::FunctionSummary;
use super::linear_ir::{LinearFunction, ValueId};
use super::memory_region::MemoryRegions;
use super::memref_aliasing::MemrefAliasing;
use super::split_views::SplitPlan;

/// A scan finds one interfering view for each write, so this is how many views one write can have split.
const MAX_SPLIT_ROUNDS: usize = 4;

/// The decisions of a scan, and the function's summary if its signature is bufferized.
pub(super) type ScanResult = (InPlaceDecisions, Option<FunctionSummary>);

pub(super) struct Planner<'a, 'c> {
    ir: &'a Module<'c>,
    context: BufferizationContext<'a>,
    regions: MemoryRegions<'a>,
    cost_model: CostModel<'a, 'c>,
    pub memref_aliasing: Option<MemrefAliasing>,
}

impl<'a, 'c> Planner<'a, 'c> {
    pub(super) fn new(ir: &'a Module<'c>, context: BufferizationContext<'a>) -> Self {
        let regions = MemoryRegions::new(ir.ctx(), context.registry);
        Planner { ir, context, regions, cost_model: CostModel::new(ir, context), memref_aliasing: None }
    }

    /// Decides every use of `function`, some of which it may redirect to equal values.
    pub(super) fn decide_function(&mut self, function: &mut LinearFunction) -> Result<ScanResult> {
        let initial = self.scan(function, FxHashMap::default())?;
        let mut redirections =
            find_carried_reads(self.ir, self.context, function, &initial.0, &mut self.regions);
        let original = self.split_views(function, initial)?;
        if redirections.is_empty() {
            return Ok(original);
        }
        let original_cost = self.cost_model.compute_cost(function, &original.0);
        function.swap_used_values(&mut redirections);
        let redirected = self.scan(function, FxHashMap::default())?;
        let redirected = self.split_views(function, redirected)?;
        if self.cost_model.compute_cost(function, &redirected.0) < original_cost {
            log::debug!("{} reads use carried tensors instead of initial ones", redirections.len());
            return Ok(redirected);
        }
        function.swap_used_values(&mut redirections);
        Ok(original)
    }

    /// Returns `unsplit`, or a scan with split views that costs no more.
    fn split_views(&mut self, function: &LinearFunction, unsplit: ScanResult) -> Result<ScanResult> {
        let splits_before_branches = self.context.options.copy_views_before_branches;
        let mut plan = SplitPlan::default();
        let mut split: Option<ScanResult> = None;
        for _ in 0..MAX_SPLIT_ROUNDS {
            let latest = &split.as_ref().unwrap_or(&unsplit).0;
            if !plan.extend(self.ir, function, latest, &mut self.cost_model, splits_before_branches) {
                break;
            }
            split = Some(self.scan(function, plan.values.clone())?);
        }
        let Some(mut split) = split else { return Ok(unsplit) };
        if plan.remove_useless_splits(&split.0) {
            split = self.scan(function, plan.values)?;
        }
        let split_cost = self.cost_model.compute_cost(function, &split.0);
        let unsplit_cost = self.cost_model.compute_cost(function, &unsplit.0);
        log::debug!(
            "splitting {} values: {split_cost:?} against {unsplit_cost:?}",
            split.0.split_values.len()
        );
        Ok(if split_cost <= unsplit_cost { split } else { unsplit })
    }

    fn scan(
        &mut self,
        function: &LinearFunction,
        split_values: FxHashMap<ValueId, SplitCause>,
    ) -> Result<ScanResult> {
        Coalescer::new(
            self.ir,
            self.context,
            function,
            &mut self.regions,
            self.memref_aliasing.as_ref(),
            split_values,
        )
        .run()
    }
}
