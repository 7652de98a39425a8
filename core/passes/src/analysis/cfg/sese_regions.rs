//! Single-entry single-exit (SESE) regions of a control-flow graph.
//!
//! A value that is live at the end of a SESE region is live throughout it, so liveness can skip the region. One scan
//! in the order of the [`LoopForest`], with a stack of candidate start blocks, links each block to the nearest start
//! of a region that ends at it. The links form *chains*.
//!
//! Invariant: any two blocks of one chain bound a SESE region.

use tenure_ir::graph::Graph;

use super::LoopForest;

/// The rank and the chain of an unreachable block.
const UNREACHABLE: usize = usize::MAX;

/// The SESE regions of a graph. Blocks are identified by their node numbers.
pub(crate) struct SeseRegions {
    ranks: Vec<usize>,
    chain_of: Vec<usize>,
    /// The blocks of each chain, in order of rank.
    chains: Vec<Vec<usize>>,
}

/// A rank at which a region may start.
struct Candidate {
    start: usize,
    min_end: usize,
}

#[derive(Default)]
struct CandidateStack(Vec<Candidate>);

impl CandidateStack {
    fn raise_min_end(&mut self, rank: usize) {
        if let Some(innermost) = self.0.last_mut() {
            innermost.min_end = rank.max(innermost.min_end);
        }
    }

    fn discard_from(&mut self, rank: usize) {
        while let Some(discarded) = self.0.pop_if(|candidate| candidate.start >= rank) {
            self.raise_min_end(discarded.min_end);
        }
    }
}

impl SeseRegions {
    /// `predecessors` is the reverse of the graph of `forest`.
    pub(crate) fn new(forest: &LoopForest, predecessors: &Graph) -> Self {
        let graph = forest.graph();
        let order = Vec::from_iter(forest.nodes());
        let ranks = Vec::from_iter((0..graph.len()).map(|block| forest.rank(block).unwrap_or(UNREACHABLE)));
        let mut chain_of = vec![UNREACHABLE; graph.len()];
        let mut chains = Vec::<Vec<usize>>::new();
        let mut candidates = CandidateStack::default();
        for (rank, &block) in order.iter().enumerate() {
            for source in predecessors.successors(block).filter_map(|source| forest.rank(source)) {
                if source < rank {
                    candidates.discard_from(source + 1);
                } else {
                    candidates.raise_min_end(source + 1);
                }
            }
            chain_of[block] = match candidates.0.last() {
                Some(candidate) if candidate.min_end <= rank => chain_of[order[candidate.start]],
                _ => {
                    chains.push(Vec::new());
                    chains.len() - 1
                }
            };
            chains[chain_of[block]].push(block);

            candidates.0.push(Candidate { start: rank, min_end: rank + 1 });
            for target in graph.successors(block).map(|target| ranks[target]) {
                if target > rank {
                    candidates.raise_min_end(target);
                } else {
                    candidates.discard_from(target);
                }
            }
            if graph.successors(block).len() == 0 {
                candidates.discard_from(0);
            }
        }
        SeseRegions { ranks, chain_of, chains }
    }

    /// The start of the largest region that ends at `end` and starts no earlier than `dominator`.
    pub(crate) fn find_start(&self, dominator: usize, end: usize) -> Option<usize> {
        let chain = self.chains.get(self.chain_of[end])?;
        let start = *chain.get(chain.partition_point(|&block| self.is_before(block, dominator)))?;
        self.is_before(start, end).then_some(start)
    }

    /// The end of the smallest region that starts at `start` and contains the reachable ones of `blocks`. Each block
    /// is paired with whether the region must end strictly after it.
    pub(crate) fn find_end(
        &self,
        start: usize,
        blocks: impl Iterator<Item = (usize, bool)>,
    ) -> Option<usize> {
        let chain = self.chains.get(self.chain_of[start])?;
        let mut min_rank = self.ranks[start] + 1;
        for (block, ends_after) in blocks {
            if self.ranks[block] != UNREACHABLE {
                min_rank = min_rank.max(self.ranks[block] + usize::from(ends_after));
            }
        }
        chain.get(chain.partition_point(|&block| self.ranks[block] < min_rank)).copied()
    }

    /// The number of the chain of `block`.
    pub(crate) fn chain(&self, block: usize) -> usize {
        self.chain_of[block]
    }

    /// Whether `first` has a lower rank than `second`.
    pub(crate) fn is_before(&self, first: usize, second: usize) -> bool {
        self.ranks[first] < self.ranks[second]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_regions(block_count: usize, edges: &[(usize, usize)]) -> SeseRegions {
        let graph = Graph::new(block_count, edges.iter().copied());
        let predecessors = graph.reversed();
        SeseRegions::new(&LoopForest::new(graph), &predecessors)
    }

    #[test]
    fn region_contains_diamonds_and_loops() {
        let regions = find_regions(7, &[(0, 1), (0, 2), (1, 2), (2, 3), (3, 5), (3, 4), (4, 3), (5, 6)]);
        assert_eq!([0, 2, 3].map(|dominator| regions.find_start(dominator, 6)), [Some(0), Some(2), Some(5)]);
    }

    #[test]
    fn region_excludes_early_exits_and_back_edges() {
        let early_return = find_regions(4, &[(0, 1), (0, 2), (2, 3)]);
        assert_eq!(early_return.find_start(0, 3), Some(2));
        let early_back_edge = find_regions(5, &[(0, 1), (1, 2), (2, 1), (2, 3), (3, 1), (3, 4)]);
        assert_eq!(early_back_edge.find_start(1, 3), None);
    }
}
