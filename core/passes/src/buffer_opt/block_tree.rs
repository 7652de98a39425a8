//! The dominator tree of all blocks of a function. The parent of an entry block is the block of the op that holds it.
//!
//! Blocks are numbered in preorder, and the nested regions of a block precede the blocks that it dominates. A subtree
//! is therefore a range of numbers, and each definition precedes its uses.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_core::Registry;
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{Block, IdMap, Module, Op, Region, SubtreeSummary, Traits, with_stack};

use crate::analysis::alias::sequential_region_edges;
use crate::analysis::cfg::LoopForest;
use crate::analysis::trip_count::is_known_to_run;

/// How often a block runs for each execution of its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Frequency {
    AtMostOnce,
    /// At most once, and outside all loops, although the parent may be in a loop of the CFG.
    AfterLoops,
    /// Sequentially, any number of times.
    ZeroOrMore,
    /// Sequentially, at least once.
    OneOrMore,
    /// In parallel, or in an unknown way.
    Unknown,
}

/// A block, and the depths to which an op can move from it. The entry block of the function has depth 0.
#[derive(Clone, Copy)]
pub(super) struct BlockNode {
    pub(super) block: Block,
    pub(super) depth: usize,
    /// The first number after the subtree.
    pub(super) subtree_end: usize,
    /// The op of the parent block through which control reaches this block.
    pub(super) anchor: Op,
    /// The minimum depth that is reachable without leaving a loop.
    pub(super) min_depth_within_loop: usize,
    /// The minimum depth that is reachable by leaving only loops.
    pub(super) min_depth_within_branch: usize,
    /// The minimum depth that is reachable by leaving only loops that run at least once.
    pub(super) min_unspeculated_depth: usize,
    /// The minimum depth that is reachable without leaving a parallel or unknown region.
    pub(super) min_sequential_depth: usize,
    /// The depth of the nearest ancestor, or of this block, that is in no loop below `min_sequential_depth`.
    pub(super) depth_outside_loops: usize,
}

impl BlockNode {
    pub(super) fn is_in_loop(&self) -> bool {
        self.depth_outside_loops < self.depth
    }
}

pub(super) struct BlockTree {
    /// Omits unreachable blocks, and the blocks of ops that hold no memref.
    pub(super) nodes: Vec<BlockNode>,
    numbers: IdMap<Block, usize>,
}

/// How a block is attached to the tree.
#[derive(Clone, Copy)]
struct TreeEdge {
    parent: Option<usize>,
    anchor: Op,
    frequency: Frequency,
}

impl BlockTree {
    pub(super) fn new(ir: &Module, registry: &Registry, function: Op) -> Self {
        let mut tree = BlockTree { nodes: Vec::new(), numbers: IdMap::default() };
        let edge = TreeEdge { parent: None, anchor: function, frequency: Frequency::Unknown };
        for &region in ir.regions(function) {
            tree.add_region(ir, registry, region, edge);
        }
        tree
    }

    pub(super) fn number(&self, block: Block) -> Option<usize> {
        self.numbers.get(block).copied()
    }

    pub(super) fn depth(&self, block: Block) -> Option<usize> {
        Some(self.nodes[self.number(block)?].depth)
    }

    fn add_region(&mut self, ir: &Module, registry: &Registry, region: Region, entry_edge: TreeEdge) {
        let blocks = ir.blocks(region);
        if blocks.is_empty() {
            return;
        }
        let loops = LoopForest::new(Graph::of_region(ir, region));
        let mut path = Vec::<usize>::new();
        for visit in loops.graph().dominator_tree().depth_first([0]) {
            let Visit::Enter(index) = visit else {
                let number = path.pop().expect("a block is left after it is entered");
                self.nodes[number].subtree_end = self.nodes.len();
                continue;
            };
            let mut edge = entry_edge;
            if let Some(&dominator) = path.last() {
                edge.parent = Some(dominator);
                edge.anchor = ir.last_op(self.nodes[dominator].block).expect("a dominator ends in a branch");
                edge.frequency = if loops.is_in_loop(index) {
                    Frequency::ZeroOrMore
                } else if self.nodes[path[0]].is_in_loop() {
                    Frequency::AtMostOnce
                } else {
                    Frequency::AfterLoops
                };
            }
            path.push(self.add_block(ir, registry, blocks[index], edge));
        }
    }

    fn add_block(&mut self, ir: &Module, registry: &Registry, block: Block, edge: TreeEdge) -> usize {
        let number = self.nodes.len();
        self.nodes.push(self.create_node(block, edge));
        self.numbers.insert(block, number);
        for op in ir.ops(block).filter(|&op| {
            ir.regions_may_contain(op, SubtreeSummary::MEMREFS) && !ir.has_any_trait(op, Traits::FUNCTION)
        }) {
            for (&region, frequency) in ir.regions(op).iter().zip(get_region_frequencies(ir, registry, op)) {
                let edge = TreeEdge { parent: Some(number), anchor: op, frequency };
                with_stack(|| self.add_region(ir, registry, region, edge));
            }
        }
        number
    }

    fn create_node(&self, block: Block, edge: TreeEdge) -> BlockNode {
        let parent = edge.parent.map(|parent| self.nodes[parent]);
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let mut node = BlockNode {
            block,
            depth,
            subtree_end: self.nodes.len(),
            anchor: edge.anchor,
            min_depth_within_loop: depth,
            min_depth_within_branch: depth,
            min_unspeculated_depth: depth,
            min_sequential_depth: depth,
            depth_outside_loops: depth,
        };
        let Some(parent) = parent else { return node };
        match edge.frequency {
            Frequency::Unknown => return node,
            Frequency::AtMostOnce | Frequency::AfterLoops => {
                node.min_depth_within_loop = parent.min_depth_within_loop;
                if edge.frequency == Frequency::AtMostOnce && parent.is_in_loop() {
                    node.depth_outside_loops = parent.depth_outside_loops;
                }
            }
            Frequency::ZeroOrMore | Frequency::OneOrMore => {
                node.min_depth_within_branch = parent.min_depth_within_branch;
                node.depth_outside_loops = parent.depth_outside_loops;
                if edge.frequency == Frequency::OneOrMore {
                    node.min_unspeculated_depth = parent.min_unspeculated_depth;
                }
            }
        }
        node.min_sequential_depth = parent.min_sequential_depth;
        node
    }
}

fn get_region_frequencies(ir: &Module, registry: &Registry, op: Op) -> SmallVec<Frequency, 2> {
    let region_count = ir.regions(op).len();
    let Some(edges) = sequential_region_edges(ir, op) else {
        return SmallVec::from_iter(repeat_n(Frequency::Unknown, region_count));
    };
    let mut frequencies = SmallVec::from_iter(repeat_n(Frequency::AtMostOnce, region_count));
    // A region that follows another region is assumed to repeat.
    for edge in edges {
        if let (Some(_), Some(target)) = (edge.from, edge.to) {
            let always_runs = target == 0 && is_known_to_run(ir, registry, op);
            frequencies[target] = if always_runs { Frequency::OneOrMore } else { Frequency::ZeroOrMore };
        }
    }
    frequencies
}
