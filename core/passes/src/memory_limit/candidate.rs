//! The cost of a fusion group: its peak bytes and its extra arithmetic, as functions of the number of tiles.
//!
//! The loop takes the position of the last member. Other nodes of the group's span stay before it, except for those
//! that depend on a member, which are *deferred* to just after it. Nothing changes outside the span.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use tenure_core::{TileAccesses, Window};
use tenure_ir::{DYNAMIC, Module, Value};

use super::group::Group;
use super::loop_builder::{LoopOutput, LoopPlan, PlannedOp};
use super::profile::BlockProfile;
use super::range::TileRange;
use super::tileable::{TileableOp, get_typical_size};
use crate::analysis::dependence_graph::{BufferId, DestinationUse, NodeId, Storage, estimate_bytes};

/// Bounds the search for divisors, and the overhead of the loop.
const MAX_TILE_COUNT: i64 = 1024;

struct Member<'p, 'a> {
    node: NodeId,
    tileable: &'p TileableOp<'a>,
    dim: usize,
    accesses: &'p TileAccesses,
    /// The size of the tiled dimension.
    iteration_count: i64,
    /// Whether its tiles must partition its iterations: it is a reduction, or a result leaves the loop.
    is_root: bool,
}

/// A read of one member's result by another. The fields are indices into the members.
struct TiledRead {
    consumer: usize,
    producer: usize,
    window: Window,
    tensor_size: i64,
    /// The elements of the tensor that one iteration of the producer computes.
    chunk_size: i64,
}

/// The tile of a buffer, which is live from the member with index `start` to that with index `end`.
struct TileBuffer {
    producer: usize,
    start: usize,
    end: usize,
    untiled_bytes: u64,
}

/// The outcome of one number of tiles.
pub(super) struct Tiling {
    pub(super) tile_count: i64,
    /// The iterations of each member.
    ranges: Vec<TileRange>,
    pub(super) peak_bytes: u64,
    pub(super) extra_operations: u64,
}

/// A fusion group, analyzed for any number of tiles.
pub(super) struct Candidate<'p, 'a, 'c> {
    profile: &'p BlockProfile<'a, 'c>,
    pub(super) span: RangeInclusive<NodeId>,
    /// In block order.
    members: Vec<Member<'p, 'a>>,
    /// The members and the deferred nodes, in block order.
    moved_nodes: Vec<NodeId>,
    /// Ordered by consumer.
    reads: Vec<TiledRead>,
    outputs: Vec<LoopOutput>,
    tile_buffers: Vec<TileBuffer>,
    /// The bytes of the inputs and outputs of the loop.
    pub(super) interface_bytes: u64,
    /// The bytes that are live during the loop, without its tiles.
    loop_bytes: u64,
    /// The peak at the other nodes of the span whose pressure rises.
    surrounding_peak: u64,
}

impl<'p, 'a, 'c> Candidate<'p, 'a, 'c> {
    pub(super) fn new(group: &Group<'p, 'a, 'c>) -> Self {
        let span = group.get_span();
        let is_dependent = group.find_dependents();
        let moved_nodes: Vec<_> =
            span.clone().filter(|node| is_dependent[(node - span.start()) as usize]).collect();
        let mut members = Vec::with_capacity(group.members().len());
        for &node in moved_nodes.iter().filter(|&&node| group.contains(node)) {
            let (tileable, dim, accesses) = group.get_member(node);
            let iteration_count = get_typical_size(tileable.iteration_space[dim]);
            members.push(Member { node, tileable, dim, accesses, iteration_count, is_root: false });
        }
        let mut candidate = Candidate {
            profile: group.profile,
            span,
            members,
            moved_nodes,
            reads: Vec::new(),
            outputs: Vec::new(),
            tile_buffers: Vec::new(),
            interface_bytes: 0,
            loop_bytes: 0,
            surrounding_peak: 0,
        };
        candidate.collect_reads();
        let output_bytes = candidate.collect_outputs();
        candidate.collect_tile_buffers();
        candidate.compute_pressure(output_bytes);
        candidate
    }

    /// The peak bytes that no number of tiles, and no tiling of the loop body, can go below.
    pub(super) fn get_lower_bound(&self) -> u64 {
        self.loop_bytes.max(self.surrounding_peak)
    }

    pub(super) fn member_count(&self) -> usize {
        self.members.len()
    }

    /// The number of members whose present pressure exceeds `target_bytes`.
    pub(super) fn count_hot_members(&self, target_bytes: u64) -> usize {
        self.members
            .iter()
            .filter(|member| self.profile.pressure[member.node as usize] > target_bytes)
            .count()
    }

    fn find_member(&self, node: NodeId) -> Option<usize> {
        self.members.binary_search_by_key(&node, |member| member.node).ok()
    }

