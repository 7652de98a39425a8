//! The position of the scan: the loops and subgraphs around the current instruction, and what may run after it.

use crate::analysis::in_place::linear_ir::{Inst, LinearFunction, ProgramPoint, Subgraph};

#[derive(Clone, Copy)]
pub(super) struct OpenLoop {
    pub start: ProgramPoint,
    /// The start of the innermost parallel loop among this one and those around it.
    parallel_start: Option<ProgramPoint>,
    /// How many subgraphs were open at its start.
    subgraph_depth: usize,
}

struct OpenSubgraph<'a> {
    subgraph: &'a Subgraph,
    /// The rank of the current block or region.
    rank: usize,
    /// The length of [`LoopStack::headers_in_scope`] at its start.
    outer_header_count: usize,
}

pub(super) struct LoopStack<'a> {
    function: &'a LinearFunction,
    /// The point of the current instruction.
    pub point: ProgramPoint,
    loops: Vec<OpenLoop>,
    subgraphs: Vec<OpenSubgraph<'a>>,
    /// The loop headers whose phis are in scope. Between blocks, that scope extends past the loop.
    headers_in_scope: Vec<ProgramPoint>,
}

impl<'a> LoopStack<'a> {
    pub(super) fn new(function: &'a LinearFunction) -> Self {
        LoopStack {
            function,
            point: 0,
            loops: Vec::new(),
            subgraphs: Vec::new(),
            headers_in_scope: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn advance(&mut self, point: ProgramPoint, inst: Inst) {
        self.point = point;
        match inst {
            Inst::EnterSubgraph(id) => self.subgraphs.push(OpenSubgraph {
                subgraph: &self.function.subgraphs[id],
                rank: 0,
                outer_header_count: self.headers_in_scope.len(),
            }),
            Inst::NextNode => {
                if let Some(open) = self.subgraphs.last_mut() {
                    open.rank += 1;
                }
            }
            Inst::LeaveSubgraph => {
                if let Some(open) = self.subgraphs.pop() {
                    self.headers_in_scope.truncate(open.outer_header_count);
                }
            }
            Inst::EnterLoop { start, is_parallel } => {
                let parallel_start = if is_parallel { Some(start) } else { self.parallel_loop_start() };
                self.loops.push(OpenLoop { start, parallel_start, subgraph_depth: self.subgraphs.len() });
            }
            Inst::LeaveLoop => {
                self.loops.pop();
            }
            Inst::Join(join) if self.function.joins[join].is_header => self.headers_in_scope.push(point),
            _ => {}
        }
    }

    /// The outermost open loop that starts after `point`.
    pub(super) fn outermost_loop_after(&self, point: ProgramPoint) -> Option<OpenLoop> {
        self.loops.get(self.loops.partition_point(|open| open.start <= point)).copied()
    }

    /// The start of the innermost open loop, if that loop is a cycle of the innermost subgraph.
    pub(super) fn subgraph_loop_start(&self) -> Option<ProgramPoint> {
        let subgraph_start = self.subgraphs.last()?.subgraph.node_starts[0];
        let loop_start = self.loops.last()?.start;
        (loop_start >= subgraph_start).then_some(loop_start)
    }

    /// The start of the innermost open parallel loop.
    pub(super) fn parallel_loop_start(&self) -> Option<ProgramPoint> {
        self.loops.last()?.parallel_start
    }

    /// The first loop header after `point` whose phis are in scope.
    pub(super) fn first_header_after(&self, point: ProgramPoint) -> Option<ProgramPoint> {
        self.headers_in_scope.get(self.headers_in_scope.partition_point(|&header| header <= point)).copied()
    }

    /// Whether tensors may have been forwarded to a join that the scan has not reached.
    pub(super) fn has_pending_transfers(&self) -> bool {
        !self.subgraphs.is_empty()
    }

    /// Whether `target` may run after the current instruction, or after any instruction of `repeating_loop`.
    pub(super) fn may_reach(&self, target: ProgramPoint, repeating_loop: Option<OpenLoop>) -> bool {
        // The number of open subgraphs that contain `target`.
        let depth = self
            .subgraphs
            .partition_point(|open| open.subgraph.node_starts.last().is_some_and(|&end| end > target));
        if depth == 0 || repeating_loop.is_some_and(|open_loop| self.is_repeated_by(open_loop, depth)) {
            return true;
        }
        let open = &self.subgraphs[depth - 1];
        let target_rank =
            open.subgraph.node_starts.partition_point(|&start| start <= target).saturating_sub(1);
        target_rank <= open.rank || open.subgraph.forest.may_reach(open.rank, target_rank)
    }

    /// Whether the subgraph at `depth` is nested in `open_loop`, or has that loop as one of its own cycles.
    fn is_repeated_by(&self, open_loop: OpenLoop, depth: usize) -> bool {
        depth > open_loop.subgraph_depth
            || (depth == open_loop.subgraph_depth
                && self.subgraphs[depth - 1].subgraph.node_starts.binary_search(&open_loop.start).is_ok())
    }
}
