//! The cost model of the analysis: bytes copied, weighted by how often each copy runs.

use rustc_hash::FxHashMap;
use tenure_core::Usage;
use tenure_ir::{DYNAMIC, Module, Op, Traits};

use super::InPlaceDecisions;
use super::context::BufferizationContext;
use super::decision::Decision;
use super::linear_ir::{LinearFunction, UseId, ValueId};
use crate::analysis::trip_count::constant_trip_count;

const ASSUMED_TRIP_COUNT: u64 = 8;
const ASSUMED_DIM_SIZE: u64 = 16;

/// What a set of decisions adds to the program. Costs are ordered by their bytes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub(super) struct Cost {
    copied_bytes: u64,
    allocation_count: usize,
}

pub(super) struct CostModel<'a, 'c> {
    ir: &'a Module<'c>,
    context: BufferizationContext<'a>,
    /// How often the regions of an op run for one run of its function.
    body_frequencies: FxHashMap<Op, u64>,
}

impl<'a, 'c> CostModel<'a, 'c> {
    pub(super) fn new(ir: &'a Module<'c>, context: BufferizationContext<'a>) -> Self {
        CostModel { ir, context, body_frequencies: FxHashMap::default() }
    }

    pub(super) fn compute_cost(&mut self, function: &LinearFunction, decisions: &InPlaceDecisions) -> Cost {
        let mut cost = Cost::default();
        let mut add_bytes = |bytes| cost.copied_bytes = cost.copied_bytes.saturating_add(bytes);
        let mut allocation_count = 0;
        for value in decisions.split_values.keys().copied().chain(decisions.snapshots.iter()) {
            add_bytes(self.estimate_copy_at_definition(function, value));
            allocation_count += 1;
        }
        for (use_id, decision) in decisions.uses.iter() {
            if let Decision::Copy(_) = decision {
                add_bytes(self.estimate_copy_at_use(function, use_id));
            }
            allocation_count += usize::from(*decision != Decision::InPlace);
        }
        for write in function.copying_writes() {
            if function.uses[write].usage.contains(Usage::WRITES)
                && !decisions.redundant_copies.contains(write)
                && let Some(source) = function.copy_source(write)
            {
                add_bytes(self.estimate_copy_at_use(function, source));
            }
        }
        Cost { allocation_count, ..cost }
    }

    pub(super) fn estimate_copy_at_use(&mut self, function: &LinearFunction, use_id: UseId) -> u64 {
        let tensor_use = &function.uses[use_id];
        let frequency = self.estimate_body_frequency(self.ir.parent_op(self.ir.user(tensor_use.operand)));
        self.estimate_bytes(function, tensor_use.value).saturating_mul(frequency)
    }

    pub(super) fn estimate_copy_at_definition(&mut self, function: &LinearFunction, value: ValueId) -> u64 {
        let block = function.values[value].ir_value.expand().and_then(|value| self.ir.defining_block(value));
        let frequency = self.estimate_body_frequency(block.and_then(|block| self.ir.block_owner(block)));
        self.estimate_bytes(function, value).saturating_mul(frequency)
    }

    /// A view with a dynamic size is assumed to be at most half of its source.
    fn estimate_bytes(&self, function: &LinearFunction, value: ValueId) -> u64 {
        let ctx = self.ir.ctx();
        let estimate = |value: ValueId| {
            let ty = function.values[value].ty;
            let mut bytes = ty.element_or_self(ctx).byte_size(ctx).map_or(1, i64::unsigned_abs);
            for &size in ty.shape(ctx).unwrap_or(&[DYNAMIC]) {
                bytes = bytes.saturating_mul(if size == DYNAMIC {
                    ASSUMED_DIM_SIZE
                } else {
                    size.unsigned_abs()
                });
            }
            bytes
        };
        match function.viewed_use(value) {
            Some(source) if !function.values[value].ty.has_static_shape(ctx) => {
                estimate(value).min(estimate(function.uses[source].value) / 2)
            }
            _ => estimate(value),
        }
    }

    fn estimate_body_frequency(&mut self, owner: Option<Op>) -> u64 {
        let ir = self.ir;
        let mut uncached_owners = Vec::new();
        let mut frequency = 1;
        for op in std::iter::successors(owner, |&op| ir.parent_op(op)) {
            if let Some(&cached) = self.body_frequencies.get(&op) {
                frequency = cached;
                break;
            }
            uncached_owners.push(op);
        }
        for op in uncached_owners.into_iter().rev() {
            if ir.has_any_trait(op, Traits::PARALLEL) || ir.has_inter_region_edge(op) {
                let trip_count =
                    constant_trip_count(ir, self.context.registry, op).unwrap_or(ASSUMED_TRIP_COUNT);
                frequency = frequency.saturating_mul(trip_count.max(1));
            }
            self.body_frequencies.insert(op, frequency);
        }
        frequency
    }
}
