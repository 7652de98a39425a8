//! Destination propagation: computes tensors in the buffer that they would otherwise be copied to.
//!
//! A *copy* is a slice insertion, a pad or a concatenation. It writes its *sources* to slices of a *destination*.
//! A source is the end of a chain of in-place ops. Where one of those ignores the old elements of its operand, any
//! tensor of that shape will do, so the operand is *redirected* to the source's slice of the destination. The
//! in-place analysis then finds the source in its slice, and emits no copy.
//!
//! Invariants:
//! - Only operands whose elements are ignored are replaced, so no value changes. The in-place analysis still
//!   decides whether a write is in place; this pass only estimates whether a change is profitable.
//! - A redirected op is in the block of its copy, or nested in an op of that block, so the copy runs if it does.
//! - Each write, read or op that moves up does so only if the effects allow it.
//! - Each source costs a bounded number of ops and uses, and a logarithmic number of queries of memory pressure.

mod candidates;
mod chain;
mod concat;
mod cost;
mod hoist;
mod insertion;
mod propagator;
mod rejoin;
mod slices;

use tenure_bufferization::AllocTensorOp;
use tenure_core::{
    BufferizableOpInterface, ConcatLikeOpInterface, Facts, InvertibleViewOpInterface, Lookup, Origin,
    Registry, Session, TensorBuilder, TensorStoreOpInterface,
};
use tenure_ir::{Block, Module, Op, Slice, SubtreeSummary, Traits, Use, Value, Values};

use self::propagator::DestinationPropagator;
use super::schedule::OriginalPeaks;

super::plain_pass!(
    COMPUTE_INTO_DESTINATION = "compute-into-destination",
    compute_into_destinations,
    "Computes tensors in their slice of a pad, a concatenation or an insertion, unless that raises peak memory."
);

super::plain_pass!(
    ELIMINATE_EMPTY_TENSORS = "eliminate-empty-tensors",
    eliminate_empty_tensors,
    "Replaces an empty tensor by the slice that its elements are finally copied to."
);

super::plain_pass!(
    EMPTY_TENSOR_TO_ALLOC_TENSOR = "empty-tensor-to-alloc-tensor",
    empty_tensors_to_alloc_tensors,
    "Replaces each empty tensor by a 'bufferization.alloc_tensor'."
);

/// Computes the sources of copies in their destinations, unless that raises the estimated peak of memory.
pub fn compute_into_destinations(ir: &mut Module, session: &mut Session) {
    propagate_destinations(ir, session, Goal::MinimizeMemory);
}

/// Computes the sources of copies that start as empty tensors in their destinations, whatever the peak becomes.
pub fn eliminate_empty_tensors(ir: &mut Module, session: &mut Session) {
    propagate_destinations(ir, session, Goal::EliminateEmptyTensors);
}

/// Replaces each empty tensor by a `bufferization.alloc_tensor`.
pub fn empty_tensors_to_alloc_tensors(ir: &mut Module, session: &mut Session) {
    let mut models = Models::new(session.registry);
    let empty_tensors: Vec<Op> = ir.walk(ir.root()).filter(|&op| models.is_empty_tensor(ir, op)).collect();
    for op in empty_tensors {
        let ty = ir.ty(ir.result(op, 0));
        let sizes = Values::from(ir.operands(op));
        let allocation = AllocTensorOp::build(&mut ir.before(op), ty, &sizes, None);
        ir.replace_op(op, &[allocation]);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    MinimizeMemory,
    /// Keeps every other destination that the program chose, because callers of MLIR's pass may rely on it.
    EliminateEmptyTensors,
}

fn propagate_destinations(ir: &mut Module, session: &mut Session, goal: Goal) {
    let Some(tensors) = session.registry.table::<dyn TensorBuilder>().general().next() else { return };
    let mut blocks = Vec::<Block>::new();
    for op in ir.walk_containing(ir.root(), SubtreeSummary::TENSORS) {
        if ir.regions_may_contain(op, SubtreeSummary::TENSORS)
            && !ir.has_any_trait(op, Traits::GRAPH_REGIONS | Traits::TERMINATOR)
        {
            blocks.extend(ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).copied());
        }
    }
    let mut propagator = DestinationPropagator::new(ir, session.registry, tensors, goal);
    let original_peaks = std::mem::take(session.state::<OriginalPeaks>());
    // Inner blocks come first, while their destinations are not yet slices of an outer one.
    for &block in blocks.iter().rev() {
        propagator.optimize_block(ir, block, original_peaks.0.get(block).copied().unwrap_or(0));
    }
    session.count("num-computed-in-destination", propagator.finish(ir));
}

/// The models that this pass queries.
struct Models<'r> {
    bufferizable: Lookup<'r, dyn BufferizableOpInterface>,
    concat_like: Lookup<'r, dyn ConcatLikeOpInterface>,
    invertible_views: Lookup<'r, dyn InvertibleViewOpInterface>,
    stores: Lookup<'r, dyn TensorStoreOpInterface>,
    facts: Facts,
}

impl<'r> Models<'r> {
    fn new(registry: &'r Registry) -> Self {
        Models {
            bufferizable: registry.table(),
            concat_like: registry.table(),
            invertible_views: registry.table(),
            stores: registry.table(),
            facts: Facts::default(),
        }
    }

    fn get_facts(&mut self, ir: &Module, op: Op) -> Option<&Facts> {
        self.facts.collect(self.bufferizable.get(ir, op)?, ir, op);
        Some(&self.facts)
    }

    /// The subset that the user of `operand` accesses, if its model states one.
    fn get_subset(&self, ir: &Module, operand: Use) -> Option<Slice> {
        let op = ir.user(operand);
        self.bufferizable.get(ir, op)?.subset(ir, op, ir.use_position(operand))
    }

    /// The operand that `op` takes a slice of.
    fn get_sliced_operand(&mut self, ir: &Module, op: Op) -> Option<Use> {
        match self.get_facts(ir, op)?.results[..] {
            [Origin::Slice(index)] => Some(ir.operand_use(op, index)),
            _ => None,
        }
    }

    /// The tensor that `op` takes a slice of.
    fn get_sliced_tensor(&mut self, ir: &Module, op: Op) -> Option<Value> {
        self.get_sliced_operand(ir, op).map(|operand| ir.used_value(operand))
    }

    /// Whether `op` only gives a shape to undefined elements, and does not request a buffer of its own.
    fn is_empty_tensor(&mut self, ir: &Module, op: Op) -> bool {
        matches!(ir.results(op), &[result] if ir.is_tensor(result))
            && ir.has_any_trait(op, Traits::PURE)
            && self.get_facts(ir, op).is_some_and(|facts| facts.results[0] == Origin::Undefined)
    }
}

/// Whichever of two ops of one block comes first.
fn get_earlier(ir: &Module, first: Op, second: Op) -> Op {
    if ir.is_before(second, first) { second } else { first }
}

/// Compares two ops of one block by their position.
fn compare_positions(ir: &Module, first: Op, second: Op) -> std::cmp::Ordering {
    ir.is_before(second, first).cmp(&ir.is_before(first, second))
}
