//! Two-address conversion of elementwise ops: a result is stored in an input that dies at the op.
//!
//! An elementwise op that ignores the elements of its destination gets such an input as its destination. The input
//! may be a writable function argument or a loop-carried value. An op without a destination, such as `arith.addf`
//! on tensors, gets an attribute that selects the input.
//!
//! Invariant: a [pinned](EffectAnalysis::is_pinned) tensor is neither overwritten nor replaced.

use tenure_core::{Facts, Session};
use tenure_ir::{Module, Op, Type};

use crate::analysis::dependence_graph::{DependenceGraph, GraphBuilder};
use crate::analysis::memory_pressure::PressureTracker;
use crate::utils::effects::EffectAnalysis;

super::plain_pass!(
    REUSE_DEAD_TENSORS = "reuse-dead-tensors",
    reuse_dead_tensors,
    "Makes elementwise ops overwrite an input that dies at them."
);

/// Makes elementwise ops overwrite an input that dies at them.
pub fn reuse_dead_tensors(ir: &mut Module, session: &mut Session) {
    let mut reuses = InputReuses::default();
    let mut effects = EffectAnalysis::new(ir, session.registry);
    GraphBuilder::new(session.registry).visit_module(ir, &mut effects, &mut |graph| {
        let tracker = PressureTracker::simulate_block(graph);
        reuses.collect(graph, &tracker);
        tracker.peak_bytes()
    });
    reuses.apply(ir, session);
}

struct InputReuse {
    op: Op,
    destination_index: Option<u32>,
    input_index: u32,
}

/// The ops that are to overwrite an input.
#[derive(Default)]
pub(super) struct InputReuses(Vec<InputReuse>);

impl InputReuses {
    /// Adds the inputs that are reused in `tracker`, a complete simulation of `graph`.
    pub(super) fn collect(&mut self, graph: &DependenceGraph, tracker: &PressureTracker) {
        for node in &graph.nodes {
            for buffer in node.definitions.clone() {
                let destination_index = graph.buffer(buffer).destination.map(|destination| destination.index);
                if let Some(input_index) = tracker.reused_operand(buffer)
                    && Some(input_index) != destination_index
                {
                    self.0.push(InputReuse { op: node.op, destination_index, input_index });
                }
            }
        }
    }

    pub(super) fn apply(self, ir: &mut Module, session: &mut Session) {
        session.count("num-dead-tensors-reused", self.0.len());
        let mut old_destinations = Vec::new();
        for InputReuse { op, destination_index, input_index } in self.0 {
            if let Some(index) = destination_index {
                old_destinations.push(ir.operand(op, index as usize));
                ir.set_operand(op, index as usize, ir.operand(op, input_index as usize));
            } else {
                ir.set_attribute(
                    op,
                    Facts::OVERWRITTEN_INPUT,
                    ir.ctx().int_attr(Type::I64, input_index.into()),
                );
            }
        }
        super::erase_unused_destinations(ir, &old_destinations);
    }
}
