//! Control flow and value forwarding between blocks, and between an op and its regions.

use std::ops::Range;

use smallvec::SmallVec;

use super::Key;
use crate::graph::Graph;
use crate::{Block, Module, Op, Value, Values};

/// A range of operands for each successor of a terminator.
pub type Ranges = SmallVec<Range<usize>, 2>;

/// How a terminator passes operands to the arguments of its successors.
#[derive(Clone, Copy)]
pub struct Branch {
    /// The operands that go to each successor.
    pub forwarded: fn(&Module, Op) -> Ranges,
    /// Replaces them, with one list for each successor.
    pub set_forwarded: fn(&mut Module, Op, &[Values]),
}

/// One way for control to enter a region, pass between regions, or leave the op.
///
/// The operands from `first_operand` to the last are forwarded to the inputs from `first_input` on. A pass can
/// therefore forward one more value by appending an operand to every sender and an input to every receiver.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Edge {
    /// The region whose terminators send, or `None` for the op itself on entry.
    pub from: Option<usize>,
    /// The first of the sender's operands that is forwarded.
    pub first_operand: usize,
    /// The region whose entry block receives, or `None` for the op's results.
    pub to: Option<usize>,
    /// The first of the receiver's arguments or results that is set.
    pub first_input: usize,
}

/// All edges of an op.
pub type Edges = SmallVec<Edge, 4>;

impl Edge {
    /// From the op's operands to a region's arguments.
    pub const fn enter(first_operand: usize, region: usize, first_input: usize) -> Edge {
        Edge { from: None, first_operand, to: Some(region), first_input }
    }

    /// From the op's operands straight to its results, as in a loop that never runs.
    pub const fn skip(first_operand: usize) -> Edge {
        Edge { from: None, first_operand, to: None, first_input: 0 }
    }

    /// From a region's terminators to a region's arguments.
    pub const fn between(from: usize, first_operand: usize, to: usize, first_input: usize) -> Edge {
        Edge { from: Some(from), first_operand, to: Some(to), first_input }
    }

    /// From a region's terminators to the op's results.
    pub const fn leave(region: usize, first_operand: usize) -> Edge {
        Edge { from: Some(region), first_operand, to: None, first_input: 0 }
    }

    /// Whether both ends are regions of the op.
    pub fn is_internal(&self) -> bool {
        self.from.is_some() && self.to.is_some()
    }

    /// A dense index for an [`Edge::from`] or [`Edge::to`]: zero for the op itself, then its regions.
    pub fn end(region: Option<usize>) -> usize {
        region.map_or(0, |region| region + 1)
    }

    /// Partitions the senders of `edges`, indexed by [`Edge::end`], into classes that share receivers, and returns
    /// the lowest index of each one's class. All senders of a class must forward the same number of values.
    pub fn linked_senders(edges: &[Edge], regions: usize) -> Vec<usize> {
        let ends = regions + 1;
        Graph::connected_components(
            2 * ends,
            edges.iter().map(|edge| (Edge::end(edge.from), ends + Edge::end(edge.to))),
        )
    }

    /// The ops that send along this edge of `op`.
    #[inline]
    pub fn senders<'a, 'c>(&self, ir: &'a Module<'c>, op: Op) -> impl Iterator<Item = Op> + use<'a, 'c> {
        let blocks = self.from.map_or(&[][..], |region| ir.blocks(ir.regions(op)[region]));
        blocks.iter().filter_map(|&block| ir.exit(block)).chain(self.from.is_none().then_some(op))
    }

    /// The values that `sender` forwards.
    pub fn sent<'a>(&self, ir: &'a Module, sender: Op) -> &'a [Value] {
        ir.operands(sender).get(self.first_operand..).unwrap_or_default()
    }

    /// The values that this edge of `op` sets.
    pub fn inputs<'a>(&self, ir: &'a Module, op: Op) -> &'a [Value] {
        let all = match self.to {
            Some(region) => {
                ir.entry_block(ir.regions(op)[region]).map_or(&[][..], |block| ir.arguments(block))
            }
            None => ir.results(op),
        };
        all.get(self.first_input..).unwrap_or_default()
    }
}

impl Module<'_> {
    /// The index of the operand that initializes the loop-carried value that becomes result `result` of `op`.
    ///
    /// A loop that may be skipped declares it with [`Edge::skip`]. For any other loop, such as `scf.while`, operands
    /// and results are paired by index if their types are equal. A tie is no proof that the two values alias.
    pub fn tied_operand(&self, op: Op, result: usize) -> Option<usize> {
        let edges = self.flow(op)?;
        let mut entries = edges.iter().filter(|edge| edge.from.is_none());
        if let Some(skip) = entries.clone().find(|edge| edge.to.is_none()) {
            let operand = skip.first_operand + result.checked_sub(skip.first_input)?;
            return (operand < self.operands(op).len()).then_some(operand);
        }
        let entry = entries.next()?;
        let is_tied = edges.iter().any(Edge::is_internal)
            && self.types(entry.sent(self, op)).eq(self.types(self.results(op)));
        is_tied.then_some(entry.first_operand + result)
    }

    /// The region control-flow edges of `op`, if it declares them.
    #[inline]
    pub fn flow(&self, op: Op) -> Option<Edges> {
        self.def(op).flow.map(|flow| flow(self, op))
    }

    /// Whether any edge leads from a region of `op` to a region of `op`. This does not imply a cycle.
    pub fn has_inter_region_edge(&self, op: Op) -> bool {
        self.flow(op).is_some_and(|edges| edges.iter().any(Edge::is_internal))
    }

    /// The operands that are forwarded to each successor, if the terminator declares them.
    #[inline]
    pub fn forwarded(&self, op: Op) -> Option<Ranges> {
        self.def(op).branch.map(|branch| (branch.forwarded)(self, op))
    }

    /// Replaces the operands that [`Self::forwarded`] gives, with one list for each successor.
    pub fn set_forwarded(&mut self, op: Op, operands: &[Values]) {
        if let Some(branch) = self.def(op).branch {
            (branch.set_forwarded)(self, op, operands);
        }
    }

    /// The successors of one declared group.
    pub fn successor_group(&self, op: Op, group: impl Key) -> &[Block] {
        let groups = self.def(op).successors;
        let blocks = self.successors(op);
        &blocks[groups.range(group.among(groups), blocks.len())]
    }
}
