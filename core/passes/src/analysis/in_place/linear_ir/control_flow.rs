//! Translating regions and blocks to subgraphs, loops, transfers and joins.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tenure_core::Usage;
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::def::Edge;
use tenure_ir::graph::Graph;
use tenure_ir::{Block, EntityRef, Module, Op, Region, Result, Traits, Value};

use super::{
    EdgeTransfer, IdRange, Inst, Join, JoinId, LinearFunctionBuilder, OpId, ProgramPoint, Subgraph, UseId,
    ValueId, ValueOrigin,
};
use crate::analysis::cfg::LoopForest;
use crate::analysis::in_place::context::OpAction;

/// An edge that leaves a region: the index of the first forwarded operand, and the target.
type Exit = (usize, JoinId);

impl<'a> LinearFunctionBuilder<'a, '_> {
    /// Appends the regions of an op that declares its region flow. Node 0 of the subgraph is the op on entry,
    /// and node `i + 1` is region `i`.
    pub(super) fn visit_region_flow(
        &mut self,
        op: Op,
        edges: &[Edge],
        action: OpAction<'a>,
        id: Option<OpId>,
        start: ProgramPoint,
    ) -> Result {
        let ir = self.ir;
        let regions = ir.regions(op);
        let node_count = regions.len() + 1;
        let forest = self.build_region_forest(node_count, edges);

        // As a target, node 0 is the op's results.
        let mut joins: SmallVec<Option<JoinId>, 4> = repeat_n(None, node_count).collect();
        if action.takes_buffers() {
            joins[0] = self.define_phis(ir.results(op), false)?;
            for (index, &region) in regions.iter().enumerate() {
                let arguments = ir.entry_block(region).map_or(&[][..], |block| ir.arguments(block));
                joins[index + 1] = self.define_phis(arguments, forest.is_header(index + 1))?;
            }
        }
        let mut exits: SmallVec<SmallVec<Exit, 2>, 4> = repeat_n(SmallVec::new(), node_count).collect();
        for edge in edges {
            if let Some(join) = joins[Edge::end(edge.to)] {
                exits[Edge::end(edge.from)].push((edge.first_operand, join));
            }
        }
        let exit_action = if action.takes_buffers() { OpAction::Forward } else { OpAction::Exclude };
        self.visit_subgraph(forest, |builder, node| {
            if node == 0 {
                builder.append_exits(op, id, &exits[0]);
                return Ok(());
            }
            if let Some(join) = joins[node] {
                builder.append_join(join, None);
            }
            builder.visit_region(regions[node - 1], exit_action, &exits[node])
        })?;
        if let Some(join) = joins[0] {
            self.append_join(join, Some(start));
        }
        Ok(())
    }

    /// A region that no edge reaches becomes a successor of node 0, so that it is bufferized too.
    fn build_region_forest(&mut self, node_count: usize, edges: &[Edge]) -> Arc<LoopForest> {
        let mut graph_edges = SmallVec::new();
        for edge in edges.iter().filter(|edge| edge.to.is_some()) {
            graph_edges.push((Edge::end(edge.from), Edge::end(edge.to)));
        }
        let forest = self.intern_forest(node_count, &graph_edges);
        if forest.nodes().len() == node_count {
            return forest;
        }
        graph_edges.extend((1..node_count).filter(|&node| forest.rank(node).is_none()).map(|node| (0, node)));
        self.intern_forest(node_count, &graph_edges)
    }

    fn intern_forest(&mut self, node_count: usize, edges: &SmallVec<(usize, usize), 4>) -> Arc<LoopForest> {
        let mut key = edges.clone();
        key.push((node_count, node_count));
        let build_forest = || Arc::new(LoopForest::new(Graph::new(node_count, edges.iter().copied())));
        self.region_forests.entry(key).or_insert_with(build_forest).clone()
    }

    /// Appends regions that may run any number of times, in any order. Those of an unknown op may run in parallel.
    pub(super) fn visit_opaque_regions(&mut self, op: Op, action: OpAction<'a>, id: Option<OpId>) -> Result {
        // The op may access its operands at any time while its regions run, unless they are shared outputs.
        let is_op_in_loop = id.is_some_and(|id| self.function.ops[id].shared_outs.is_empty());
        let enter_point = self.next_point();
        let start = enter_point - ProgramPoint::from(is_op_in_loop);
        let is_asynchronous = !action.takes_buffers() && is_asynchronous(self.ir, op);
        let is_parallel = is_asynchronous
            || self.ir.has_any_trait(op, Traits::PARALLEL)
            || self.ir.is::<UnregisteredOp>(op);
        let outer_asynchronous_start = self.asynchronous_region_start;
        if is_asynchronous {
            self.asynchronous_region_start = Some(start);
        }
        self.function.insts.push(Inst::EnterLoop { start, is_parallel });
        let exit_action = match action {
            OpAction::Exclude => OpAction::Exclude,
            _ => OpAction::Unknown,
        };
        for &region in self.ir.regions(op) {
            self.visit_region(region, exit_action, &[])?;
        }
        self.asynchronous_region_start = outer_asynchronous_start;
        if self.next_point() == enter_point + 1 {
            self.function.insts.pop();
        } else {
            self.function.insts.push(Inst::LeaveLoop);
        }
        Ok(())
    }

    /// Appends a region. The terminators that leave it get `exit_action`, or their own action if that is `Unknown`.
    pub(super) fn visit_region(
        &mut self,
        region: Region,
        exit_action: OpAction<'a>,
        exits: &[Exit],
    ) -> Result {
        let ir = self.ir;
        let blocks = ir.blocks(region);
        match blocks {
            [] => return Ok(()),
            &[block] => return self.visit_block(block, exit_action, exits, None),
            _ => {}
        }
        let forest = Arc::new(LoopForest::new(Graph::of_region(ir, region)));
        self.function.cfg_regions.push((region, forest.clone()));
        let forwards_buffers = blocks.iter().all(|&block| self.can_forward_buffers(block));
        let mut joins = vec![None; blocks.len()];
        if forwards_buffers {
            for node in forest.nodes().skip(1) {
                joins[node] = self.define_phis(ir.arguments(blocks[node]), forest.is_header(node))?;
            }
        }
        self.visit_subgraph(forest, |builder, node| {
            if let Some(join) = joins[node] {
                builder.append_join(join, None);
            }
            builder.visit_block(blocks[node], exit_action, exits, forwards_buffers.then_some(&joins))
        })
    }

    /// Whether the terminator of `block` has no successors, or can pass buffers to them.
    fn can_forward_buffers(&self, block: Block) -> bool {
        let ir = self.ir;
        let Some(branch) = ir.last_op(block) else { return true };
        ir.successors(branch).is_empty()
            || (self.context.select_action(ir, branch).takes_buffers() && ir.forwarded(branch).is_some())
    }

    fn visit_subgraph(
        &mut self,
        forest: Arc<LoopForest>,
        mut visit_node: impl FnMut(&mut Self, usize) -> Result,
    ) -> Result {
        let id =
            self.function.subgraphs.push(Subgraph { forest: forest.clone(), node_starts: SmallVec::new() });
        let mut open_loop_ends = SmallVec::<usize, 4>::new();
        for (rank, node) in forest.nodes().enumerate() {
            let start = self.next_point();
            self.function.subgraphs[id].node_starts.push(start);
            self.function.insts.push(if rank == 0 { Inst::EnterSubgraph(id) } else { Inst::NextNode });
            if let Some(last_rank) = forest.loop_end(rank) {
                self.function.insts.push(Inst::EnterLoop { start, is_parallel: false });
                open_loop_ends.push(last_rank);
            }
            visit_node(self, node)?;
            while open_loop_ends.last() == Some(&rank) {
                open_loop_ends.pop();
                self.function.insts.push(Inst::LeaveLoop);
            }
        }
        let end = self.next_point();
        self.function.subgraphs[id].node_starts.push(end);
        self.function.insts.push(Inst::LeaveSubgraph);
        Ok(())
    }

    /// `block_joins` has the join of each block of the region; it is `None` if block arguments remain tensors.
    fn visit_block(
        &mut self,
        block: Block,
        exit_action: OpAction<'a>,
        exits: &[Exit],
        block_joins: Option<&[Option<JoinId>]>,
    ) -> Result {
        let ir = self.ir;
        self.function.block_starts.insert(block, self.next_point());
        for op in ir.ops(block) {
            if !ir.may_contain(op, self.relevant_contents)
                || ir.has_any_trait(op, Traits::FUNCTION)
                || self.context.skips_symbol_table(ir, op)
            {
                continue;
            }
            if ir.regions(op).is_empty() && !self.concerns_tensors(op) {
                self.append_memory_write(op);
                continue;
            }
            if !ir.successors(op).is_empty() {
                self.visit_branch(op, block_joins)?;
            } else if self.is_plain_terminator(op) && !matches!(exit_action, OpAction::Unknown) {
                let id = self.begin_op(op, exit_action, false)?;
                self.append_exits(op, id, exits);
                self.end_op(id);
            } else {
                self.visit_op(op, self.select_nested_action(op))?;
            }
        }
        Ok(())
    }

    fn visit_branch(&mut self, branch: Op, block_joins: Option<&[Option<JoinId>]>) -> Result {
        let ir = self.ir;
        let mut action = self.select_nested_action(branch);
        if block_joins.is_none() && action.takes_buffers() {
            action = OpAction::Exclude;
        }
        let id = self.begin_op(branch, action, false)?;
        if let Some(id) = id
            && let Some(block_joins) = block_joins
            && let Some(operand_ranges) = ir.forwarded(branch)
        {
            for (operands, &successor) in operand_ranges.into_iter().zip(ir.successors(branch)) {
                if let Some(join) = block_joins[ir.block_position(successor)] {
                    self.append_transfer(id, operands, join);
                }
            }
        }
        self.end_op(id);
        Ok(())
    }

    fn is_plain_terminator(&self, op: Op) -> bool {
        let ir = self.ir;
        ir.next_op(op).is_none()
            && ir.regions(op).is_empty()
            && ir.results(op).is_empty()
            && ir.parent_op(op).is_some_and(|parent| !ir.has_any_trait(parent, Traits::NO_TERMINATOR))
    }

    /// An op in a region that forbids insertion follows its parent, since no materialization fits between them.
    /// One within a terminator can still be bufferized alone, into ops before that terminator.
    fn select_nested_action(&self, op: Op) -> OpAction<'a> {
        let ir = self.ir;
        let context = self.context;
        if context.options.filter.is_some()
            && let Some(parent) = ir.parent_op(op)
            && context.forbids_insertion(ir, parent)
        {
            if context.select_action(ir, parent).takes_buffers() {
                return context.models.get(ir, op).map_or(OpAction::Unknown, OpAction::Bufferize);
            }
            if !ir.has_any_trait(parent, Traits::TERMINATOR) {
                return OpAction::Exclude;
            }
        }
        context.select_action(ir, op)
    }

    /// Transfers to loop headers come first: their decisions hold for the other edges of the same operand.
    fn append_exits(&mut self, op: Op, id: Option<OpId>, exits: &[Exit]) {
        let Some(id) = id else { return };
        for is_header in [true, false] {
            for &(first_operand, join) in exits {
                if self.function.joins[join].is_header == is_header {
                    self.append_transfer(id, first_operand..self.ir.operands(op).len(), join);
                }
            }
        }
    }

    fn append_transfer(&mut self, op: OpId, operands: Range<usize>, join: JoinId) {
        let uses = IdRange {
            start: self.find_first_use_from(op, operands.start),
            end: self.find_first_use_from(op, operands.end),
        };
        let transfer = self.function.transfers.push(EdgeTransfer { uses, join });
        for (use_id, phi) in self.function.forwarded_uses(transfer) {
            let tensor_use = &mut self.function.uses[use_id];
            tensor_use.is_forwarded = true;
            tensor_use.usage = Usage::empty();
            if tensor_use.aliasing_value.is_none() {
                tensor_use.aliasing_value = phi.into();
            }
        }
        self.function.joins[join].transfers.push(transfer);
        self.function.insts.push(Inst::Transfer(transfer));
    }

    /// The first use of `op` whose operand index is at least `operand_index`, or else the end of its uses.
    fn find_first_use_from(&self, op: OpId, operand_index: usize) -> UseId {
        let IdRange { start, end } = self.function.ops[op].uses;
        let uses = &self.function.uses.as_values_slice()[start.index()..end.index()];
        let offset =
            uses.partition_point(|tensor_use| self.ir.use_position(tensor_use.operand) < operand_index);
        UseId::new(start.index() + offset)
    }

    /// Creates a join for the tensors among `values`, if there are any.
    fn define_phis(&mut self, values: &[Value], is_header: bool) -> Result<Option<JoinId>> {
        let start = self.function.values.next_key();
        for &value in values {
            if self.is_tensor(value) {
                self.define_value(value, ValueOrigin::Phi, false)?;
            }
        }
        if start == self.function.values.next_key() {
            return Ok(None);
        }
        Ok(Some(self.create_join(start, is_header)))
    }

    /// Creates a join of the values from `start` on. It has no program point until it is appended.
    pub(super) fn create_join(&mut self, start: ValueId, is_header: bool) -> JoinId {
        let values = IdRange { start, end: self.function.values.next_key() };
        self.function.joins.push(Join {
            values,
            transfers: SmallVec::new(),
            is_header,
            point: 0,
            owner_start: None,
        })
    }

    pub(super) fn append_join(&mut self, id: JoinId, owner_start: Option<ProgramPoint>) {
        let point = self.next_point();
        let join = &mut self.function.joins[id];
        join.point = point;
        join.owner_start = owner_start;
        for phi in join.values.iter() {
            self.function.values[phi].defined_at = point;
        }
        self.function.insts.push(Inst::Join(id));
    }
}

/// Whether `op`, which has regions, has a result that may be the token of their execution.
fn is_asynchronous(ir: &Module, op: Op) -> bool {
    ir.types(ir.results(op)).any(|ty| ty.is_dialect(ir.ctx()))
}
