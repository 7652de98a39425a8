//! Double buffering of loop-carried tensors.
//!
//! A loop that computes the next value of a carried tensor in a new buffer would allocate in each iteration, and
//! free the buffer of an old value. If that old value is already dead, the new value is computed in its buffer.
//! Otherwise the loop carries a *back buffer*: the new value is computed in it, and the buffer of the old value is
//! the back buffer of the next iteration. A buffer with dynamic sizes is replaced whenever they differ.
//!
//! Invariant: a [pinned](EffectAnalysis::is_pinned) tensor is neither overwritten nor replaced.

use rustc_hash::FxHashMap;
use tenure_arith::{self as arith, AndIOp, CmpIOp, CmpIPredicate};
use tenure_bufferization::AllocTensorOp;
use tenure_core::{Session, TensorBuilder};
use tenure_ir::{Block, Builder, DYNAMIC, Mixed, Module, Op, Slice, Traits, Type, Types, Value, Values};
use tenure_scf::IfOp;

use crate::analysis::dependence_graph::{BufferId, DependenceGraph, DestinationUse, GraphBuilder, NodeId};
use crate::analysis::memory_pressure::PressureTracker;
use crate::utils::effects::EffectAnalysis;

super::plain_pass!(
    DOUBLE_BUFFER_LOOPS = "double-buffer-loops",
    double_buffer_loops,
    "Alternates a loop-carried tensor between two buffers instead of allocating in each iteration."
);

/// A destination in a loop body that a loop-carried buffer can replace.
pub(super) struct DoubleBufferCandidate {
    body: Block,
    writer: Op,
    destination_index: usize,
    reads_destination: bool,
    /// The last value in the buffer that the iteration releases.
    old_value: Value,
    /// Whether `old_value` is still live at `writer`.
    needs_back_buffer: bool,
}

/// Alternates a loop-carried tensor between two buffers instead of allocating in each iteration.
pub fn double_buffer_loops(ir: &mut Module, session: &mut Session) {
    let Some(tensors) = session.registry.table::<dyn TensorBuilder>().general().next() else { return };
    let mut effects = EffectAnalysis::new(ir, session.registry);
    let mut candidates = Vec::new();
    GraphBuilder::new(session.registry).visit_module(ir, &mut effects, &mut |graph| {
        candidates.extend(find_candidates(ir, graph));
        // No decision depends on the peak.
        0
    });
    candidates.retain(|candidate| {
        let destination = ir.operand(candidate.writer, candidate.destination_index);
        !effects.is_pinned(candidate.old_value) && !effects.is_pinned(destination)
    });

    let mut old_destinations = Vec::new();
    for in_loop in candidates.chunk_by(|first, second| first.body == second.body) {
        let live_at_writer = in_loop.iter().filter(|candidate| candidate.needs_back_buffer);
        let old_values: Values = live_at_writer.map(|candidate| candidate.old_value).collect();
        let mut back_buffers = add_back_buffers(ir, in_loop[0].body, &old_values).into_iter();
        for candidate in in_loop {
            let mut buffer = candidate.old_value;
            if candidate.needs_back_buffer {
                buffer = back_buffers.next().expect("there is a back buffer for each old value");
            }
            let destination = ir.operand(candidate.writer, candidate.destination_index);
            let b = &mut ir.before(candidate.writer);
            let sizes = tensors.sizes(b, destination);
            buffer = build_resize(b, tensors, buffer, &sizes);
            if candidate.reads_destination {
                buffer = tensors.insert_slice(b, destination, buffer, &Slice::whole(&sizes));
            }
            ir.set_operand(candidate.writer, candidate.destination_index, buffer);
            old_destinations.push(destination);
        }
    }
    super::erase_unused_destinations(ir, &old_destinations);
}

/// Whether `op` is sequential, has one block in each region, and has a tensor result.
fn is_supported_loop(ir: &Module, op: Op) -> bool {
    !ir.has_any_trait(op, Traits::PARALLEL)
        && ir.regions(op).iter().all(|&region| ir.blocks(region).len() == 1)
        && ir.results(op).iter().any(|&result| ir.is_tensor(result))
}

/// The use of one allocation within an iteration.
#[derive(Clone, Copy, Default)]
struct LiveRange {
    last_buffer: BufferId,
    first_node: NodeId,
    last_node: NodeId,
}

