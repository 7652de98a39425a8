//! The state of one block while its graph is built, and how the facts of an op extend that graph.

use rustc_hash::FxHashMap;
use tenure_core::{Facts, Origin, Usage};
use tenure_ir::{Block, Module, Op, Value};

use super::{
    BufferId, DependenceGraph, DestinationUse, Node, NodeId, OrderingConstraint, Storage, TensorOperand,
    VirtualBuffer, estimate_bytes,
};
use crate::utils::effects::{EffectAnalysis, Effects};

/// Only the first operands of an op are compared with each result, which keeps wide ops linear.
const MAX_COMPARED_OPERANDS: usize = 16;
/// Larger access lists are freed once the graph is complete, to make memory available for scheduling.
const MAX_RETAINED_CAPACITY: usize = 1 << 16;
const NO_NODE: NodeId = NodeId::MAX;

/// A tensor value as a view of a virtual buffer.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) buffer: BufferId,
    pub(super) extent: Extent,
    /// Whether it is all of an empty tensor, which any nested block may treat as its own.
    pub(super) is_undefined: bool,
}

/// How much of its buffer a view covers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    Whole,
    Reshaped,
    Slice,
}

/// A link in the list of the accesses to one buffer, latest first.
#[derive(Clone, Copy)]
struct AccessLink {
    node: NodeId,
    /// The index of the next link in [`BlockGraphBuilder::earlier_accesses`].
    next: u32,
}

impl AccessLink {
    const END: AccessLink = AccessLink { node: NO_NODE, next: 0 };
}

struct AccessHistory {
    /// The accesses since the last write.
    latest: AccessLink,
    last_non_elementwise_access: NodeId,
}

/// Builds the graph of one block, one node at a time.
#[derive(Default)]
pub(super) struct BlockGraphBuilder {
    pub(super) graph: DependenceGraph,
    /// The buffers for tensors that other blocks define.
    pub(super) live_ins: FxHashMap<Value, BufferId>,
    /// One entry for each buffer.
    histories: Vec<AccessHistory>,
    earlier_accesses: Vec<AccessLink>,
    last_guard: Option<NodeId>,
    /// The nodes since the last guard that must stay before the next one.
    memory_readers: Vec<NodeId>,
}

impl BlockGraphBuilder {
    pub(super) fn start_block(&mut self, block: Block, is_loop_body: bool) {
        self.graph.reset(block, is_loop_body);
        self.last_guard = None;
        self.memory_readers.clear();
        if !self.live_ins.is_empty() {
            // Clearing would take time proportional to the largest block so far.
            self.live_ins = FxHashMap::default();
        }
    }

    pub(super) fn finish_block(&mut self) {
        self.histories.clear();
        self.histories.shrink_to(MAX_RETAINED_CAPACITY);
        self.earlier_accesses.clear();
        self.earlier_accesses.shrink_to(MAX_RETAINED_CAPACITY);
    }

    /// The node that the next call of [`Self::finish_node`] adds.
    pub(super) fn current_node(&self) -> NodeId {
        self.graph.nodes.len() as NodeId
    }

    pub(super) fn next_buffer(&self) -> BufferId {
        self.graph.buffers.len() as BufferId
    }

    pub(super) fn add_predecessor(&mut self, node: NodeId) {
        self.graph.predecessors.push(node);
    }

    /// Adds the node of `op`, with the edges and accesses recorded since the last node, and the buffers from
    /// `first_definition` on.
    pub(super) fn finish_node(
        &mut self,
        op: Op,
        effects: Effects,
        first_definition: BufferId,
        nested_peak: u64,
    ) {
        let node = self.current_node();
        let constraint = if !Effects::READ_TENSOR.can_reorder(effects) {
            OrderingConstraint::Barrier
        } else if !effects.can_reorder(Effects::MAY_TRAP) {
            OrderingConstraint::Guard
        } else {
            OrderingConstraint::None
        };
        let graph = &mut self.graph;
        graph.predecessors.extend(self.last_guard);
        if constraint != OrderingConstraint::None {
            graph.predecessors.append(&mut self.memory_readers);
            self.last_guard = Some(node);
        } else if !effects.can_reorder(Effects::SIDE_EFFECT) {
            self.memory_readers.push(node);
        }
        let previous = graph.nodes.last();
        graph.nodes.push(Node {
            op,
            constraint,
            definitions: first_definition..graph.buffers.len() as BufferId,
            nested_peak,
            predecessors: previous.map_or(0, |node| node.predecessors.end)..graph.predecessors.len() as u32,
            accesses: previous.map_or(0, |node| node.accesses.end)..graph.accesses.len() as u32,
        });
    }

