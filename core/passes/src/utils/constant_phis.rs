//! Constant-phi removal, for branches and for region control flow.
//!
//! A *phi* is a block argument or an op result that control-flow edges set. An optimistic sparse dataflow analysis
//! finds the phis that only ever receive one value; a loop that works in place, for example, yields the buffer that
//! it was given. Each phi changes its lattice value at most twice, so the time is linear in the forwarded operands.
//!
//! Invariant: phis that one operand sets are removed together or not at all, so every edge keeps one operand per phi.

use smallvec::SmallVec;
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::def::{Count, Group};
use tenure_ir::graph::Graph;
use tenure_ir::{IdMap, Module, Op, Region, Traits, Use, Value, Values};

use super::masks::select;

/// Which phis to remove.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PhiSelection {
    /// The constant phis of memref type.
    ConstantBuffers,
    /// The constant phis and the unused phis, of any type.
    ConstantOrUnused,
}

/// The outcome of [`remove_region_phis`].
pub(crate) struct RemovedPhis {
    pub has_changed: bool,
    /// For each result that the op had, by its old index, the value that replaces it.
    pub result_replacements: SmallVec<Option<Value>, 4>,
}

/// Removes phis among the block arguments of `region`, whose blocks must all be reachable.
/// Returns whether the IR changed.
pub(crate) fn remove_block_phis(ir: &mut Module, region: Region, selection: PhiSelection) -> bool {
    let is_unknown = ir.region_owner(region).is_some_and(|owner| ir.is::<UnregisteredOp>(owner));
    if ir.blocks(region).len() < 2 || is_unknown {
        return false;
    }
    let blocks = ir.blocks(region).to_vec();
    let mut graph = PhiGraph::default();
    let mut branches = Vec::new();
    for branch in blocks.iter().filter_map(|&block| ir.last_op(block)) {
        if ir.successors(branch).is_empty() {
            continue;
        }
        let Some(ranges) = ir.forwarded(branch) else { return false };
        for (range, &successor) in ranges.iter().zip(ir.successors(branch)) {
            graph.add_edge(ir, branch, range.start, ir.arguments(successor));
        }
        branches.push((branch, ranges));
    }

    // Every path to a constant phi passes the definition of its value, which therefore dominates it.
    let states = graph.solve(ir, selection, |_| true);
    let has_replaced = graph.replace_constants(ir, &states);
    let is_kept = graph.find_kept_phis(ir, &states, selection);
    if !is_kept.contains(&false) {
        return has_replaced;
    }

    let masks: Vec<_> = blocks.iter().map(|&block| graph.mask(&is_kept, ir.arguments(block))).collect();
    for (branch, ranges) in branches {
        let mut operand_lists = Vec::new();
        for (range, &successor) in ranges.into_iter().zip(ir.successors(branch)) {
            operand_lists.push(select(&ir.operands(branch)[range], &masks[ir.block_position(successor)]));
        }
        ir.set_forwarded(branch, &operand_lists);
    }
    for (block, mask) in blocks.into_iter().zip(masks) {
        ir.retain_arguments(block, |index| mask[index]);
    }
    true
}

/// Removes phis among the results of `op` and the arguments of its regions.
pub(crate) fn remove_region_phis(ir: &mut Module, op: Op, selection: PhiSelection) -> RemovedPhis {
    let mut graph = PhiGraph::default();
    // A fixed body keeps its yields, except those of buffers: a masked op on buffers has no result to yield.
    let is_fixed = ir.has_any_trait(op, Traits::FIXED_BODY) && selection != PhiSelection::ConstantBuffers;
    if !is_fixed && !ir.has_any_trait(op, Traits::PARALLEL | Traits::ISOLATED) {
        for edge in ir.flow(op).unwrap_or_default() {
            for sender in edge.senders(ir, op) {
                graph.add_edge(ir, sender, edge.first_operand, edge.inputs(ir, op));
            }
        }
    }
    let is_defined_outside =
        |value| ir.defining_block(value).and_then(|block| ir.block_owner(block)) != Some(op);
    let states = graph.solve(ir, selection, is_defined_outside);
    let result_replacements =
        ir.results(op).iter().map(|&result| states[*graph.indices.get(result)?].as_constant()).collect();
    let mut has_changed = graph.replace_constants(ir, &states);
    let is_kept = graph.find_kept_phis(ir, &states, selection);
    if is_kept.contains(&false) {
        has_changed |= erase_region_phis(ir, op, &graph, &is_kept);
    }
    RemovedPhis { has_changed, result_replacements }
}

