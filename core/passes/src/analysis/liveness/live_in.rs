//! Path exploration: the blocks into which one buffer is live, found by walking backwards from its uses.
//!
//! The walk jumps over each single-entry single-exit region that does not contain the definition, so a buffer costs
//! nothing in the blocks that it only passes through.

use tenure_ir::graph::Graph;
use tenure_ir::{Module, Region};

use crate::analysis::cfg::{LoopForest, SeseRegions};

/// A block into which a buffer is live. Blocks are identified by their positions in the region.
#[derive(Clone, Copy)]
pub(super) struct LiveInBlock {
    pub(super) block: usize,
    /// The start of the SESE region that ends at `block` and that the walk skipped.
    pub(super) region_start: Option<usize>,
}

/// Walks the buffers of one region, one at a time.
pub(super) struct LiveInWalker {
    forest: LoopForest,
    pub(super) predecessors: Graph,
    pub(super) regions: SeseRegions,
    /// The result of the latest walk.
    pub(super) live_in_blocks: Vec<LiveInBlock>,
    is_visited: Vec<bool>,
}

impl LiveInWalker {
    pub(super) fn new(ir: &Module, region: Region) -> Self {
        let forest = LoopForest::new(Graph::of_region(ir, region));
        let predecessors = forest.graph().reversed();
        LiveInWalker {
            regions: SeseRegions::new(&forest, &predecessors),
            live_in_blocks: Vec::new(),
            is_visited: vec![false; predecessors.len()],
            forest,
            predecessors,
        }
    }

    /// Finds the live-in blocks between `definition` and `uses`. Returns the number of edges that leave their
    /// predecessors, or `None` as soon as that exceeds `max_edges`.
    pub(super) fn walk(
        &mut self,
        definition: usize,
        uses: impl Iterator<Item = usize>,
        max_edges: usize,
    ) -> Option<usize> {
        let LiveInWalker { forest, predecessors, regions, live_in_blocks, is_visited } = self;
        for live_in in live_in_blocks.drain(..) {
            is_visited[live_in.block] = false;
        }
        let mut visit = |live_in_blocks: &mut Vec<LiveInBlock>, block: usize| {
            if block != definition && !std::mem::replace(&mut is_visited[block], true) {
                live_in_blocks
                    .push(LiveInBlock { block, region_start: regions.find_start(definition, block) });
            }
        };
        for block in uses {
            visit(live_in_blocks, block);
        }
        let mut next = 0;
        let mut edge_count = 0;
        while let Some(&LiveInBlock { block, region_start }) = live_in_blocks.get(next) {
            next += 1;
            if let Some(start) = region_start {
                visit(live_in_blocks, start);
                continue;
            }
            for predecessor in predecessors.successors(block) {
                edge_count += forest.graph().successors(predecessor).len();
                if edge_count > max_edges {
                    return None;
                }
                visit(live_in_blocks, predecessor);
            }
        }
        Some(edge_count)
    }
}