    fn is_moved(&self, node: NodeId) -> bool {
        self.moved_nodes.binary_search(&node).is_ok()
    }

    fn collect_reads(&mut self) {
        let ir = self.profile.ir;
        for (consumer, member) in self.members.iter().enumerate() {
            for (index, &operand) in ir.operands(member.tileable.op).iter().enumerate() {
                if let Some(window) = member.accesses.operands[index]
                    && member.tileable.needs_operand(member.dim, index)
                    && let Some(producer) =
                        self.profile.get_producer(operand).and_then(|node| self.find_member(node))
                    && let Some(result_window) = self.members[producer].accesses.results[ir.position(operand)]
                {
                    let tensor_size = get_typical_size(ir.shape(operand)[window.dim]);
                    self.reads.push(TiledRead {
                        consumer,
                        producer,
                        window,
                        tensor_size,
                        chunk_size: result_window.stride,
                    });
                }
            }
        }
    }

    /// Finds the results that are used after the loop, and returns the bytes to allocate for them. A view is never
    /// an output: it is applied to the output that it views.
    fn collect_outputs(&mut self) -> u64 {
        let ir = self.profile.ir;
        let mut is_escaping_view = vec![false; self.members.len()];
        for index in (0..self.members.len()).rev() {
            let Member { tileable, accesses, .. } = self.members[index];
            for (result_index, &value) in ir.results(tileable.op).iter().enumerate() {
                let is_outside = |user| {
                    let member = self.profile.get_node(user).and_then(|node| self.find_member(node));
                    member.is_none_or(|member| is_escaping_view[member])
                };
                let window = accesses.results[result_index];
                if window.is_some() && !ir.users(value).any(is_outside) {
                    continue;
                }
                if tileable.is_view {
                    is_escaping_view[index] = true;
                    continue;
                }
                let accumulator =
                    tileable.destinations[result_index].map(|operand| ir.operand(tileable.op, operand));
                let init = if window.is_none() { accumulator } else { None };
                self.members[index].is_root = true;
                self.outputs.push(LoopOutput { value, tiled_dim: window.map(|window| window.dim), init });
            }
        }
        self.outputs.reverse();

        let mut bytes = 0;
        for index in 0..self.outputs.len() {
            let LoopOutput { value, tiled_dim, init } = self.outputs[index];
            let is_in_place = match tiled_dim {
                Some(dim) => {
                    self.outputs[index].init = self.find_reusable_input(value, dim);
                    self.outputs[index].init.is_some()
                }
                None => init
                    .and_then(|init| self.profile.get_buffer(init))
                    .is_some_and(|buffer| self.can_overwrite(buffer)),
            };
            if !is_in_place {
                bytes += estimate_bytes(ir, value);
            }
        }
        bytes
    }

    /// Whether the block may overwrite `buffer`, which is defined before the loop and is dead after it.
    fn can_overwrite(&self, buffer: BufferId) -> bool {
        let profile = self.profile.buffer(buffer);
        let is_deferred = |&user: &NodeId| self.is_moved(user) && self.find_member(user).is_none();
        matches!(self.profile.graph.buffer(buffer).storage, Storage::Local | Storage::Writable)
            && profile.end <= *self.span.end()
            && !profile.definition.is_some_and(|definition| self.is_moved(definition))
            && !profile.users.iter().any(is_deferred)
    }

    /// An input of the loop that `output` can overwrite tile by tile along `dim`.
    fn find_reusable_input(&self, output: Value, dim: usize) -> Option<Value> {
        let profile = self.profile;
        let ir = profile.ir;
        // Two tensors of one dynamic type may differ in size.
        if !ir.ty(output).has_static_shape(ir.ctx()) {
            return None;
        }
        let output_root = profile.buffer(profile.get_buffer(output)?).root;
        let mut local_input = None;
        for member in &self.members {
            for &input in
                ir.operands(member.tileable.op).iter().filter(|&&input| ir.ty(input) == ir.ty(output))
            {
                let Some(buffer) = profile.get_buffer(input) else { continue };
                let is_taken = |other: &LoopOutput| {
                    other.init.is_some_and(|init| profile.get_buffer(init) == Some(buffer))
                };
                let is_reusable = self.can_overwrite(buffer)
                    && estimate_bytes(ir, input) == estimate_bytes(ir, profile.graph.buffer(buffer).value)
                    && !self.outputs.iter().any(is_taken)
                    && self.is_read_in_partition(buffer, input, dim);
                if is_reusable && profile.buffer(buffer).root == output_root {
                    return Some(input);
                } else if is_reusable && profile.buffer(buffer).owned_bytes > 0 {
                    local_input = local_input.or(Some(input));
                }
            }
        }
        local_input
    }