    pub(super) fn add_buffer(&mut self, ir: &Module, value: Value, storage: Storage) -> View {
        let buffer = self.next_buffer();
        let is_allocated = matches!(storage, Storage::Local | Storage::Undefined);
        self.histories.push(AccessHistory { latest: AccessLink::END, last_non_elementwise_access: NO_NODE });
        self.graph.buffers.push(VirtualBuffer {
            value,
            storage,
            bytes: if is_allocated { estimate_bytes(ir, value) } else { 0 },
            is_live_out: false,
            destination: None,
            destination_use: DestinationUse::Ignored,
            has_operand_conflict: false,
            reusable_inputs: 0..0,
        });
        View { buffer, extent: Extent::Whole, is_undefined: false }
    }

    pub(super) fn mark_live_out(&mut self, buffer: BufferId) {
        self.graph.buffers[buffer as usize].is_live_out = true;
    }

    /// Records that the current node uses `buffer`.
    pub(super) fn record_access(&mut self, buffer: BufferId, is_elementwise: bool) {
        let node = self.current_node();
        let history = &mut self.histories[buffer as usize];
        if history.latest.node != node {
            let link = AccessLink { node, next: self.earlier_accesses.len() as u32 };
            self.earlier_accesses.push(std::mem::replace(&mut history.latest, link));
            self.graph.accesses.push(buffer);
        }
        if !is_elementwise {
            history.last_non_elementwise_access = node;
        }
    }

    /// Orders the current node, which has accessed `buffer`, after the earlier accesses, so that it can write in
    /// place. Each link is consumed, so the edges are linear in number.
    fn add_anti_dependences(&mut self, buffer: BufferId) {
        let mut link = self.histories[buffer as usize].latest;
        loop {
            link = std::mem::replace(&mut self.earlier_accesses[link.next as usize], AccessLink::END);
            if link.node == NO_NODE {
                return;
            }
            self.add_predecessor(link.node);
        }
    }
}

/// Adds the accesses and the results of one op that has a model to the graph of its block.
pub(super) struct NodeBuilder<'a, 'c> {
    pub(super) ir: &'a Module<'c>,
    pub(super) op: Op,
    pub(super) facts: &'a Facts,
    pub(super) effects: &'a EffectAnalysis<'a>,
    /// For each operand, its view if it is a tensor.
    pub(super) operand_views: &'a [Option<View>],
    pub(super) block: &'a mut BlockGraphBuilder,
}

impl NodeBuilder<'_, '_> {
    pub(super) fn record_accesses(&mut self) {
        for (view, access) in self.operand_views.iter().zip(&self.facts.operands) {
            let Some(view) = view else { continue };
            let usage = access.usage;
            if usage.intersects(Usage::READS | Usage::WRITES | Usage::ESCAPES) {
                let is_elementwise = usage.contains(Usage::ELEMENTWISE) && view.extent != Extent::Slice;
                self.block.record_access(view.buffer, is_elementwise);
            }
            if usage.contains(Usage::WRITES) && self.get_storage(view.buffer) != Storage::Undefined {
                self.block.add_anti_dependences(view.buffer);
            }
            if usage.intersects(Usage::ESCAPES | Usage::MUST_BE_IN_PLACE) {
                self.block.mark_live_out(view.buffer);
            }
        }
    }

    /// Defines the tensor result with this `index`.
    pub(super) fn define_result(&mut self, index: usize) -> View {
        let result = self.ir.result(self.op, index);
        let origin = &self.facts.results[index];
        if let &[operand] = origin.operands()
            && let Some(view) = self.operand_views[operand]
        {
            let is_written = self.facts.operands[operand].usage.contains(Usage::WRITES);
            match origin {
                Origin::Operand(_) if is_written && view.extent != Extent::Slice => {
                    return self.define_update(result, operand, view.buffer);
                }
                Origin::Operand(_) => return self.define_view(view, Extent::Whole),
                Origin::Reshape(_) => return self.define_view(view, Extent::Reshaped),
                Origin::Slice(_) => return self.define_view(view, Extent::Slice),
                _ => {}
            }
        }
        let storage = match origin {
            Origin::Fresh if self.effects.is_observable(result) => Storage::External,
            Origin::Fresh => {
                return self.define_local(result, index == 0 && self.has_only_elementwise_inputs());
            }
            Origin::Undefined => Storage::Undefined,
            Origin::ReadOnly => Storage::ReadOnly,
            _ => Storage::External,
        };
        for view in origin.operands().iter().filter_map(|&operand| self.operand_views[operand]) {
            self.block.mark_live_out(view.buffer);
        }
        self.block.add_buffer(self.ir, result, storage)
    }

