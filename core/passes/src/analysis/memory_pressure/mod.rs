//! Memory pressure: an estimate of the bytes that are live at each op of a block on tensors.
//!
//! It is register pressure with sizes, computed from the block's [dependence graph](super::dependence_graph).
//! [`PressureTracker`] follows a schedule while it is built. [`MemoryPressure`] describes the present order as
//! live intervals, and stays up to date in logarithmic time while a pass merges buffers.
//!
//! A *time* is the index of an op in the block when the graph was built. An op that is inserted or moved later has
//! the time of the next op.

mod range_max;
mod tracker;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use tenure_ir::{Block, IdMap, Module, Op, UnionFind, Value};
pub(crate) use tracker::PressureTracker;

use self::range_max::RangeMaxTree;
use super::dependence_graph::{
    BufferId, DependenceGraph, DestinationUse, GraphBuilder, NodeId, Storage, VirtualBuffer,
};
use crate::utils::effects::EffectAnalysis;

/// Identifies an [`Allocation`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct AllocationId(u32);
entity_impl!(AllocationId);

/// `bytes` that are live from `start` to `end`, both included. Negative bytes undo an interval.
#[derive(Clone, Copy, Default)]
pub(crate) struct LiveInterval {
    pub(crate) start: NodeId,
    pub(crate) end: NodeId,
    pub(crate) bytes: i64,
}

impl LiveInterval {
    pub(crate) fn negated(self) -> LiveInterval {
        LiveInterval { bytes: -self.bytes, ..self }
    }
}

/// The memory of a chain of in-place writes. Memory from outside the block has no bytes.
pub(crate) struct Allocation {
    pub(crate) interval: LiveInterval,
    pub(crate) storage: Storage,
    /// The in-place writes after the definition, in order.
    writes: SmallVec<Write, 2>,
    /// The write that ends this allocation and starts another in the same memory.
    pub(crate) overwrite: Option<Overwrite>,
}

/// An in-place write to an allocation.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub(crate) time: NodeId,
    /// Whether it needs old elements, so that it copies if it is not in place.
    pub(crate) reads_destination: bool,
}

/// A write that ignores the old elements of its destination, and could as well get a new buffer.
#[derive(Clone, Copy)]
pub(crate) struct Overwrite {
    pub(crate) op: Op,
    pub(crate) operand_index: usize,
    pub(crate) destination: Value,
    /// The allocation of the result, whose interval starts just after `op`.
    pub(crate) successor: AllocationId,
}

impl Allocation {
    fn new(interval: LiveInterval, storage: Storage) -> Self {
        Allocation { interval, storage, writes: SmallVec::new(), overwrite: None }
    }

    /// The first in-place write after `time`.
    pub(crate) fn get_write_after(&self, time: NodeId) -> Option<Write> {
        self.writes.get(self.writes.partition_point(|write| write.time <= time)).copied()
    }
}

/// The live intervals of the allocations of one block, and their sum at each time.
pub(crate) struct MemoryPressure {
    times: IdMap<Op, Option<NodeId>>,
    last_time: NodeId,
    allocations: PrimaryMap<AllocationId, Allocation>,
    allocation_ids: IdMap<Value, AllocationId>,
    merged: UnionFind<AllocationId>,
    live_bytes: RangeMaxTree,
}

impl MemoryPressure {
    /// The pressure in `block`. An [`Overwrite`] of one of the `separable` tensors starts a new allocation.
    pub(crate) fn new(
        ir: &Module,
        builder: &mut GraphBuilder,
        effects: &mut EffectAnalysis,
        block: Block,
        separable: &[Value],
    ) -> Self {
        builder.build_graph(ir, effects, block, &mut |nested| {
            PressureTracker::simulate_block(nested).peak_bytes()
        });
        let graph = builder.graph();
        let mut is_separable = vec![false; graph.buffers.len()];
        for buffer in separable.iter().filter_map(|&tensor| builder.get_buffer(tensor)) {
            is_separable[buffer as usize] = true;
        }
        let (allocations, buffer_allocations) = compute_allocations(ir, graph, &is_separable);

        let mut allocation_ids = IdMap::default();
        let results = graph.nodes.iter().flat_map(|node| ir.results(node.op));
        for &tensor in ir.arguments(block).iter().chain(results).filter(|&&value| ir.is_tensor(value)) {
            if let Some(buffer) = builder.get_buffer(tensor) {
                allocation_ids.insert(tensor, buffer_allocations[buffer as usize]);
            }
        }
        let intervals = allocations.values().map(|allocation| allocation.interval);
        let ranges = intervals.map(|interval| (interval.start, interval.end, interval.bytes));
        let nested_peaks = (0..).zip(&graph.nodes).map(|(time, node)| (time, time, node.nested_peak as i64));
        let live_bytes =
            RangeMaxTree::new(graph.nodes.len(), ranges.chain(nested_peaks).filter(|range| range.2 > 0));
        MemoryPressure {
            times: (0..).zip(&graph.nodes).map(|(time, node)| (node.op, Some(time))).collect(),
            last_time: graph.node_ids().end - 1,
            live_bytes,
            allocations,
            allocation_ids,
            merged: UnionFind::new(),
        }
    }

    /// The maximum of the live bytes over the block.
    pub(crate) fn get_peak(&self) -> i64 {
        self.live_bytes.get_max(0, self.last_time)
    }

    pub(crate) fn get_time(&mut self, ir: &Module, op: Op) -> NodeId {
        let mut untimed = SmallVec::<Op, 4>::new();
        let mut time = self.last_time;
        for op in std::iter::successors(Some(op), |&op| ir.next_op(op)) {
            if let Some(&Some(known)) = self.times.get(op) {
                time = known;
                break;
            }
            untimed.push(op);
        }
        self.times.extend(untimed.into_iter().map(|op| (op, Some(time))));
        time
    }

