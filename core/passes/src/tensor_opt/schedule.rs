//! List scheduling for memory pressure.
//!
//! The best order is NP-hard to find, so each block tries a few linear-time schedules, and takes one only if its
//! peak is lower than that of the present order. All schedules follow two rules:
//!
//! - A *lazy* node, which reads no allocated tensor (a fill, the transpose of a weight), runs just before the first
//!   node that needs it.
//! - An *eager* node, which frees at least as much as it allocates, runs as soon as it is ready.
//!
//! They differ in the [order](ScheduleHeuristic) of the other nodes.
//!
//! Invariant: a node is emitted after its predecessors and on its side of each barrier, so every schedule is valid
//! whatever the estimates are.

use tenure_core::Session;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, IdMap, InsertPoint, Module, Op};

use crate::analysis::dependence_graph::{
    BufferId, DependenceGraph, GraphBuilder, NodeId, OrderingConstraint, Storage,
};
use crate::analysis::memory_pressure::PressureTracker;
use crate::utils::effects::EffectAnalysis;

super::plain_pass!(
    ORDER_FOR_MEMORY = "order-for-memory",
    order_for_memory,
    "Reorders ops, as far as their effects allow, so that fewer tensors are live at once."
);

/// A node that accesses or defines more buffers is never eager, because it is evaluated again for each access.
const MAX_EAGER_BUFFERS: usize = 16;

/// Reorders ops, as far as their effects allow, so that fewer tensors are live at once.
pub fn order_for_memory(ir: &mut Module, session: &mut Session) {
    let mut schedules = Schedules::default();
    let mut effects = EffectAnalysis::new(ir, session.registry);
    GraphBuilder::new(session.registry)
        .visit_module(ir, &mut effects, &mut |graph| schedules.schedule_block(graph).peak_bytes());
    schedules.apply(ir, session);
}

/// The peak bytes of each block before it was optimized. They are kept in the session, so that a later pass can spend
/// some of the saved memory on avoiding copies.
#[derive(Default)]
pub(super) struct OriginalPeaks(pub(super) IdMap<Block, u64>);

/// The new orders of some blocks.
#[derive(Default)]
pub(super) struct Schedules {
    /// The ops to move to the end of their blocks, in sequence.
    moves: Vec<(Op, Block)>,
    original_peaks: OriginalPeaks,
}

impl Schedules {
    /// Chooses the order of the block of `graph`, and returns the simulation of that order.
    pub(super) fn schedule_block<'g>(&mut self, graph: &'g DependenceGraph) -> PressureTracker<'g> {
        let mut best = PressureTracker::simulate_block(graph);
        let Some(block) = graph.block else { return best };
        self.original_peaks.0.insert(block, best.peak_without_reuse());
        if has_single_order(graph) {
            return best;
        }
        let dependences = Dependences::new(graph);
        let mut best_order = Vec::new();
        for heuristic in
            [ScheduleHeuristic::SourceOrder, ScheduleHeuristic::LatestFirst, ScheduleHeuristic::EarliestFirst]
        {
            let mut scheduler = Scheduler::new(graph, &dependences, heuristic, best.peak_bytes());
            if scheduler.schedule_all().is_ok() {
                log::debug!(
                    "{heuristic:?} lowers the peak from {} to {} bytes",
                    best.peak_bytes(),
                    scheduler.tracker.peak_bytes()
                );
                best = scheduler.tracker;
                best_order = scheduler.order;
            }
        }
        self.moves.extend(best_order.into_iter().map(|node| (graph.node(node).op, block)));
        best
    }

    pub(super) fn apply(self, ir: &mut Module, session: &mut Session) {
        *session.state() = self.original_peaks;
        for (op, block) in self.moves {
            ir.move_op(op, InsertPoint::End(block));
        }
    }
}

/// Whether each node must follow the one before it.
fn has_single_order(graph: &DependenceGraph) -> bool {
    graph.node_ids().skip(1).all(|node| {
        graph.node(node).constraint == OrderingConstraint::Barrier
            || graph.predecessors(node).contains(&(node - 1))
    })
}

/// The order of the nodes that are neither lazy nor eager.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum ScheduleHeuristic {
    /// The present order.
    SourceOrder,
    /// Depth first from each barrier, starting with the last predecessor of each node.
    LatestFirst,
    /// Depth first from each barrier, starting with the first predecessor of each node.
    EarliestFirst,
}

/// What all schedules of a graph share.
struct Dependences {
    is_lazy: Vec<bool>,
    /// For each local buffer, the node that defines it.
    defining_nodes: Vec<Option<NodeId>>,
    /// For each node, the number of its predecessors that are not lazy.
    predecessor_counts: Vec<u32>,
    /// The edges that start at a node that is not lazy.
    successors: Graph,
}

impl Dependences {
    fn new(graph: &DependenceGraph) -> Self {
        let mut is_lazy = Vec::<bool>::with_capacity(graph.nodes.len());
        let mut defining_nodes = vec![None::<NodeId>; graph.buffers.len()];
        for (id, node) in (0..).zip(&graph.nodes) {
            let mut inputs = graph.accesses(id).iter().filter_map(|&buffer| defining_nodes[buffer as usize]);
            let has_tensors = !node.definitions.is_empty() || !graph.accesses(id).is_empty();
            let has_at_most_one_lazy_input =
                inputs.next().is_none_or(|input| is_lazy[input as usize]) && inputs.next().is_none();
            is_lazy.push(
                node.constraint == OrderingConstraint::None && has_tensors && has_at_most_one_lazy_input,
            );
            for buffer in node.definitions.clone() {
                if graph.buffer(buffer).storage == Storage::Local {
                    defining_nodes[buffer as usize] = Some(id);
                }
            }
        }
        let non_lazy_predecessors =
            |node| graph.predecessors(node).iter().filter(|&&predecessor| !is_lazy[predecessor as usize]);
        let predecessor_counts =
            graph.node_ids().map(|node| non_lazy_predecessors(node).count() as u32).collect();
        let edges = graph.node_ids().flat_map(|node| {
            non_lazy_predecessors(node).map(move |&predecessor| (predecessor as usize, node as usize))
        });
        let successors = Graph::new(graph.nodes.len(), edges);
        Dependences { is_lazy, defining_nodes, predecessor_counts, successors }
    }
}

