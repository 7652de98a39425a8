//! The dependence graph of a block on tensors, as a list scheduler uses it.
//!
//! Each op of the block is a [`Node`], which includes the ops in its regions. A node *defines* and *accesses*
//! [`VirtualBuffer`]s: versions of a tensor's storage, each shared by the views of that tensor. Edges come from SSA
//! uses, from [effects](crate::utils::effects), and from the reads that must precede a write for it to be in place.
//!
//! Invariants:
//! - Any topological order that keeps the nodes on their side of each [barrier](OrderingConstraint::Barrier)
//!   computes the same results, with the same effects.
//! - Virtual buffers are an estimate. Where it is wrong, the in-place analysis still decides correctly.

mod block_builder;
mod builder;

use std::ops::Range;

pub(crate) use builder::GraphBuilder;
use tenure_ir::{Block, DYNAMIC, Module, Op, Value};

/// The assumed value of a dynamic size.
pub(crate) const TYPICAL_DYNAMIC_SIZE: i64 = 64;
/// No estimate exceeds this, so that the sum of all estimates cannot overflow.
const MAX_ESTIMATED_BYTES: i64 = 1 << 36;

/// The index of an op in its block.
pub(crate) type NodeId = u32;
/// The index of a [`VirtualBuffer`] in its graph, in the order of definition.
pub(crate) type BufferId = u32;

/// The nodes and virtual buffers of one block.
#[derive(Default)]
pub(crate) struct DependenceGraph {
    pub(crate) block: Option<Block>,
    /// Whether the op that owns the block is a loop.
    pub(crate) is_loop_body: bool,
    pub(crate) nodes: Vec<Node>,
    pub(crate) buffers: Vec<VirtualBuffer>,
    /// The buffers of the block's tensor arguments.
    pub(crate) arguments: Vec<BufferId>,
    /// The buffers of the terminator's tensor operands.
    pub(crate) yielded: Vec<BufferId>,
    predecessors: Vec<NodeId>,
    accesses: Vec<BufferId>,
    reusable_inputs: Vec<TensorOperand>,
}

/// One op of the block.
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) constraint: OrderingConstraint,
    /// The buffers that the op defines.
    pub(crate) definitions: Range<BufferId>,
    /// The peak bytes of the temporaries in the op's regions.
    pub(crate) nested_peak: u64,
    predecessors: Range<u32>,
    accesses: Range<u32>,
}

/// How the effects of a node constrain the schedule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OrderingConstraint {
    /// Only the edges constrain the node.
    None,
    /// The node may guard later nodes, so it is a predecessor of all of them.
    Guard,
    /// The node is a guard, and may change the memory behind a tensor, so all earlier nodes stay before it.
    Barrier,
}

/// One version of the elements of a tensor, which the views of that tensor share.
pub(crate) struct VirtualBuffer {
    /// The tensor that defines it.
    pub(crate) value: Value,
    pub(crate) storage: Storage,
    /// The [estimated](estimate_bytes) size; zero unless the block would allocate it.
    pub(crate) bytes: u64,
    /// Whether it is used after the block, or through values that the graph does not track.
    pub(crate) is_live_out: bool,
    /// The operand that the defining op writes.
    pub(crate) destination: Option<TensorOperand>,
    pub(crate) destination_use: DestinationUse,
    /// Whether the defining op also reads its destination as an input that is not elementwise.
    pub(crate) has_operand_conflict: bool,
    reusable_inputs: Range<u32>,
}

/// Which old elements of its destination an op needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DestinationUse {
    Ignored,
    /// At least those outside the subset that it writes.
    Partial,
    Whole,
}

/// Who owns the memory of a virtual buffer, if it is not written in place of another one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    /// An empty tensor: the first write allocates.
    Undefined,
    /// The block allocates it.
    Local,
    /// The block may overwrite it: a writable argument, a loop-carried value, or a tensor that dies in a branch.
    Writable,
    /// An argument of a private function. A write is in place, and callers that still need the tensor copy it.
    CallerOwned,
    /// A constant, or an argument of a public function that is not marked writable.
    ReadOnly,
    /// Any other memory.
    External,
}

/// A tensor operand of a node.
#[derive(Clone, Copy)]
pub(crate) struct TensorOperand {
    pub(crate) index: u32,
    pub(crate) buffer: BufferId,
}

impl DependenceGraph {
    pub(crate) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    pub(crate) fn buffer(&self, buffer: BufferId) -> &VirtualBuffer {
        &self.buffers[buffer as usize]
    }

    pub(crate) fn node_ids(&self) -> Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    /// The nodes that must precede `node`, possibly with duplicates.
    pub(crate) fn predecessors(&self, node: NodeId) -> &[NodeId] {
        get_range(&self.predecessors, &self.node(node).predecessors)
    }

    /// The buffers that `node` uses, each once.
    pub(crate) fn accesses(&self, node: NodeId) -> &[BufferId] {
        get_range(&self.accesses, &self.node(node).accesses)
    }

    /// The inputs that the op that defines `buffer` could overwrite instead of its destination.
    pub(crate) fn reusable_inputs(&self, buffer: BufferId) -> &[TensorOperand] {
        get_range(&self.reusable_inputs, &self.buffer(buffer).reusable_inputs)
    }

    /// Empties the graph for `block`, and keeps its capacity.
    fn reset(&mut self, block: Block, is_loop_body: bool) {
        self.block = Some(block);
        self.is_loop_body = is_loop_body;
        self.nodes.clear();
        self.buffers.clear();
        self.arguments.clear();
        self.yielded.clear();
        self.predecessors.clear();
        self.accesses.clear();
        self.reusable_inputs.clear();
    }
}

fn get_range<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

/// The size of `tensor` in bytes, with [`TYPICAL_DYNAMIC_SIZE`] for each dynamic size.
pub(crate) fn estimate_bytes(ir: &Module, tensor: Value) -> u64 {
    let mut bytes = ir.element_type(tensor).byte_size(ir.ctx()).unwrap_or(8);
    for &size in ir.shape(tensor) {
        bytes = bytes.saturating_mul(if size == DYNAMIC { TYPICAL_DYNAMIC_SIZE } else { size });
    }
    bytes.min(MAX_ESTIMATED_BYTES) as u64
}