/// Erases the phis of `op` that are not kept, unless an op definition fixes the number of operands or results.
fn erase_region_phis(ir: &mut Module, op: Op, graph: &PhiGraph, is_kept: &[bool]) -> bool {
    let ends_variadic = |groups: &[Group]| groups.last().is_some_and(|group| group.count == Count::Many);
    let result_mask = graph.mask(is_kept, ir.results(op));
    if result_mask.contains(&false) && !ends_variadic(&ir.def(op).results) {
        return false;
    }
    let mut operand_masks: IdMap<Op, Vec<bool>> = IdMap::default();
    for &(operand, phi) in &graph.incoming {
        if is_kept[phi] {
            continue;
        }
        let sender = ir.user(operand);
        let groups = ir.def(sender).operands;
        if !ends_variadic(&groups)
            || ir.use_position(operand) < ir.operand_range(sender, groups.len() - 1).start
        {
            return false;
        }
        let mask = operand_masks.get_or_insert_with(sender, || vec![true; ir.operands(sender).len()]);
        mask[ir.use_position(operand)] = false;
    }

    for (sender, mask) in operand_masks.iter() {
        let last_group = ir.def(sender).operands.len() - 1;
        let operands: Values =
            select(ir.operand_group(sender, last_group), &mask[ir.operand_range(sender, last_group)]);
        ir.set_operand_group(sender, last_group, &operands);
    }
    for region_index in 0..ir.regions(op).len() {
        if let Some(entry) = ir.entry_block(ir.regions(op)[region_index]) {
            let mask = graph.mask(is_kept, ir.arguments(entry));
            ir.retain_arguments(entry, |index| mask[index]);
        }
    }
    ir.retain_results(op, |index| result_mask[index]);
    true
}

/// The lattice of values that reach a phi.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PhiState {
    Unreached,
    Constant(Value),
    Varying,
}

impl PhiState {
    fn join(self, other: PhiState) -> PhiState {
        match (self, other) {
            (PhiState::Unreached, state) | (state, PhiState::Unreached) => state,
            _ if self == other => self,
            _ => PhiState::Varying,
        }
    }

    fn as_constant(self) -> Option<Value> {
        match self {
            PhiState::Constant(value) => Some(value),
            _ => None,
        }
    }
}

/// Phis, by dense index, and the operands that set them.
#[derive(Default)]
struct PhiGraph {
    phis: Vec<Value>,
    indices: IdMap<Value, usize>,
    incoming: Vec<(Use, usize)>,
}

impl PhiGraph {
    /// Records that the operands of `sender` from `first_operand` on set `phis`.
    fn add_edge(&mut self, ir: &Module, sender: Op, first_operand: usize, phis: &[Value]) {
        for (operand_index, &phi) in (first_operand..ir.operands(sender).len()).zip(phis) {
            let index = *self.indices.get_or_insert_with(phi, || {
                self.phis.push(phi);
                self.phis.len() - 1
            });
            self.incoming.push((ir.operand_use(sender, operand_index), index));
        }
    }

    /// The state of each phi at the fixpoint. Only a value that `dominates_phis` accepts can replace a phi.
    fn solve(
        &self,
        ir: &Module,
        selection: PhiSelection,
        dominates_phis: impl Fn(Value) -> bool,
    ) -> Vec<PhiState> {
        let mut states = vec![PhiState::Unreached; self.phis.len()];
        let mut phi_edges = Vec::new();
        for &(operand, phi) in &self.incoming {
            let value = ir.used_value(operand);
            if selection == PhiSelection::ConstantBuffers && !ir.is_memref(value) {
                states[phi] = PhiState::Varying;
            } else if let Some(&source) = self.indices.get(value) {
                phi_edges.push((source, phi));
            } else if dominates_phis(value) && ir.ty(value) == ir.ty(self.phis[phi]) {
                states[phi] = states[phi].join(PhiState::Constant(value));
            } else {
                states[phi] = PhiState::Varying;
            }
        }
        if phi_edges.is_empty() {
            return states;
        }
        let graph = Graph::new(self.phis.len(), phi_edges.iter().copied());
        let mut worklist = Vec::from_iter(0..self.phis.len());
        while let Some(source) = worklist.pop() {
            for target in graph.successors(source) {
                let joined = states[target].join(states[source]);
                if joined != states[target] {
                    states[target] = joined;
                    worklist.push(target);
                }
            }
        }
        states
    }

    /// Replaces the uses of each constant phi. Returns whether there were any.
    fn replace_constants(&self, ir: &mut Module, states: &[PhiState]) -> bool {
        let mut has_changed = false;
        for (&phi, state) in self.phis.iter().zip(states) {
            if let Some(value) = state.as_constant() {
                has_changed |= ir.is_used(phi);
                ir.replace_all_uses(phi, value);
            }
        }
        has_changed
    }

    /// For each phi, whether it or a phi that shares an operand with it must stay.
    fn find_kept_phis(&self, ir: &Module, states: &[PhiState], selection: PhiSelection) -> Vec<bool> {
        let mut first_phi_of_operand = IdMap::default();
        let mut shared_operands = Vec::new();
        for &(operand, phi) in &self.incoming {
            shared_operands.push((*first_phi_of_operand.get_or_insert_with(operand, || phi), phi));
        }
        let components = Graph::connected_components(self.phis.len(), shared_operands);
        let mut is_component_kept = vec![false; self.phis.len()];
        for (index, &phi) in self.phis.iter().enumerate() {
            is_component_kept[components[index]] |= match selection {
                PhiSelection::ConstantBuffers => states[index].as_constant().is_none(),
                PhiSelection::ConstantOrUnused => ir.is_used(phi),
            };
        }
        components.iter().map(|&component| is_component_kept[component]).collect()
    }

    /// For each of `values`, whether it is a kept phi or no phi.
    fn mask(&self, is_kept: &[bool], values: &[Value]) -> Vec<bool> {
        values.iter().map(|&value| self.indices.get(value).is_none_or(|&index| is_kept[index])).collect()
    }
}
