//! Live-range splitting: views that are copied at their definition, where that is cheaper than the copies they force.
//!
//! The scan decides each write when it reaches it, and on a conflict copies the destination. Its copies are then
//! traced back to views, and it runs again with those views split from their sources.

use std::iter::successors;

use rustc_hash::FxHashMap;
use tenure_ir::Module;

use super::cost::CostModel;
use super::decision::{Cause, Decision};
use super::linear_ir::{LinearFunction, UseId, ValueId, ValueOrigin};
use super::{InPlaceDecisions, SplitCause};

/// How many views of views, or versions of a value, are traced.
const MAX_CHAIN_LENGTH: usize = 8;

/// The values to split.
#[derive(Default)]
pub(super) struct SplitPlan {
    pub values: FxHashMap<ValueId, SplitCause>,
    /// For a view that is split because it interferes, the writes that it interferes with.
    blocked_writes: FxHashMap<ValueId, Vec<UseId>>,
}

impl SplitPlan {
    /// Adds the values that `decisions` shows to be worth splitting. Returns whether there is any.
    pub(super) fn extend(
        &mut self,
        ir: &Module,
        function: &LinearFunction,
        decisions: &InPlaceDecisions,
        cost_model: &mut CostModel,
        splits_before_branches: bool,
    ) -> bool {
        let mut selected = FxHashMap::default();
        let mut interferences = FxHashMap::<ValueId, (u64, Vec<UseId>)>::default();
        for (write, decision) in decisions.uses.iter() {
            let Some(cause) = decision.cause() else { continue };
            let destination = function.uses[write].value;
            if function.viewed_use(destination).is_some()
                && cause != Cause::Requested
                && (function.reinserts_part_of_view(write)
                    || (splits_before_branches && function.is_only_reader_in_branch(ir, write)))
            {
                selected.insert(destination, SplitCause::Conflict(cause));
            }
            if let Some(&live_value) = decisions.interfering_values.get(&write)
                && let Some(view) = function.earlier_versions(live_value).take(MAX_CHAIN_LENGTH).last()
                && function.viewed_use(view).is_some()
            {
                let (caused_bytes, writes) = interferences.entry(view).or_default();
                // A view that is written out of place is usually copied back.
                if matches!(decision, Decision::Copy(_)) || function.viewed_use(destination).is_some() {
                    *caused_bytes =
                        caused_bytes.saturating_add(cost_model.estimate_copy_at_use(function, write));
                }
                writes.push(write);
                let split_bytes = cost_model.estimate_copy_at_definition(function, view);
                if split_bytes < *caused_bytes || (writes.len() > 1 && split_bytes == *caused_bytes) {
                    selected.entry(view).or_insert(SplitCause::Conflict(cause));
                }
            }
        }
        // A value that is copied anyway need not interfere with anything, and its copy may be written.
        for value in decisions.snapshots.iter() {
            let is_load =
                matches!(function.values[value].origin, ValueOrigin::Global(_) | ValueOrigin::Memref { .. });
            if is_load || function.viewed_use(value).is_some() {
                selected.insert(value, SplitCause::Snapshot);
                interferences.remove(&value);
            }
        }
        let previous_count = self.values.len();
        for (&value, &cause) in &selected {
            if function.enclosing_views(value).any(|outer| selected.contains_key(&outer)) {
                continue;
            }
            self.values.entry(value).or_insert(cause);
            if let Some((_, writes)) = interferences.remove(&value) {
                self.blocked_writes.entry(value).or_default().extend(writes);
            }
        }
        self.values.len() > previous_count
    }

    /// Removes the views whose splitting put no write in place. Returns whether there is any.
    pub(super) fn remove_useless_splits(&mut self, decisions: &InPlaceDecisions) -> bool {
        let previous_count = self.values.len();
        self.values.retain(|value, _| {
            let writes = self.blocked_writes.get(value);
            writes.is_none_or(|writes| writes.iter().any(|&write| decisions.uses[write] == Decision::InPlace))
        });
        self.values.len() < previous_count
    }
}

impl LinearFunction {
    /// The views that `view` is transitively taken from.
    fn enclosing_views(&self, view: ValueId) -> impl Iterator<Item = ValueId> {
        let sources = successors(Some(view), |&view| Some(self.uses[self.viewed_use(view)?].value));
        sources.take(MAX_CHAIN_LENGTH).skip(1).filter(|&source| self.viewed_use(source).is_some())
    }

    /// Whether `write` inserts into a view an updated part of that same view.
    fn reinserts_part_of_view(&self, write: UseId) -> bool {
        let Some(source) = self.copy_source(write) else { return false };
        let source = self.uses[source].value;
        let Some(part) = self.earlier_versions(source).take(MAX_CHAIN_LENGTH).skip(1).last() else {
            return false;
        };
        self.enclosing_views(part).any(|view| view == self.uses[write].value)
    }

    /// Whether `write` is the only reader of its operand, and is in a branch directly after that operand.
    fn is_only_reader_in_branch(&self, ir: &Module, write: UseId) -> bool {
        let tensor_use = &self.uses[write];
        let Some(parent) = ir.parent_op(ir.user(tensor_use.operand)) else { return false };
        let defining_block =
            self.used_value(write).ir_value.expand().and_then(|value| ir.defining_block(value));
        self.reads(tensor_use.value).len() == 1
            && ir.parent_block(parent) == defining_block
            && ir.def(parent).has_flow()
            && !ir.has_inter_region_edge(parent)
    }
}
