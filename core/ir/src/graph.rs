//! Directed graphs in compressed sparse row form, with near-linear algorithms for control flow. No algorithm is
//! recursive.

use crate::{EntityRef, Module, Region, UnionFind};

const NONE: u32 = u32::MAX;

/// A graph on the nodes `0..len`, stored as one array of targets.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

/// A step of [`Graph::depth_first`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visit {
    /// A node is reached for the first time.
    Enter(usize),
    /// All successors of the node have been visited.
    Leave(usize),
}

impl Graph {
    /// The graph with these edges; each node keeps its successors in the order given.
    pub fn new(len: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Graph {
        let mut starts = vec![0; len + 2];
        for (from, _) in edges.clone() {
            starts[from + 2] += 1;
        }
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![0; starts[len + 1] as usize];
        for (from, to) in edges {
            targets[starts[from + 1] as usize] = to as u32;
            starts[from + 1] += 1;
        }
        starts.pop();
        Graph { starts, targets }
    }

    /// The control-flow graph of a region, on the positions of its blocks.
    pub fn of_region(ir: &Module, region: Region) -> Graph {
        let mut graph =
            Graph { starts: Vec::with_capacity(ir.blocks(region).len() + 1), targets: Vec::new() };
        graph.starts.push(0);
        for &block in ir.blocks(region) {
            let successors = ir.last_op(block).map_or(&[][..], |last| ir.successors(last));
            graph.targets.extend(successors.iter().map(|&to| ir.block_position(to) as u32));
            graph.starts.push(graph.targets.len() as u32);
        }
        graph
    }

    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The targets of the node's edges.
    #[inline]
    pub fn successors(
        &self,
        node: usize,
    ) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone {
        self.targets[self.starts[node] as usize..self.starts[node + 1] as usize].iter().map(|&to| to as usize)
    }

    /// The graph with every edge reversed.
    pub fn reversed(&self) -> Graph {
        Graph::new(
            self.len(),
            (0..self.len()).flat_map(|from| self.successors(from).map(move |to| (to, from))),
        )
    }

    /// Searches depth first from each root in turn, skipping what was reached before.
    pub fn depth_first(&self, roots: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Visit> {
        let mut roots = roots.into_iter();
        let mut visited = vec![false; self.len()];
        // Each node on the current path, and the end of its unvisited edges, which are followed last to first.
        let mut stack = Vec::<(u32, u32)>::new();
        std::iter::from_fn(move || {
            let mut mark_visited = |node: usize| !std::mem::replace(&mut visited[node], true);
            let next = match stack.last_mut() {
                None => roots.find(|&root| mark_visited(root))?,
                Some((node, end)) => {
                    let open = self.starts[*node as usize]..*end;
                    let Some(edge) =
                        open.rev().find(|&edge| mark_visited(self.targets[edge as usize] as usize))
                    else {
                        return stack.pop().map(|(node, _)| Visit::Leave(node as usize));
                    };
                    *end = edge;
                    self.targets[edge as usize] as usize
                }
            };
            stack.push((next as u32, self.starts[next + 1]));
            Some(Visit::Enter(next))
        })
    }

    /// The nodes reachable from `roots`, in reverse postorder.
    pub fn reverse_postorder(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let get_finished_node = |visit| if let Visit::Leave(node) = visit { Some(node) } else { None };
        let mut order: Vec<_> = self.depth_first(roots).filter_map(get_finished_node).collect();
        order.reverse();
        order
    }

    /// The strongly connected component of each node (Kosaraju's algorithm), numbered in topological order.
    pub fn components(&self) -> Vec<usize> {
        let mut numbers = vec![0; self.len()];
        let mut count = 0;
        let mut depth = 0;
        for visit in self.reversed().depth_first(self.reverse_postorder(0..self.len())) {
            match visit {
                Visit::Enter(node) => (numbers[node], depth) = (count, depth + 1),
                Visit::Leave(_) => (count, depth) = (count + usize::from(depth == 1), depth - 1),
            }
        }
        numbers
    }

    /// For each node, whether a path leads from it back to itself.
    pub fn on_cycles(&self) -> Vec<bool> {
        let components = self.components();
        (0..self.len())
            .map(|from| self.successors(from).any(|to| components[to] == components[from]))
            .collect()
    }

    /// For each of `len` nodes, the lowest node of its connected component, with `edges` taken as undirected.
    pub fn connected_components(len: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
        #[derive(Clone, Copy, PartialEq, Eq)]
        struct Node(u32);
        cranelift_entity::entity_impl!(Node);

        let mut sets = UnionFind::new();
        for (from, to) in edges {
            sets.union(Node::new(from), Node::new(to));
        }
        (0..len).map(|node| sets.find(Node::new(node)).index()).collect()
    }

    /// The immediate dominator of each node, with node 0 as the entry. It is `None` for the entry and for
    /// unreachable nodes.
    pub fn dominators(&self) -> Vec<Option<usize>> {
        let mut result = vec![None; self.len()];
        for (idom, node) in self.dominated() {
            result[node] = Some(idom);
        }
        result
    }

    /// The pairs (immediate dominator, node) of all reachable nodes, each node after its dominator. This is the
    /// semi-NCA algorithm (Georgiadis, Tarjan and Werneck).
    pub fn dominated(&self) -> impl Iterator<Item = (usize, usize)> + Clone + use<> {
        /// The state of a node. All fields but `node` are preorder numbers.
        #[derive(Clone, Copy)]
        struct NodeState {
            node: u32,
            dominator: u32,
            ancestor: u32,
            semi: u32,
            min_semi: u32,
        }
        let mut nodes = Vec::with_capacity(self.len());
        let mut numbers = vec![NONE; self.len()];
        let mut path = Vec::new();
        for visit in self.depth_first((0..self.len()).take(1)) {
            let Visit::Enter(node) = visit else {
                path.pop();
                continue;
            };
            let number = nodes.len() as u32;
            let parent = path.last().copied().unwrap_or(0) as u32;
            numbers[node] = number;
            path.push(nodes.len());
            nodes.push(NodeState {
                node: node as u32,
                dominator: parent,
                ancestor: parent,
                semi: number,
                min_semi: number,
            });
        }

        let predecessors = self.reversed();
        for current in (1..nodes.len()).rev() {
            let predecessor_numbers =
                predecessors.successors(nodes[current].node as usize).map(|from| numbers[from]);
            for from in predecessor_numbers.filter(|&from| from != NONE).map(|from| from as usize) {
                let mut ancestor = from;
                while ancestor > current {
                    path.push(ancestor);
                    ancestor = nodes[ancestor].ancestor as usize;
                }
                while let Some(parent) = path.pop()
                    && let Some(&child) = path.last()
                {
                    nodes[child].min_semi = nodes[child].min_semi.min(nodes[parent].min_semi);
                    nodes[child].ancestor = nodes[parent].ancestor;
                }
                nodes[current].semi = nodes[current].semi.min(nodes[from].min_semi);
            }
            nodes[current].min_semi = nodes[current].semi;
        }

        // Skew-binary jump pointers (Myers): for each node, an ancestor in the dominator tree and its distance.
        // They bound each search for the nearest common ancestor by logarithmic time, also in deeply nested loops.
        let mut jumps = vec![(0, 0u32); nodes.len()];
        for current in 1..nodes.len() {
            let NodeState { dominator: mut idom, semi, .. } = nodes[current];
            while idom > semi {
                let (target, _) = jumps[idom as usize];
                idom = if target >= semi { target } else { nodes[idom as usize].dominator };
            }
            nodes[current].dominator = idom;
            let (target, distance) = jumps[idom as usize];
            let (next_target, next_distance) = jumps[target as usize];
            jumps[current] =
                if distance == next_distance { (next_target, 2 * distance + 1) } else { (idom, 1) };
        }
        let pair = |state: &NodeState| (nodes[state.dominator as usize].node, state.node);
        let pairs: Vec<_> = nodes.iter().skip(1).map(pair).collect();
        pairs.into_iter().map(|(idom, node)| (idom as usize, node as usize))
    }

    /// The graph from each node to the nodes that it immediately dominates, in increasing order.
    pub fn dominator_tree(&self) -> Graph {
        let dominators = self.dominators();
        Graph::new(self.len(), dominators.iter().enumerate().filter_map(|(node, &idom)| Some((idom?, node))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(len: usize, edges: &[(usize, usize)]) -> Graph {
        Graph::new(len, edges.iter().copied())
    }

    #[test]
    fn dominators_of_an_irreducible_loop() {
        let graph = graph(6, &[(0, 1), (0, 2), (1, 2), (2, 1), (2, 3), (3, 4), (4, 3), (5, 4)]);
        assert_eq!(graph.dominators(), [None, Some(0), Some(0), Some(2), Some(3), None]);
    }

    #[test]
    fn removing_a_dominator_makes_a_node_unreachable() {
        const LEN: usize = 60;
        for stride in 2..40 {
            let shortcuts =
                (0..LEN).step_by(stride % 5 + 1).map(|from| (from, (from + from * stride % 9) % LEN));
            let edges =
                Vec::from_iter(shortcuts.step_by(stride / 8 + 1).chain((1..LEN).map(|to| (to - 1, to))));
            let dominators = graph(LEN, &edges).dominators();
            for removed in 0..LEN {
                let rest = Graph::new(LEN, edges.iter().copied().filter(|&(from, _)| from != removed));
                let reached = rest.reverse_postorder([0]);
                for node in 0..LEN {
                    let mut idom = std::iter::successors(dominators[node], |&node| dominators[node]);
                    assert_eq!(idom.any(|idom| idom == removed), !reached.contains(&node));
                }
            }
        }
    }

    #[test]
    fn components_are_in_topological_order() {
        assert_eq!(graph(5, &[(4, 0), (0, 1), (1, 2), (2, 1), (2, 3)]).components(), [1, 2, 2, 3, 0]);
    }
}