/// Pairs each buffer that an iteration allocates and yields with one that it receives and does not yield.
pub(super) fn find_candidates(ir: &Module, graph: &DependenceGraph) -> Vec<DoubleBufferCandidate> {
    let mut candidates = Vec::new();
    let Some(body) = graph.block else { return candidates };
    if !graph.is_loop_body || !ir.block_owner(body).is_some_and(|owner| is_supported_loop(ir, owner)) {
        return candidates;
    }
    let tracker = PressureTracker::simulate_block(graph);
    let ranges = compute_live_ranges(graph, &tracker);
    let terminator = graph.node_ids().end - 1;
    let mut released = FxHashMap::<Type, Vec<LiveRange>>::default();
    for &argument in graph.arguments.iter().rev() {
        let range = ranges[argument as usize];
        if range.last_node < terminator {
            released.entry(ir.ty(graph.buffer(range.last_buffer).value)).or_default().push(range);
        }
    }

    let mut is_visited = vec![false; ranges.len()];
    for root in graph.yielded.iter().map(|&yielded| tracker.root(yielded)) {
        let buffer = graph.buffer(root);
        let ty = ir.ty(buffer.value);
        let Some(destination) = buffer.destination else { continue };
        // A partial write may be in place, if the reads after it are of other subsets.
        if std::mem::replace(&mut is_visited[root as usize], true)
            || buffer.destination_use == DestinationUse::Partial
            || ty.shape(ir.ctx()).is_none_or(|shape| shape.contains(&0))
        {
            continue;
        }
        let Some(old) = released.get_mut(&ty).and_then(Vec::pop) else { continue };
        let writer = ranges[root as usize].first_node;
        candidates.push(DoubleBufferCandidate {
            body,
            writer: graph.node(writer).op,
            destination_index: destination.index as usize,
            reads_destination: buffer.destination_use == DestinationUse::Whole,
            old_value: graph.buffer(old.last_buffer).value,
            needs_back_buffer: old.last_node >= writer,
        });
    }
    candidates
}

/// The live range of each allocation, indexed by its first buffer.
fn compute_live_ranges(graph: &DependenceGraph, tracker: &PressureTracker) -> Vec<LiveRange> {
    let buffers = 0..graph.buffers.len() as BufferId;
    let mut ranges: Vec<_> =
        buffers.map(|last_buffer| LiveRange { last_buffer, ..LiveRange::default() }).collect();
    for node in graph.node_ids() {
        for buffer in graph.node(node).definitions.clone() {
            ranges[buffer as usize].first_node = node;
            ranges[tracker.root(buffer) as usize].last_buffer = buffer;
        }
        for &buffer in graph.accesses(node) {
            ranges[tracker.root(buffer) as usize].last_node = node;
        }
    }
    ranges
}

/// Adds a loop-carried value for each of `old_values`, which `body` yields. Returns the new arguments of `body`.
fn add_back_buffers(ir: &mut Module, body: Block, old_values: &[Value]) -> Values {
    let mut back_buffers = Values::new();
    if old_values.is_empty() {
        return back_buffers;
    }
    let owner = ir.block_owner(body).expect("the body is in a loop");
    let types = Types::from_iter(ir.types(old_values));
    let location = ir.location(owner);
    let mut initial_values = Values::new();
    for &old_value in old_values {
        let ty = ir.ty(old_value);
        let dynamic_count = ir.shape(old_value).iter().filter(|&&size| size == DYNAMIC).count();
        let b = &mut ir.before(owner);
        let sizes: Values = (0..dynamic_count).map(|_| arith::index(b, 0)).collect();
        initial_values.push(AllocTensorOp::build(b, ty, &sizes, None));
        ir.add_result(owner, ty);
    }
    ir.append_operands(owner, &initial_values);
    for index in 0..ir.regions(owner).len() {
        let block = ir.blocks(ir.regions(owner)[index])[0];
        let terminator = ir.last_op(block).expect("a block of a loop has a terminator");
        let arguments: Values = types.iter().map(|&ty| ir.add_argument(block, ty, location)).collect();
        if block == body {
            ir.append_operands(terminator, old_values);
            back_buffers = arguments;
        } else {
            ir.append_operands(terminator, &arguments);
        }
    }
    back_buffers
}

/// Builds a tensor with these `sizes` and undefined elements: `buffer` if it has the sizes, and else a new one.
fn build_resize(b: &mut Builder, tensors: &dyn TensorBuilder, buffer: Value, sizes: &[Mixed]) -> Value {
    let ty = b.ty(buffer);
    let shape = b.shape(buffer);
    let actual_sizes = tensors.sizes(b, buffer);
    let expected = arith::dynamic_sizes(b, shape, sizes);
    let actual = arith::dynamic_sizes(b, shape, &actual_sizes);
    let mut all_equal = None;
    for (&expected, &actual) in expected.iter().zip(&actual) {
        let is_equal = CmpIOp::build(b, CmpIPredicate::Eq, expected, actual);
        all_equal = Some(all_equal.map_or(is_equal, |all_equal| AndIOp::build(b, all_equal, is_equal)));
    }
    let Some(all_equal) = all_equal else { return buffer };
    let allocate = |b: &mut Builder| Values::from([AllocTensorOp::build(b, ty, &expected, None)]);
    let branch = IfOp::build(b, all_equal, |_| Values::from([buffer]), allocate);
    b.result(branch.0, 0)
}