    fn define_view(&mut self, source: View, extent: Extent) -> View {
        self.block.record_access(source.buffer, true);
        View { extent: source.extent.max(extent), ..source }
    }

    /// Defines `result`, which the op writes to the operand with this `index`, a view of `destination`.
    fn define_update(&mut self, result: Value, index: usize, destination: BufferId) -> View {
        let usage = self.facts.operands[index].usage;
        let old_storage = self.get_storage(destination);
        let is_overwritten = !usage.intersects(Usage::READS | Usage::SUBSET | Usage::MUST_BE_IN_PLACE);
        // The program chose any other destination on purpose.
        let is_replaceable = !matches!(old_storage, Storage::Writable | Storage::External);
        let view =
            self.define_local(result, is_overwritten && is_replaceable && usage.contains(Usage::ELEMENTWISE));
        // A copy from a view of its whole destination is already in place.
        let is_copy = self.facts.operands[index].source.is_some();
        let has_operand_conflict =
            !is_copy && !usage.contains(Usage::SUBSET) && self.is_non_elementwise_input(destination);
        let buffer = &mut self.block.graph.buffers[view.buffer as usize];
        buffer.has_operand_conflict = has_operand_conflict;
        buffer.destination = Some(TensorOperand { index: index as u32, buffer: destination });
        buffer.destination_use = if is_overwritten || old_storage == Storage::Undefined {
            DestinationUse::Ignored
        } else if usage.intersects(Usage::SUBSET | Usage::MUST_BE_IN_PLACE) {
            DestinationUse::Partial
        } else {
            DestinationUse::Whole
        };
        view
    }

    /// Defines a local buffer for `result`, with the inputs that could hold it if `can_reuse_input`.
    fn define_local(&mut self, result: Value, can_reuse_input: bool) -> View {
        let first_input = self.block.graph.reusable_inputs.len() as u32;
        if can_reuse_input && !self.effects.is_pinned(result) {
            for index in 0..self.operand_views.len().min(MAX_COMPARED_OPERANDS) {
                self.add_reusable_input(index, result);
            }
        }
        let view = self.block.add_buffer(self.ir, result, Storage::Local);
        let graph = &mut self.block.graph;
        graph.buffers[view.buffer as usize].reusable_inputs = first_input..graph.reusable_inputs.len() as u32;
        view
    }

    /// Lists the operand with this `index` as reusable if the op could write `result` over it.
    fn add_reusable_input(&mut self, index: usize, result: Value) {
        let Some(view) = self.operand_views[index] else { return };
        let input = self.ir.operand(self.op, index);
        let history = &self.block.histories[view.buffer as usize];
        if self.facts.operands[index].usage != Usage::READS | Usage::ELEMENTWISE
            || self.ir.ty(input) != self.ir.ty(result)
            || history.last_non_elementwise_access == self.block.current_node()
            || self.effects.is_pinned(input)
        {
            return;
        }
        match self.get_storage(view.buffer) {
            Storage::Local => {}
            Storage::Writable if view.extent == Extent::Whole => self.block.add_anti_dependences(view.buffer),
            _ => return,
        }
        self.block.graph.reusable_inputs.push(TensorOperand { index: index as u32, buffer: view.buffer });
    }

    fn is_non_elementwise_input(&self, buffer: BufferId) -> bool {
        let mut operands = self.operand_views.iter().zip(&self.facts.operands).take(MAX_COMPARED_OPERANDS);
        operands.any(|(view, access)| {
            access.usage - Usage::DENSE == Usage::READS && view.is_some_and(|view| view.buffer == buffer)
        })
    }

    fn has_only_elementwise_inputs(&self) -> bool {
        let operands = &self.facts.operands;
        !operands.is_empty()
            && operands.iter().all(|access| access.usage == Usage::READS | Usage::ELEMENTWISE)
    }

    fn get_storage(&self, buffer: BufferId) -> Storage {
        self.block.graph.buffer(buffer).storage
    }
}