    /// Records that `op` has moved within the block.
    pub(crate) fn record_move(&mut self, op: Op) {
        self.times.insert(op, None);
    }

    pub(crate) fn allocation(&self, id: AllocationId) -> &Allocation {
        &self.allocations[id]
    }

    /// The allocation of `tensor`. A tensor that the block did not define gets an external one.
    pub(crate) fn find_allocation(&mut self, tensor: Value) -> AllocationId {
        let add_external =
            || self.allocations.push(Allocation::new(LiveInterval::default(), Storage::External));
        let id = *self.allocation_ids.get_or_insert_with(tensor, add_external);
        self.merged.find(id)
    }

    /// Records that `alias` is stored in the allocation of `tensor`.
    pub(crate) fn record_alias(&mut self, alias: Value, tensor: Value) {
        let id = self.find_allocation(tensor);
        self.allocation_ids.insert(alias, id);
    }

    /// Adds a local allocation whose `interval` the live bytes already include.
    pub(crate) fn add_allocation(&mut self, interval: LiveInterval) -> AllocationId {
        self.allocations.push(Allocation::new(interval, Storage::Local))
    }

    /// Sets the interval of an allocation, after [`Self::try_apply`] has accounted for the difference.
    pub(crate) fn set_interval(&mut self, id: AllocationId, interval: LiveInterval) {
        self.allocations[id].interval = interval;
    }

    /// Records that the tensors of `source` are now stored in `target`.
    pub(crate) fn merge(&mut self, source: AllocationId, target: AllocationId) {
        self.merged.union_into(source, target);
    }

    /// Adds `changes` to the live bytes and returns `true`, unless that raises the peak of the time range that they
    /// span above both its old value and `allowed_peak`.
    pub(crate) fn try_apply(&mut self, changes: &[LiveInterval], allowed_peak: i64) -> bool {
        let changes = changes.iter().filter(|change| change.bytes != 0 && change.start <= change.end);
        let Some(start) = changes.clone().map(|change| change.start).min() else { return true };
        let end = changes.clone().fold(start, |end, change| end.max(change.end));
        let allowed_peak = allowed_peak.max(self.live_bytes.get_max(start, end));
        for change in changes.clone() {
            self.live_bytes.add(change.start, change.end, change.bytes);
        }
        let new_peak = self.live_bytes.get_max(start, end);
        if new_peak <= allowed_peak {
            return true;
        }
        log::trace!("the peak of ops {start}..={end} would rise to {new_peak} bytes, above {allowed_peak}");
        for change in changes {
            self.live_bytes.add(change.start, change.end, -change.bytes);
        }
        false
    }
}

/// Groups the virtual buffers of `graph` into allocations. Returns those, and the allocation of each buffer.
fn compute_allocations(
    ir: &Module,
    graph: &DependenceGraph,
    is_separable: &[bool],
) -> (PrimaryMap<AllocationId, Allocation>, Vec<AllocationId>) {
    let mut definition_times = vec![0; graph.buffers.len()];
    let mut last_accesses = vec![0; graph.buffers.len()];
    for time in graph.node_ids() {
        for buffer in graph.node(time).definitions.clone() {
            definition_times[buffer as usize] = time;
            last_accesses[buffer as usize] = time;
        }
        for &buffer in graph.accesses(time) {
            last_accesses[buffer as usize] = time;
        }
    }
    let get_end = |buffer: BufferId| {
        if graph.buffer(buffer).is_live_out {
            graph.node_ids().end - 1
        } else {
            last_accesses[buffer as usize]
        }
    };

    let mut allocations = PrimaryMap::<AllocationId, Allocation>::with_capacity(graph.buffers.len());
    let mut ids = Vec::<AllocationId>::with_capacity(graph.buffers.len());
    for (id, buffer) in (0..).zip(&graph.buffers) {
        let time = definition_times[id as usize];
        let bytes = if buffer.storage == Storage::Local { buffer.bytes as i64 } else { 0 };
        let mut new = Allocation::new(LiveInterval { start: time, end: get_end(id), bytes }, buffer.storage);
        let Some(destination) = buffer.destination else {
            ids.push(allocations.push(new));
            continue;
        };
        let old_id = ids[destination.buffer as usize];
        let successor = allocations.next_key();
        let old = &mut allocations[old_id];
        let reads_destination = buffer.destination_use != DestinationUse::Ignored;
        if !is_written_in_place(buffer, old.storage, get_end(destination.buffer) <= time) {
            ids.push(allocations.push(new));
        } else if is_separable[destination.buffer as usize]
            && !reads_destination
            && old.storage == Storage::Local
        {
            let op = graph.node(time).op;
            let operand_index = destination.index as usize;
            old.overwrite =
                Some(Overwrite { op, operand_index, destination: ir.operand(op, operand_index), successor });
            new.interval.start = time + 1;
            ids.push(allocations.push(new));
        } else {
            old.interval.end = old.interval.end.max(new.interval.end);
            old.writes.push(Write { time, reads_destination });
            ids.push(old_id);
        }
    }
    (allocations, ids)
}

/// Whether `buffer` is expected to be written in its destination, which is in memory of this `storage`.
fn is_written_in_place(buffer: &VirtualBuffer, storage: Storage, is_destination_dead: bool) -> bool {
    // After a partial write, the remaining reads of the destination are assumed to be of other subsets.
    !matches!(storage, Storage::Undefined | Storage::ReadOnly)
        && !buffer.has_operand_conflict
        && (is_destination_dead || buffer.destination_use == DestinationUse::Partial)
}
