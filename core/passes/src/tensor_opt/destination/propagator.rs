//! The driver of the pass, and the steps that insertions and concatenations share.
//!
//! The candidates of a block are tried in up to three [rounds](Round), each of which allows a higher peak.

use tenure_core::{Registry, TensorBuilder};
use tenure_ir::{Block, Builder, EntitySet, Module, Use, Value};

use super::candidates::Candidate;
use super::chain::{ChainWalker, Chains, InPlaceChain};
use super::cost::BufferMerge;
use super::{Goal, Models};
use crate::analysis::dependence_graph::{GraphBuilder, estimate_bytes};
use crate::analysis::memory_pressure::MemoryPressure;
use crate::tensor_opt::erase_unused_destinations;
use crate::utils::effects::EffectAnalysis;

/// How much memory a change may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Round {
    /// It must not raise the peak of its own time range. Such changes lower the peak of the block.
    KeepLocalPeak,
    /// It must not raise the peak of the block.
    KeepBlockPeak,
    /// It may raise the peak by the bytes of the copy that it avoids, up to the peak of the unoptimized block. An
    /// activation that is padded and kept for the backward pass needs this: its border stays live with it.
    TradePeakForCopies { max_peak: i64 },
}

pub(super) struct DestinationPropagator<'r> {
    pub(super) registry: &'r Registry,
    pub(super) models: Models<'r>,
    pub(super) tensors: &'r dyn TensorBuilder,
    pub(super) effects: EffectAnalysis<'r>,
    pub(super) goal: Goal,
    graph_builder: GraphBuilder<'r>,
    /// The sources that are computed in their destinations.
    redirected_sources: EntitySet<Value>,
    /// Operands that were redirected. Their ops are erased last, because they serve as insertion points.
    old_destinations: Vec<Value>,
    /// The sources of all candidates of the current block.
    sources: Vec<Value>,
    /// The memory pressure of the current block, once it is needed.
    pub(super) pressure: Option<MemoryPressure>,
    pub(super) round: Round,
}

impl<'r> DestinationPropagator<'r> {
    pub(super) fn new(
        ir: &Module,
        registry: &'r Registry,
        tensors: &'r dyn TensorBuilder,
        goal: Goal,
    ) -> Self {
        DestinationPropagator {
            registry,
            models: Models::new(registry),
            tensors,
            effects: EffectAnalysis::new(ir, registry),
            goal,
            graph_builder: GraphBuilder::new(registry),
            redirected_sources: EntitySet::new(),
            old_destinations: Vec::new(),
            sources: Vec::new(),
            pressure: None,
            round: Round::KeepLocalPeak,
        }
    }

    /// Erases the unused destinations, and returns the number of redirected sources.
    pub(super) fn finish(self, ir: &mut Module) -> usize {
        erase_unused_destinations(ir, &self.old_destinations);
        self.redirected_sources.iter().count()
    }

    /// Optimizes the copies of `block`, whose peak was `original_peak` before the other passes on tensors.
    pub(super) fn optimize_block(&mut self, ir: &mut Module, block: Block, original_peak: u64) {
        let minimizes_memory = self.goal == Goal::MinimizeMemory;
        self.pressure = None;
        self.round = Round::KeepLocalPeak;
        self.sources.clear();
        let mut candidates = self.models.find_candidates(ir, &self.effects, block, minimizes_memory);
        if minimizes_memory && self.rejoin_slices(ir, block, &candidates) {
            self.pressure = None;
            candidates = self.models.find_candidates(ir, &self.effects, block, minimizes_memory);
        }
        for candidate in &candidates {
            candidate.append_sources(ir, &mut self.sources);
        }

        candidates.retain(|candidate| !self.optimize_candidate(ir, block, candidate));
        // Without a query of the pressure, no insertion was rejected for its peak.
        let can_improve =
            |candidate: &Candidate| self.pressure.is_some() || matches!(candidate, Candidate::Concat(_));
        if !minimizes_memory || !candidates.iter().any(can_improve) {
            return;
        }
        self.round = Round::KeepBlockPeak;
        candidates.retain(|candidate| !self.optimize_candidate(ir, block, candidate));

        let max_peak = original_peak as i64;
        if max_peak > self.get_pressure(ir, block).get_peak() {
            self.round = Round::TradePeakForCopies { max_peak };
            for candidate in &candidates {
                self.optimize_candidate(ir, block, candidate);
            }
        }
    }

