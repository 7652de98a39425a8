//! The memory pressure of one block, at each op, in the form that tiling and recomputation query.

use std::cell::OnceCell;

use smallvec::SmallVec;
use tenure_core::Registry;
use tenure_ir::{Block, IdMap, Module, Op, Value};

use super::tileable::TileableOp;
use crate::analysis::dependence_graph::{
    BufferId, DependenceGraph, GraphBuilder, NodeId, OrderingConstraint,
};
use crate::analysis::memory_pressure::PressureTracker;
use crate::utils::effects::EffectAnalysis;

/// The lifetime of a virtual buffer.
#[derive(Clone, Default)]
pub(super) struct BufferProfile {
    /// The bytes that the block allocated for it; zero if it is stored in memory from outside.
    pub(super) owned_bytes: u64,
    /// `None` for a buffer from outside the block.
    pub(super) definition: Option<NodeId>,
    /// The nodes that use it, in order.
    pub(super) users: SmallVec<NodeId, 4>,
    /// The node after which it is dead; `NodeId::MAX` if it is live out.
    pub(super) end: NodeId,
    /// The buffer whose memory it takes over.
    pub(super) reused: Option<BufferId>,
    /// The first buffer that was stored in the same memory.
    pub(super) root: BufferId,
}

/// A block's dependence graph, with the live bytes of its present order.
pub(super) struct BlockProfile<'a, 'c> {
    pub(super) ir: &'a Module<'c>,
    pub(super) effects: &'a EffectAnalysis<'a>,
    pub(super) graph: &'a DependenceGraph,
    /// For each node, the live bytes while it runs.
    pub(super) pressure: Vec<u64>,
    /// For each node, the live bytes once it has run.
    pub(super) live_after: Vec<u64>,
    registry: &'a Registry,
    builder: &'a GraphBuilder<'a>,
    buffers: Vec<BufferProfile>,
    node_ids: IdMap<Op, NodeId>,
    tileable_ops: Vec<OnceCell<Option<Box<TileableOp<'a>>>>>,
}

/// The analyses from which profiles are built. They stay valid while the profiled blocks are transformed.
pub(super) struct Profiler<'r> {
    registry: &'r Registry,
    builder: GraphBuilder<'r>,
    effects: EffectAnalysis<'r>,
}

impl<'r> Profiler<'r> {
    pub(super) fn new(ir: &Module, registry: &'r Registry) -> Self {
        Profiler {
            registry,
            builder: GraphBuilder::new(registry),
            effects: EffectAnalysis::new(ir, registry),
        }
    }

    pub(super) fn profile_block<'a, 'c>(
        &'a mut self,
        ir: &'a Module<'c>,
        block: Block,
    ) -> BlockProfile<'a, 'c> {
        let mut get_peak = |nested: &DependenceGraph| PressureTracker::simulate_block(nested).peak_bytes();
        self.builder.build_graph(ir, &mut self.effects, block, &mut get_peak);
        let graph = self.builder.graph();
        let mut profile = BlockProfile {
            ir,
            effects: &self.effects,
            graph,
            pressure: Vec::with_capacity(graph.nodes.len()),
            live_after: Vec::with_capacity(graph.nodes.len()),
            registry: self.registry,
            builder: &self.builder,
            buffers: vec![BufferProfile::default(); graph.buffers.len()],
            node_ids: (0..).zip(&graph.nodes).map(|(id, node)| (node.op, id)).collect(),
            tileable_ops: graph.nodes.iter().map(|_| OnceCell::new()).collect(),
        };
        profile.simulate();
        profile
    }
}

impl<'a> BlockProfile<'a, '_> {
    fn simulate(&mut self) {
        let graph = self.graph;
        let mut tracker = PressureTracker::new(graph);
        for node in graph.node_ids() {
            self.pressure.push(tracker.schedule_node(node));
            self.live_after.push(tracker.live_bytes());
            for &buffer in graph.accesses(node) {
                self.buffers[buffer as usize].users.push(node);
            }
            for buffer in graph.node(node).definitions.clone() {
                let reused_operand = tracker.reused_operand(buffer);
                let reused = reused_operand
                    .and_then(|index| self.get_buffer(self.ir.operand(self.op(node), index as usize)));
                let profile = &mut self.buffers[buffer as usize];
                profile.owned_bytes = tracker.owned_bytes(buffer);
                profile.definition = Some(node);
                profile.reused = reused;
            }
        }
        for (buffer, profile) in (0..).zip(&mut self.buffers) {
            let last_use = profile.users.last().copied().or(profile.definition).unwrap_or(0);
            profile.end = if graph.buffer(buffer).is_live_out { NodeId::MAX } else { last_use };
            profile.root = tracker.root(buffer);
        }
    }

    pub(super) fn get_peak(&self) -> u64 {
        self.pressure.iter().copied().max().unwrap_or(0)
    }

    /// The nodes whose pressure exceeds `target_bytes`, highest first.
    pub(super) fn find_hot_nodes(&self, target_bytes: u64) -> Vec<NodeId> {
        let mut nodes: Vec<_> =
            self.graph.node_ids().filter(|&node| self.pressure[node as usize] > target_bytes).collect();
        nodes.sort_by_key(|&node| std::cmp::Reverse(self.pressure[node as usize]));
        nodes
    }

    pub(super) fn op(&self, node: NodeId) -> Op {
        self.graph.node(node).op
    }

    pub(super) fn buffer(&self, buffer: BufferId) -> &BufferProfile {
        &self.buffers[buffer as usize]
    }

    /// The node of `op`, if it is directly in the block.
    pub(super) fn get_node(&self, op: Op) -> Option<NodeId> {
        self.node_ids.get(op).copied()
    }

    /// The node that defines `value`, if it is in the block.
    pub(super) fn get_producer(&self, value: Value) -> Option<NodeId> {
        self.get_node(self.ir.defining_op(value)?)
    }

    /// The buffer that `tensor` is a view of.
    pub(super) fn get_buffer(&self, tensor: Value) -> Option<BufferId> {
        self.builder.get_buffer(tensor)
    }

    /// How `node` is tiled, if it may be moved, tiled and cloned.
    pub(super) fn get_tileable(&self, node: NodeId) -> Option<&TileableOp<'a>> {
        let describe = || {
            let op = self.op(node);
            let is_pinned = |&value: &Value| self.ir.is_tensor(value) && self.effects.is_pinned(value);
            if self.graph.node(node).constraint != OrderingConstraint::None
                || self.ir.operands(op).iter().chain(self.ir.results(op)).any(is_pinned)
            {
                return None;
            }
            TileableOp::new(self.ir, self.registry, op).map(Box::new)
        };
        self.tileable_ops[node as usize].get_or_init(describe).as_deref()
    }
}