#[derive(Clone, Copy)]
enum Task {
    /// Emit the predecessors of the node, and then the node.
    Visit(NodeId),
    Emit(NodeId),
}

/// The schedule is abandoned, because its peak is no lower than that of the best one so far.
struct PeakLimitReached;

struct Scheduler<'g, 'd> {
    graph: &'g DependenceGraph,
    dependences: &'d Dependences,
    heuristic: ScheduleHeuristic,
    peak_limit: u64,
    tracker: PressureTracker<'g>,
    is_emitted: Vec<bool>,
    /// For each node, the number of its predecessors that are neither lazy nor emitted.
    pending_counts: Vec<u32>,
    stack: Vec<Task>,
    /// Nodes that may have become eager.
    candidates: Vec<NodeId>,
    order: Vec<NodeId>,
}

impl<'g, 'd> Scheduler<'g, 'd> {
    fn new(
        graph: &'g DependenceGraph,
        dependences: &'d Dependences,
        heuristic: ScheduleHeuristic,
        peak_limit: u64,
    ) -> Self {
        Scheduler {
            graph,
            dependences,
            heuristic,
            peak_limit,
            tracker: PressureTracker::new(graph),
            is_emitted: vec![false; graph.nodes.len()],
            pending_counts: dependences.predecessor_counts.clone(),
            stack: Vec::new(),
            candidates: Vec::new(),
            order: Vec::with_capacity(graph.nodes.len()),
        }
    }

    fn schedule_all(&mut self) -> Result<(), PeakLimitReached> {
        let mut last_barrier = 0;
        for (id, node) in (0..).zip(&self.graph.nodes) {
            if node.constraint == OrderingConstraint::Barrier {
                self.push_predecessors(id);
                self.run_tasks()?;
                for earlier in last_barrier..id {
                    self.schedule_node(earlier)?;
                }
                last_barrier = id;
            }
            let keeps_position = self.heuristic == ScheduleHeuristic::SourceOrder && !self.is_lazy(id);
            if node.constraint != OrderingConstraint::None || keeps_position {
                self.schedule_node(id)?;
            }
        }
        Ok(())
    }

    fn schedule_node(&mut self, node: NodeId) -> Result<(), PeakLimitReached> {
        self.stack.push(Task::Visit(node));
        self.run_tasks()
    }

    fn run_tasks(&mut self) -> Result<(), PeakLimitReached> {
        while let Some(task) = self.stack.pop() {
            match task {
                Task::Visit(node) | Task::Emit(node) if self.is_emitted[node as usize] => {}
                Task::Visit(node) => {
                    self.stack.push(Task::Emit(node));
                    self.push_predecessors(node);
                }
                Task::Emit(node) => self.emit_node(node),
            }
            if self.tracker.peak_bytes() >= self.peak_limit {
                return Err(PeakLimitReached);
            }
        }
        Ok(())
    }

    /// Pushes the unemitted predecessors of `node`, so that the lazy ones are visited last.
    fn push_predecessors(&mut self, node: NodeId) {
        let first = self.stack.len();
        for &predecessor in self.graph.predecessors(node) {
            if !self.is_emitted[predecessor as usize] {
                self.stack.push(Task::Visit(predecessor));
            }
        }
        let is_latest_first = self.heuristic == ScheduleHeuristic::LatestFirst;
        self.stack[first..].sort_unstable_by_key(|&(Task::Visit(node) | Task::Emit(node))| {
            (!self.dependences.is_lazy[node as usize], if is_latest_first { node } else { !node })
        });
    }

    fn emit_node(&mut self, node: NodeId) {
        self.is_emitted[node as usize] = true;
        self.order.push(node);
        self.tracker.schedule_node(node);
        for successor in self.dependences.successors.successors(node as usize) {
            self.pending_counts[successor] -= 1;
            if self.pending_counts[successor] == 0 {
                self.candidates.push(successor as NodeId);
            }
        }
        for &buffer in self.graph.accesses(node) {
            self.candidates.extend(self.tracker.get_last_access(buffer));
        }
        if self.is_lazy(node) {
            // Nothing comes between a lazy node and the node that needs it.
            return;
        }
        while let Some(candidate) = self.candidates.pop() {
            if self.is_eager(candidate) {
                self.stack.push(Task::Visit(candidate));
                return;
            }
        }
    }

    fn is_lazy(&self, node: NodeId) -> bool {
        self.dependences.is_lazy[node as usize]
    }

    fn is_eager(&self, node: NodeId) -> bool {
        if self.is_emitted[node as usize]
            || self.pending_counts[node as usize] > 0
            || self.graph.node(node).constraint != OrderingConstraint::None
            || !(1..=MAX_EAGER_BUFFERS).contains(&self.graph.accesses(node).len())
            || self.graph.node(node).definitions.len() > MAX_EAGER_BUFFERS
        {
            return false;
        }
        let is_defined = |buffer: BufferId| {
            self.dependences.defining_nodes[buffer as usize].is_none_or(|node| self.is_emitted[node as usize])
        };
        let change = self.tracker.predict_change(node, is_defined);
        change.allocated <= change.freed
    }
}
