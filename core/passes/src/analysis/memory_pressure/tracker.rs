//! Simulates a schedule of a [`DependenceGraph`], and tracks the live bytes.
//!
//! A node stores each result in a buffer that dies at that node if it can, and allocates otherwise.

use std::num::NonZeroU32;

use crate::analysis::dependence_graph::{BufferId, DependenceGraph, NodeId, Storage, TensorOperand};

/// The state of memory after a prefix of a schedule.
pub(crate) struct PressureTracker<'g> {
    graph: &'g DependenceGraph,
    states: Vec<BufferState>,
    live_bytes: u64,
    peak_bytes: u64,
    peak_without_reuse: u64,
}

#[derive(Clone, Copy, Default)]
struct BufferState {
    /// The number of unscheduled nodes that access the buffer, plus one if it is live out.
    pending_count: u32,
    /// The exclusive or of those nodes, which identifies the last one.
    pending_nodes: NodeId,
    /// The bytes that are freed when the buffer dies.
    owned_bytes: u64,
    /// The first buffer that was stored in the same memory.
    root: BufferId,
    /// The index, plus one, of the operand whose memory the buffer reuses.
    reused_operand: Option<NonZeroU32>,
}

/// The bytes that scheduling a node allocates and frees.
pub(crate) struct PressureChange {
    pub(crate) allocated: u64,
    pub(crate) freed: u64,
}

impl<'g> PressureTracker<'g> {
    /// The state before the first node.
    pub(crate) fn new(graph: &'g DependenceGraph) -> Self {
        let mut states = Vec::with_capacity(graph.buffers.len());
        for (root, buffer) in (0..).zip(&graph.buffers) {
            states.push(BufferState {
                root,
                pending_count: buffer.is_live_out.into(),
                ..BufferState::default()
            });
        }
        for node in graph.node_ids() {
            for &buffer in graph.accesses(node) {
                states[buffer as usize].pending_count += 1;
                states[buffer as usize].pending_nodes ^= node;
            }
        }
        PressureTracker { graph, states, live_bytes: 0, peak_bytes: 0, peak_without_reuse: 0 }
    }

    /// The state after all nodes, in the order of the block.
    pub(crate) fn simulate_block(graph: &'g DependenceGraph) -> Self {
        let mut tracker = PressureTracker::new(graph);
        for node in graph.node_ids() {
            tracker.schedule_node(node);
        }
        tracker
    }

    /// The bytes that are live after the last scheduled node.
    pub(crate) fn live_bytes(&self) -> u64 {
        self.live_bytes
    }

    /// The bytes that would be freed if `buffer` died now.
    pub(crate) fn owned_bytes(&self, buffer: BufferId) -> u64 {
        self.states[buffer as usize].owned_bytes
    }

    /// The maximum of the live bytes so far.
    pub(crate) fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// The maximum of the live bytes so far if no result overwrote an input, as in the program as it is written.
    pub(crate) fn peak_without_reuse(&self) -> u64 {
        self.peak_without_reuse
    }

    /// The index of the operand whose memory `buffer` reuses.
    pub(crate) fn reused_operand(&self, buffer: BufferId) -> Option<u32> {
        self.states[buffer as usize].reused_operand.map(|operand| operand.get() - 1)
    }

    /// The first buffer that was stored in the memory of `buffer`.
    pub(crate) fn root(&self, buffer: BufferId) -> BufferId {
        self.states[buffer as usize].root
    }

    /// The node at which `buffer` dies, if no other unscheduled node accesses it.
    pub(crate) fn get_last_access(&self, buffer: BufferId) -> Option<NodeId> {
        let state = &self.states[buffer as usize];
        let is_last = state.pending_count == 1 && !self.graph.buffer(buffer).is_live_out;
        is_last.then_some(state.pending_nodes)
    }

