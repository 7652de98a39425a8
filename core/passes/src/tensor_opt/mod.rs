//! Optimizations on tensors that make the later buffers fewer and shorter-lived.
//!
//! The passes choose destinations and an order, clone fills, split elementwise ops and add loop-carried buffers.
//! Each keeps the values and the effects of the program. Their model of memory is an
//! estimate: where it is wrong, the in-place analysis allocates or copies.

pub mod destination;
mod double_buffer;
mod outline_fills;
mod rematerialize;
mod reuse_inputs;
mod schedule;
mod split_elementwise;

pub use double_buffer::{DOUBLE_BUFFER_LOOPS, double_buffer_loops};
pub use outline_fills::{OUTLINE_FILLS, outline_fills};
pub use rematerialize::{RECOMPUTE_FILLS, recompute_fills};
pub use reuse_inputs::{REUSE_DEAD_TENSORS, reuse_dead_tensors};
pub use schedule::{ORDER_FOR_MEMORY, order_for_memory};
pub use split_elementwise::{COMPUTE_PIECEWISE, compute_piecewise};
use tenure_core::Session;
use tenure_ir::{Module, Traits, Value};

use self::rematerialize::{TensorKind, rematerialize};
use self::reuse_inputs::InputReuses;
use self::schedule::Schedules;
use crate::analysis::dependence_graph::GraphBuilder;
use crate::utils::dead_ops::erase_dead_ops_if;
use crate::utils::effects::EffectAnalysis;

/// Runs `--recompute-fills`, `--compute-piecewise`, `--order-for-memory`, `--reuse-dead-tensors` and
/// `--double-buffer-loops`, with one dependence graph for the last three.
pub fn optimize_tensor_memory(ir: &mut Module, session: &mut Session) {
    let mut effects = EffectAnalysis::new(ir, session.registry);
    rematerialize(ir, session, &mut effects, TensorKind::Filled);
    compute_piecewise(ir, session);
    effects.update(ir);

    let mut schedules = Schedules::default();
    let mut reuses = InputReuses::default();
    let mut can_double_buffer = false;
    GraphBuilder::new(session.registry).visit_module(ir, &mut effects, &mut |graph| {
        let tracker = schedules.schedule_block(graph);
        reuses.collect(graph, &tracker);
        can_double_buffer = can_double_buffer || !double_buffer::find_candidates(ir, graph).is_empty();
        tracker.peak_bytes()
    });
    schedules.apply(ir, session);
    reuses.apply(ir, session);

    // Most ops that had an empty destination now overwrite an input, so few empty tensors are cloned.
    rematerialize(ir, session, &mut effects, TensorKind::Empty);
    if can_double_buffer {
        double_buffer_loops(ir, session);
    }
}

/// Erases the pure ops that only served to define the replaced `destinations`.
fn erase_unused_destinations(ir: &mut Module, destinations: &[Value]) {
    let roots: Vec<_> = destinations.iter().filter_map(|&tensor| ir.defining_op(tensor)).collect();
    erase_dead_ops_if(ir, roots, |ir, op| ir.has_any_trait(op, Traits::PURE));
}

/// Declares a pass that has no options and cannot fail.
macro_rules! plain_pass {
    ($name:ident = $flag:literal, $run:ident, $summary:literal) => {
        tenure_core::pass! {
            #[doc = concat!("`--", $flag, "`")]
            pub static $name = tenure_core::Pass {
                name: $flag,
                summary: $summary,
                options: &[],
                run: |ir, _, session| {
                    $run(ir, session);
                    Ok(())
                },
            };
        }
    };
}
use plain_pass;
