//! A loop nesting forest, represented as a linear order of the nodes in which each loop is an interval.
//!
//! Nodes are sorted by strongly connected component and then in reverse postorder. A node's *rank* is its index in
//! that order. An edge to the same or a lower rank is a back edge: its target is a loop *header*, and the loop
//! extends at least to its source. Overlapping intervals are extended until they nest, which covers irreducible graphs.
//!
//! Invariants:
//! - Node 0 is the entry. Only the nodes that it reaches have a rank.
//! - A node has a higher rank than its dominators.
//! - Two loops are disjoint, or one contains the other.

use smallvec::SmallVec;
use tenure_ir::graph::Graph;

/// The number of edges after which [`LoopForest::may_reach`] answers conservatively.
const MAX_SEARCHED_EDGES: usize = 64;

/// The loops of a control-flow graph.
pub(crate) struct LoopForest {
    graph: Graph,
    /// The reachable nodes, indexed by rank.
    ranked: Vec<RankedNode>,
    ranks: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
struct RankedNode {
    node: u32,
    /// The number of the strongly connected component. It never decreases with the rank.
    component: u32,
    /// For a header, the last rank of its loop.
    loop_end: Option<u32>,
}

impl LoopForest {
    pub(crate) fn new(graph: Graph) -> Self {
        let components = graph.components();
        let mut ranked = Vec::with_capacity(graph.len());
        for node in graph.reverse_postorder([0]) {
            ranked.push(RankedNode { node: node as u32, component: components[node] as u32, loop_end: None });
        }
        ranked.sort_by_key(|entry| entry.component);
        let mut ranks = vec![None; graph.len()];
        for (rank, entry) in ranked.iter().enumerate() {
            ranks[entry.node as usize] = Some(rank as u32);
        }
        let mut forest = LoopForest { graph, ranked, ranks };
        forest.find_back_edges();
        forest.nest_loops();
        forest
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The reachable nodes, in order of rank.
    pub(crate) fn nodes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.ranked.iter().map(|entry| entry.node as usize)
    }

    /// The rank of `node`; `None` if it is unreachable.
    pub(crate) fn rank(&self, node: usize) -> Option<usize> {
        self.ranks[node].map(|rank| rank as usize)
    }

    /// The last rank of the loop whose header has `rank`; `None` if that node is not a header.
    pub(crate) fn loop_end(&self, rank: usize) -> Option<usize> {
        self.ranked[rank].loop_end.map(|end| end as usize)
    }

    /// Whether `node` is the target of a back edge.
    pub(crate) fn is_header(&self, node: usize) -> bool {
        self.rank(node).and_then(|rank| self.loop_end(rank)).is_some()
    }

    /// Whether `node` is reachable and on a cycle.
    pub(crate) fn is_in_loop(&self, node: usize) -> bool {
        let Some(rank) = self.rank(node) else { return false };
        // The first node of a cyclic component is a header, and each other node follows one of its component.
        self.is_header(node) || rank > 0 && self.ranked[rank - 1].component == self.ranked[rank].component
    }

    /// Whether a path may lead from rank `from` to the higher rank `to` through ranks above `from`.
    pub(crate) fn may_reach(&self, from: usize, to: usize) -> bool {
        let mut visited = SmallVec::<usize, 16>::from([from]);
        let mut next = 0;
        let mut edge_count = 0;
        while let Some(&rank) = visited.get(next) {
            let successors = self.graph.successors(self.ranked[rank].node as usize);
            for target in successors.filter_map(|node| self.rank(node)) {
                edge_count += 1;
                if target == to || edge_count > MAX_SEARCHED_EDGES {
                    return true;
                }
                let is_past_target = self.ranked[target].component > self.ranked[to].component;
                if target > from && !is_past_target && !visited.contains(&target) {
                    visited.push(target);
                }
            }
            next += 1;
        }
        false
    }

    fn find_back_edges(&mut self) {
        for source in 0..self.ranked.len() {
            for successor in self.graph.successors(self.ranked[source].node as usize) {
                if let Some(header) = self.ranks[successor]
                    && header as usize <= source
                {
                    self.ranked[header as usize].loop_end = Some(source as u32);
                }
            }
        }
    }

    /// Extends each loop to the end of every loop whose header it contains.
    fn nest_loops(&mut self) {
        let mut later_loops: Vec<(usize, u32)> = Vec::new();
        for (header, entry) in self.ranked.iter_mut().enumerate().rev() {
            let Some(end) = &mut entry.loop_end else { continue };
            while let Some((_, inner_end)) = later_loops.pop_if(|(inner, _)| *inner <= *end as usize) {
                *end = inner_end.max(*end);
            }
            later_loops.push((header, *end));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_loops_are_extended_until_they_nest() {
        let edges = [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4), (4, 2), (4, 5), (6, 6)];
        let forest = LoopForest::new(Graph::new(7, edges.into_iter()));
        assert_eq!(Vec::from_iter(forest.nodes()), [0, 1, 2, 3, 4, 5]);
        assert_eq!([0, 1, 2, 3].map(|rank| forest.loop_end(rank)), [None, Some(4), Some(4), None]);
        assert_eq!(Vec::from_iter((0..7).filter(|&node| forest.is_in_loop(node))), [1, 2, 3, 4]);
    }
}