    /// Appends `node` to the schedule, and returns the bytes that are live while it runs.
    pub(crate) fn schedule_node(&mut self, node: NodeId) -> u64 {
        let graph = self.graph;
        let definitions = graph.node(node).definitions.clone();
        let mut reused_input_bytes = 0;
        for buffer in definitions.clone() {
            let definition = graph.buffer(buffer);
            if definition.storage != Storage::Local {
                continue;
            }
            self.define_buffer(buffer);
            let destination_index = definition.destination.map(|destination| destination.index);
            if self.reused_operand(buffer).is_some_and(|index| Some(index) != destination_index) {
                reused_input_bytes += definition.bytes;
            }
        }
        let bytes_at_node = self.live_bytes + graph.node(node).nested_peak;
        self.peak_bytes = self.peak_bytes.max(bytes_at_node);
        self.peak_without_reuse = self.peak_without_reuse.max(bytes_at_node + reused_input_bytes);
        for &buffer in graph.accesses(node) {
            let state = &mut self.states[buffer as usize];
            state.pending_count = state.pending_count.saturating_sub(1);
            state.pending_nodes ^= node;
            self.free_if_dead(buffer);
        }
        for buffer in definitions {
            self.free_if_dead(buffer);
        }
        bytes_at_node
    }

    /// The effect of scheduling `node` next. An operand that is not defined yet counts as allocated, unless only
    /// `node` accesses it.
    pub(crate) fn predict_change(
        &self,
        node: NodeId,
        is_defined: impl Fn(BufferId) -> bool,
    ) -> PressureChange {
        let mut change = PressureChange { allocated: self.graph.node(node).nested_peak, freed: 0 };
        for &buffer in self.graph.accesses(node) {
            match (is_defined(buffer), self.get_last_access(buffer)) {
                (true, Some(_)) => change.freed += self.states[buffer as usize].owned_bytes,
                (false, None) => change.allocated += self.graph.buffer(buffer).bytes,
                _ => {}
            }
        }
        for buffer in self.graph.node(node).definitions.clone() {
            change.allocated += match self.choose_reused_operand(buffer) {
                Some(operand) if is_defined(operand.buffer) => {
                    self.states[operand.buffer as usize].owned_bytes
                }
                _ => self.graph.buffer(buffer).bytes,
            };
        }
        change
    }

    fn define_buffer(&mut self, buffer: BufferId) {
        let mut state = self.states[buffer as usize];
        if let Some(operand) = self.choose_reused_operand(buffer) {
            let old = &mut self.states[operand.buffer as usize];
            old.pending_count = 0;
            state.owned_bytes = std::mem::take(&mut old.owned_bytes);
            state.root = old.root;
            state.reused_operand = NonZeroU32::new(operand.index + 1);
        } else {
            state.owned_bytes = self.graph.buffer(buffer).bytes;
            self.live_bytes += state.owned_bytes;
        }
        self.states[buffer as usize] = state;
    }

    fn free_if_dead(&mut self, buffer: BufferId) {
        let state = &mut self.states[buffer as usize];
        if state.pending_count == 0 {
            self.live_bytes -= std::mem::take(&mut state.owned_bytes);
        }
    }

    /// The operand that would hold `buffer` if its node came next: the destination if that dies there, else a dying
    /// input. Writable memory is preferred, then the youngest input, which is the most likely to be a temporary.
    fn choose_reused_operand(&self, buffer: BufferId) -> Option<TensorOperand> {
        let get_storage = |operand: &TensorOperand| self.graph.buffer(self.root(operand.buffer)).storage;
        let is_available = |operand: &TensorOperand| {
            matches!(get_storage(operand), Storage::Local | Storage::Writable)
                && self.get_last_access(operand.buffer).is_some()
        };
        let definition = self.graph.buffer(buffer);
        if let Some(destination) = definition.destination
            && !definition.has_operand_conflict
            && is_available(&destination)
        {
            return Some(destination);
        }
        let inputs = self.graph.reusable_inputs(buffer).iter().copied().filter(is_available);
        inputs.max_by_key(|input| (get_storage(input) == Storage::Writable, self.root(input.buffer)))
    }
}