    /// Whether members use `buffer` only as `input`, and only through windows that partition its dimension `dim`.
    fn is_read_in_partition(&self, buffer: BufferId, input: Value, dim: usize) -> bool {
        let ir = self.profile.ir;
        let is_in_buffer =
            |value: Value| ir.is_tensor(value) && self.profile.get_buffer(value) == Some(buffer);
        for index in self.profile.buffer(buffer).users.iter().filter_map(|&user| self.find_member(user)) {
            let member = &self.members[index];
            let chunk_size = get_typical_size(ir.shape(input)[dim]) / member.iteration_count;
            let is_partition = chunk_size * member.iteration_count == get_typical_size(ir.shape(input)[dim]);
            for (&operand, &window) in ir.operands(member.tileable.op).iter().zip(&member.accesses.operands) {
                if is_in_buffer(operand)
                    && (operand != input || !is_partition || window != Some(Window::chunks(dim, chunk_size)))
                {
                    return false;
                }
            }
            if member.tileable.captured_tensors.iter().any(|&tensor| is_in_buffer(tensor)) {
                return false;
            }
        }
        true
    }

    /// The buffers whose tiles are computed in an output: the outputs, and the destinations that they update.
    fn find_output_buffers(&self) -> Vec<BufferId> {
        let mut buffers = Vec::new();
        for output in &self.outputs {
            let mut next = self.profile.get_buffer(output.value);
            while let Some(id) = next
                && self.profile.buffer(id).definition.is_some_and(|node| self.find_member(node).is_some())
            {
                let buffer = self.profile.graph.buffer(id);
                let Some(destination) = buffer.destination else { break };
                buffers.push(id);
                next = (buffer.destination_use != DestinationUse::Ignored).then_some(destination.buffer);
            }
        }
        buffers
    }

    fn collect_tile_buffers(&mut self) {
        let profile = self.profile;
        let get_last_member =
            |buffer| profile.buffer(buffer).users.iter().rev().find_map(|&user| self.find_member(user));
        let output_buffers = self.find_output_buffers();
        let mut tile_buffers = Vec::new();
        for (producer, member) in self.members.iter().enumerate() {
            if member.accesses.results[0].is_none() {
                continue;
            }
            for buffer in profile.graph.node(member.node).definitions.clone() {
                if output_buffers.contains(&buffer) {
                    continue;
                }
                let is_in_place = profile.buffer(buffer).reused.is_some_and(|reused| {
                    !output_buffers.contains(&reused)
                        && profile
                            .buffer(reused)
                            .definition
                            .is_some_and(|node| self.find_member(node).is_some())
                });
                tile_buffers.push(TileBuffer {
                    producer,
                    start: producer + usize::from(is_in_place),
                    end: get_last_member(buffer).unwrap_or(producer),
                    untiled_bytes: profile.graph.buffer(buffer).bytes,
                });
            }
        }
        self.tile_buffers = tile_buffers;
    }

    /// Derives the pressure during the loop and at the other nodes of the span from the present pressure.
    fn compute_pressure(&mut self, output_bytes: u64) {
        let profile = self.profile;
        let first = *self.span.start();
        let last = *self.span.end();
        // The change of the pressure from each node on. The last entry is for the loop.
        let mut changes = vec![0; (last - first + 2) as usize];
        let mut inputs = FxHashSet::default();
        let mut deferred_bytes = 0;
        self.interface_bytes = output_bytes;
        for &node in &self.moved_nodes {
            let is_deferred = self.find_member(node).is_none();
            for buffer in profile.graph.node(node).definitions.clone().map(|buffer| profile.buffer(buffer)) {
                changes[(node - first) as usize] -= buffer.owned_bytes as i64;
                if buffer.end <= last {
                    changes[(buffer.end - first + 1) as usize] += buffer.owned_bytes as i64;
                }
                if is_deferred && buffer.reused.is_none() {
                    deferred_bytes += buffer.owned_bytes;
                }
            }
            for &id in profile.graph.accesses(node) {
                let buffer = profile.buffer(id);
                if buffer.definition.is_some_and(|node| self.is_moved(node)) || !inputs.insert(id) {
                    continue;
                }
                if !is_deferred {
                    self.interface_bytes += buffer.owned_bytes;
                }
                if buffer.end <= last {
                    changes[(buffer.end - first + 1) as usize] += buffer.owned_bytes as i64;
                }
            }
            if is_deferred {
                deferred_bytes += profile.graph.node(node).nested_peak;
            }
        }
        let mut change = 0;
        for node in self.span.clone() {
            change += changes[(node - first) as usize];
            if change > 0 && !self.is_moved(node) {
                self.surrounding_peak =
                    self.surrounding_peak.max(profile.pressure[node as usize] + change as u64);
            }
        }
        change += changes[(last - first + 1) as usize];
        self.loop_bytes = profile.live_after[last as usize].saturating_add_signed(change) + output_bytes;
        self.surrounding_peak = self.surrounding_peak.max(self.loop_bytes + deferred_bytes);
    }