    /// Returns whether nothing is left of `candidate` for a later round.
    fn optimize_candidate(&mut self, ir: &mut Module, block: Block, candidate: &Candidate) -> bool {
        match candidate {
            Candidate::Insertions(chain) => self.optimize_insertions(ir, block, chain),
            Candidate::Concat(group) if self.round == Round::KeepBlockPeak => {
                self.optimize_concat_subgroups(ir, block, group)
            }
            Candidate::Concat(group) => self.optimize_concat(ir, block, group),
        }
    }

    pub(super) fn get_pressure(&mut self, ir: &Module, block: Block) -> &mut MemoryPressure {
        self.pressure.get_or_insert_with(|| {
            MemoryPressure::new(ir, &mut self.graph_builder, &mut self.effects, block, &self.sources)
        })
    }

    /// The ways to compute `source` in a slice of `destination`, which is `None` if it is yet to be built.
    pub(super) fn find_chains(
        &mut self,
        ir: &Module,
        block: Block,
        source: Use,
        destination: Option<Value>,
        is_contiguous: bool,
    ) -> Chains {
        let value = ir.used_value(source);
        // If any tensor of a chain is pinned, so is its source.
        let is_pinned = self.goal == Goal::MinimizeMemory && self.effects.is_pinned(value);
        if is_pinned || self.redirected_sources.contains(value) {
            return Chains::new();
        }
        let walker = ChainWalker {
            ir,
            models: &mut self.models,
            goal: self.goal,
            block,
            destination,
            is_contiguous,
            visited_op_count: 0,
            inspected_use_count: 0,
        };
        walker.find_chains(source)
    }

    /// Whether `merge` is profitable. If so, it counts as done, and the caller must redirect its sources.
    pub(super) fn try_commit(&mut self, ir: &mut Module, block: Block, merge: &BufferMerge) -> bool {
        if self.goal == Goal::EliminateEmptyTensors {
            return true;
        }
        let round = self.round;
        let pressure = self.get_pressure(ir, block);
        let allowed_peak = match round {
            Round::KeepLocalPeak => 0,
            Round::KeepBlockPeak => pressure.get_peak(),
            Round::TradePeakForCopies { max_peak } => {
                let copied_bytes: u64 =
                    merge.sources.iter().map(|&(source, _)| estimate_bytes(ir, source)).sum();
                max_peak.min(pressure.get_peak() + copied_bytes as i64)
            }
        };
        let Some(overwrites) = merge.try_apply(ir, pressure, allowed_peak) else {
            return false;
        };
        for overwrite in overwrites {
            self.replace_by_empty_tensor(ir, ir.operand_use(overwrite.op, overwrite.operand_index));
        }
        true
    }

    /// Replaces `operand`, whose elements its user ignores, by a new tensor of the same shape.
    pub(super) fn replace_by_empty_tensor(&self, ir: &mut Module, operand: Use) {
        let tensor = ir.used_value(operand);
        let ty = ir.ty(tensor);
        let b = &mut ir.before(ir.user(operand));
        let sizes = self.tensors.sizes(b, tensor);
        let empty = self.tensors.empty(b, ty, &sizes);
        ir.set_use(operand, empty);
    }

    /// Makes `slice` the operand at each point of the `chain` of `source`.
    pub(super) fn redirect_chain(
        &mut self,
        b: &mut Builder,
        source: Value,
        chain: &InPlaceChain,
        slice: Value,
    ) {
        self.redirected_sources.insert(source);
        for point in &chain.points {
            let mut destination = slice;
            for &view in &point.views {
                let model =
                    self.models.invertible_views.get(b, view).expect("a point lists invertible views");
                destination = model.build_inverse(b, view, destination);
            }
            self.old_destinations.push(b.used_value(point.operands[0]));
            for &operand in &point.operands {
                b.set_use(operand, destination);
            }
        }
    }
}

/// Whether the types of two tensors have the same encoding, which may select a memory space.
pub(super) fn have_same_encoding(ir: &Module, first: Value, second: Value) -> bool {
    let get_encoding = |value| ir.ty(value).as_tensor(ir.ctx()).and_then(|ty| ty.encoding);
    get_encoding(first) == get_encoding(second)
}