    fn is_dynamic(&self) -> bool {
        self.members[0].tileable.iteration_space[self.members[0].dim] == DYNAMIC
    }

    /// The numbers of tiles that partition the iterations of every root, in increasing order. A dynamic dimension has
    /// tiles of size one, since only those have a static size.
    pub(super) fn get_tile_counts(&self) -> Vec<i64> {
        let roots = self.members.iter().filter(|member| member.is_root);
        let size = roots.fold(0, |size, root| gcd(size, root.iteration_count));
        if self.is_dynamic() {
            return vec![self.members[0].iteration_count];
        }
        let reshapes = self.reads.iter().filter(|read| read.chunk_size > 1);
        let size = reshapes.fold(size, |size, read| gcd(size, self.members[read.producer].iteration_count));
        (2..=size.min(MAX_TILE_COUNT)).filter(|count| size % count == 0).collect()
    }

    /// Propagates the tiles of the roots to their producers. Returns `None` if `tile_count` does not suit a member.
    pub(super) fn evaluate(&self, tile_count: i64) -> Option<Tiling> {
        let mut demanded: Vec<Option<TileRange>> = vec![None; self.members.len()];
        let mut ranges = Vec::with_capacity(self.members.len());
        let mut reads = self.reads.iter().rev().peekable();
        let mut extra_operations = 0u64;
        for (index, member) in self.members.iter().enumerate().rev() {
            let partition = || TileRange::partition(member.iteration_count, tile_count);
            let mut range = match demanded[index] {
                Some(range) if member.is_root => range.union(partition()?)?,
                Some(range) => range,
                None => partition()?,
            };
            range.size = range.size.min(member.iteration_count);
            while let Some(read) = reads.next_if(|read| read.consumer == index) {
                let elements =
                    range.map_through(read.window, member.iteration_count, read.tensor_size, tile_count);
                let iterations = elements.to_iterations(read.chunk_size)?;
                if iterations.step > read.tensor_size || iterations.offset.abs() > 2 * read.tensor_size {
                    return None;
                }
                let union = demanded[read.producer].map_or(Some(iterations), |other| other.union(iterations));
                demanded[read.producer] = Some(union?);
            }
            let repeated_count = (tile_count * range.size - member.iteration_count).max(0) as u64;
            let operations_per_iteration = member.tileable.operation_count / member.iteration_count as u64;
            extra_operations =
                extra_operations.saturating_add(operations_per_iteration.saturating_mul(repeated_count));
            ranges.push(range);
        }
        ranges.reverse();
        // A tile may not read the elements that the previous tile has overwritten.
        let reads_overwritten_input = |(member, range): (&Member, &TileRange)| {
            !range.is_partition()
                && self.outputs.iter().any(|output| is_read_by(self.profile.ir, member, output.init))
        };
        if self.members.iter().zip(&ranges).any(reads_overwritten_input) {
            return None;
        }
        let peak_bytes = self.surrounding_peak.max(self.loop_bytes + self.get_body_peak(&ranges));
        Some(Tiling { tile_count, ranges, peak_bytes, extra_operations })
    }

    fn get_body_peak(&self, ranges: &[TileRange]) -> u64 {
        let mut changes = vec![0; self.members.len() + 1];
        for buffer in &self.tile_buffers {
            let bytes_per_iteration =
                buffer.untiled_bytes as i64 / self.members[buffer.producer].iteration_count;
            let bytes = bytes_per_iteration * ranges[buffer.producer].size;
            changes[buffer.start] += bytes;
            changes[buffer.end + 1] -= bytes;
        }
        let mut live_bytes = 0;
        let mut peak_bytes = 0;
        for change in changes {
            live_bytes += change;
            peak_bytes = peak_bytes.max(live_bytes);
        }
        peak_bytes as u64
    }

    pub(super) fn to_plan(&self, tiling: &Tiling) -> LoopPlan {
        let mut ops = Vec::with_capacity(self.members.len());
        for (member, &range) in self.members.iter().zip(&tiling.ranges) {
            ops.push(PlannedOp { op: member.tileable.op, dim: member.dim, range });
        }
        LoopPlan {
            ops,
            moved_ops: self.moved_nodes.iter().map(|&node| self.profile.op(node)).collect(),
            outputs: self.outputs.clone(),
            tile_count: (!self.is_dynamic()).then_some(tiling.tile_count),
            extra_operations: tiling.extra_operations,
        }
    }
}

fn is_read_by(ir: &Module, member: &Member, value: Option<Value>) -> bool {
    value.is_some_and(|value| ir.operands(member.tileable.op).contains(&value))
}

fn gcd(mut first: i64, mut second: i64) -> i64 {
    while second != 0 {
        (first, second) = (second, first % second);
    }
    first
}
