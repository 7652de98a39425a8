//! Builds the [`DependenceGraph`] of each block in one walk.
//!
//! The walk keeps a [`BlockGraphBuilder`] open for each block that encloses the current op. A use at any depth is
//! attributed, in constant time, to the current node of the block that defines the value.

use cranelift_entity::packed_option::PackedOption;
use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::{BufferizableOpInterface, Facts, Lookup, Registry};
use tenure_ir::function::Side;
use tenure_ir::{Attr, Block, Module, Op, SecondaryMap, SubtreeSummary, Traits, Value, with_stack};

use super::block_builder::{BlockGraphBuilder, Extent, NodeBuilder, View};
use super::{BufferId, DependenceGraph, NodeId, OrderingConstraint, Storage, estimate_bytes};
use crate::utils::effects::{EffectAnalysis, Effects};

/// A tensor with more uses is assumed to outlive a branch that uses it.
const MAX_INSPECTED_USES: usize = 8;

/// Receives the graph of a block, and returns the peak bytes of that block.
type Visitor<'v> = dyn FnMut(&DependenceGraph) -> u64 + 'v;

/// Where a value is defined.
#[derive(Clone, Copy, Default)]
struct Definition {
    block: PackedOption<Block>,
    depth: u32,
    /// The defining node plus one; zero for a block argument.
    node_count: NodeId,
    view: Option<View>,
}

/// What the regions of an op contribute to its node.
#[derive(Clone, Copy, Default)]
struct RegionSummary {
    effects: Effects,
    peak: u64,
}

/// Builds dependence graphs. One builder serves any number of blocks of a module.
pub(crate) struct GraphBuilder<'r> {
    models: Lookup<'r, dyn BufferizableOpInterface>,
    definitions: SecondaryMap<Value, Definition>,
    /// The builders of the enclosing blocks, outermost first.
    blocks: Vec<BlockGraphBuilder>,
    facts: Facts,
    operand_views: Vec<Option<View>>,
}

impl<'r> GraphBuilder<'r> {
    pub(crate) fn new(registry: &'r Registry) -> Self {
        GraphBuilder {
            models: registry.table(),
            definitions: SecondaryMap::new(),
            blocks: Vec::new(),
            facts: Facts::default(),
            operand_views: Vec::new(),
        }
    }

    /// Calls `visit` on the graph of each sequential block of the module that defines tensors, inner blocks first.
    pub(crate) fn visit_module(&mut self, ir: &Module, effects: &mut EffectAnalysis, visit: &mut Visitor) {
        self.definitions = tenure_ir::side_table(ir.value_capacity());
        Walk { ir, builder: self, effects, visit }.visit_regions(ir.root(), 0);
    }

    /// Builds the [graph](Self::graph) of `block`, and calls `visit` on those of the blocks nested in it.
    pub(crate) fn build_graph(
        &mut self,
        ir: &Module,
        effects: &mut EffectAnalysis,
        block: Block,
        visit: &mut Visitor,
    ) {
        if self.definitions.is_empty() {
            self.definitions = tenure_ir::side_table(ir.value_capacity());
        }
        let owner = ir.block_owner(block).expect("the block is in a region");
        Walk { ir, builder: self, effects, visit }.visit_block(
            owner,
            ir.has_inter_region_edge(owner),
            block,
            0,
        );
    }

    /// The result of the last call of [`Self::build_graph`].
    pub(crate) fn graph(&self) -> &DependenceGraph {
        &self.blocks[0].graph
    }

    /// The buffer of [`Self::graph`] that `tensor` is a view of, if the block of that graph defines `tensor`.
    pub(crate) fn get_buffer(&self, tensor: Value) -> Option<BufferId> {
        let definition = self.definitions[tensor];
        if definition.block.expand() == self.graph().block {
            definition.view.map(|view| view.buffer)
        } else {
            self.blocks[0].live_ins.get(&tensor).copied()
        }
    }
}

struct Walk<'a, 'c, 'r, 'e, 'v> {
    ir: &'a Module<'c>,
    builder: &'a mut GraphBuilder<'r>,
    effects: &'a mut EffectAnalysis<'e>,
    visit: &'a mut Visitor<'v>,
}

impl Walk<'_, '_, '_, '_, '_> {
    fn visit_regions(&mut self, owner: Op, depth: usize) -> RegionSummary {
        let ir = self.ir;
        let is_loop = ir.has_inter_region_edge(owner);
        let is_sequential =
            self.builder.models.get(ir, owner).is_some() && !ir.has_any_trait(owner, Traits::GRAPH_REGIONS);
        let mut summary = RegionSummary::default();
        for &block in ir.regions(owner).iter().flat_map(|&region| ir.blocks(region)) {
            summary.effects |= self.visit_block(owner, is_loop, block, depth);
            let graph = &self.builder.blocks[depth].graph;
            if is_sequential && graph.buffers.iter().any(|buffer| buffer.storage == Storage::Local) {
                summary.peak = summary.peak.max((self.visit)(graph));
            }
        }
        summary
    }

    /// Builds the graph of `block`, and returns the effects of its ops.
    fn visit_block(&mut self, owner: Op, is_loop: bool, block: Block, depth: usize) -> Effects {
        let ir = self.ir;
        let GraphBuilder { blocks, definitions, .. } = &mut *self.builder;
        if blocks.len() == depth {
            blocks.push(BlockGraphBuilder::default());
        }
        blocks[depth].start_block(block, is_loop);
        let in_block = Definition { block: block.into(), depth: depth as u32, ..Definition::default() };
        for (index, &argument) in ir.arguments(block).iter().enumerate() {
            definitions[argument] = in_block;
            if ir.is_tensor(argument) {
                let view =
                    blocks[depth].add_buffer(ir, argument, get_argument_storage(ir, owner, block, index));
                blocks[depth].graph.arguments.push(view.buffer);
                definitions[argument].view = Some(view);
            }
        }

        let mut effects = Effects::empty();
        for op in ir.ops(block) {
            effects |= self.visit_op(op, in_block);
        }

        let builder = &mut self.builder.blocks[depth];
        builder.finish_block();
        if let Some(terminator) = builder.graph.nodes.last_mut() {
            terminator.constraint = OrderingConstraint::Barrier;
        }
        if ir.block_region(block).is_some_and(|region| ir.blocks(region).len() > 1) {
            for buffer in &mut builder.graph.buffers {
                buffer.is_live_out |= is_used_in_other_block(ir, buffer.value, block);
            }
        }
        effects
    }

    /// Adds the node of `op`, and returns its effects.
    fn visit_op(&mut self, op: Op, in_block: Definition) -> Effects {
        let ir = self.ir;
        let depth = in_block.depth as usize;
        let mut summary = RegionSummary { effects: Effects::from_declaration(ir, op), peak: 0 };
        if has_control_flow_regions(ir, op) {
            let nested = with_stack(|| self.visit_regions(op, depth + 1));
            summary.effects |= nested.effects;
            summary.peak = nested.peak.saturating_sub(get_yielded_bytes(ir, op));
        } else if !ir.regions(op).is_empty() {
            self.record_nested_uses(op, depth);
            if ir.regions_may_contain(op, SubtreeSummary::EFFECTS | SubtreeSummary::TENSORS) {
                summary.effects |= self.effects.get_effects(ir, op);
            }
        }

        let mut has_tensors = false;
        for &operand in ir.operands(op) {
            self.record_use(operand, depth);
            has_tensors |= ir.is_tensor(operand);
        }
        let node = self.builder.blocks[depth].current_node();
        for &result in ir.results(op) {
            self.builder.definitions[result] = Definition { node_count: node + 1, ..in_block };
            has_tensors |= ir.is_tensor(result);
        }
        if has_tensors {
            self.collect_operand_views(op, in_block);
        }
        let first_definition = self.builder.blocks[depth].next_buffer();
        if has_tensors {
            summary.effects |= self.visit_tensors(op, depth);
        }
        self.builder.blocks[depth].finish_node(op, summary.effects, first_definition, summary.peak);
        summary.effects
    }

    /// Attributes the uses in the regions of `op` to its node.
    fn record_nested_uses(&mut self, op: Op, depth: usize) {
        let ir = self.ir;
        let mut next = ir.next_in_walk(op, op);
        while let Some(nested) = next {
            for &operand in ir.operands(nested) {
                let Some((defining_depth, buffer)) = self.record_use(operand, depth) else { continue };
                let builder = &mut self.builder.blocks[defining_depth];
                builder.record_access(buffer, false);
                if self.builder.models.get(ir, op).is_none() {
                    // The region may run later, as that of an asynchronous task does.
                    builder.mark_live_out(buffer);
                }
            }
            next = ir.next_in_walk(op, nested);
        }
    }

    /// Adds an edge from the definition of `value`, if an enclosing block up to `depth` has it. Returns the depth
    /// of that block and the buffer of `value`, if it is a tensor.
    #[inline]
    fn record_use(&mut self, value: Value, depth: usize) -> Option<(usize, BufferId)> {
        let definition = self.builder.definitions[value];
        let defining_depth = definition.depth as usize;
        let builder = self.builder.blocks[..=depth].get_mut(defining_depth)?;
        if builder.graph.block != definition.block.expand() {
            return None;
        }
        if let Some(node) = definition.node_count.checked_sub(1) {
            builder.add_predecessor(node);
        }
        let buffer = definition.view?.buffer;
        if defining_depth < depth {
            builder.record_access(buffer, false);
        }
        Some((defining_depth, buffer))
    }

    fn collect_operand_views(&mut self, op: Op, in_block: Definition) {
        self.builder.operand_views.clear();
        for &operand in self.ir.operands(op) {
            let definition = self.builder.definitions[operand];
            let view = if definition.block == in_block.block {
                definition.view
            } else if self.ir.is_tensor(operand) {
                Some(self.import_tensor(operand, in_block))
            } else {
                None
            };
            self.builder.operand_views.push(view);
        }
    }

    /// The view of a `tensor` that another block defines.
    fn import_tensor(&mut self, tensor: Value, in_block: Definition) -> View {
        let depth = in_block.depth as usize;
        if let Some(&buffer) = self.builder.blocks[depth].live_ins.get(&tensor) {
            return View { buffer, extent: Extent::Whole, is_undefined: false };
        }
        let storage = if self.builder.definitions[tensor].view.is_some_and(|view| view.is_undefined) {
            Storage::Undefined
        } else if self.dies_in_branch(tensor, depth) {
            Storage::Writable
        } else {
            Storage::External
        };
        let builder = &mut self.builder.blocks[depth];
        let view = builder.add_buffer(self.ir, tensor, storage);
        builder.live_ins.insert(tensor, view.buffer);
        view
    }

    /// Whether the block at `depth` is an arm of a branch that has the last use of `tensor`, and the block of that
    /// branch defines `tensor` in memory that it may overwrite.
    fn dies_in_branch(&self, tensor: Value, depth: usize) -> bool {
        let ir = self.ir;
        let definition = self.builder.definitions[tensor];
        let [.., outer, inner] = &self.builder.blocks[..=depth] else { return false };
        let Some(branch) = inner.graph.block.and_then(|block| ir.block_owner(block)) else { return false };
        let Some(view) = definition.view else { return false };
        if outer.graph.block != definition.block.expand()
            || inner.graph.is_loop_body
            || !ir.def(branch).has_flow()
            || ir.has_any_trait(branch, Traits::PARALLEL)
        {
            return false;
        }
        let buffer = outer.graph.buffer(view.buffer);
        let is_at_or_before_branch = |user| {
            ir.parent_op(user) == Some(branch)
                || (ir.parent_block(user) == outer.graph.block && ir.is_before(user, branch))
        };
        buffer.value == tensor
            && matches!(buffer.storage, Storage::Local | Storage::Writable)
            && ir.users(tensor).nth(MAX_INSPECTED_USES).is_none()
            && ir.users(tensor).all(is_at_or_before_branch)
    }

    /// Records the accesses of `op` to its tensor operands and defines its tensor results. Returns the effects of
    /// those accesses.
    fn visit_tensors(&mut self, op: Op, depth: usize) -> Effects {
        let ir = self.ir;
        let GraphBuilder { models, definitions, blocks, facts, operand_views } = &mut *self.builder;
        let block = &mut blocks[depth];
        let is_terminator = ir.has_any_trait(op, Traits::TERMINATOR);
        if is_terminator {
            block.graph.yielded.extend(operand_views.iter().flatten().map(|view| view.buffer));
        }
        let tensor_results = ir.results(op).iter().enumerate().filter(|&(_, &result)| ir.is_tensor(result));
        let Some(model) = models.get(ir, op) else {
            for view in operand_views.iter().flatten() {
                block.record_access(view.buffer, false);
                if !is_terminator {
                    block.mark_live_out(view.buffer);
                }
            }
            for (_, &result) in tensor_results {
                definitions[result].view = Some(block.add_buffer(ir, result, Storage::External));
            }
            return self.effects.get_tensor_effects(ir, op, None);
        };

        facts.collect(model, ir, op);
        assume_loop_updates_in_place(ir, op, facts);
        let mut node = NodeBuilder { ir, op, facts, effects: self.effects, operand_views, block };
        node.record_accesses();
        for (index, &result) in tensor_results {
            let mut view = node.define_result(index);
            view.is_undefined = view.extent != Extent::Slice
                && node.block.graph.buffer(view.buffer).storage == Storage::Undefined;
            definitions[result].view = Some(view);
        }
        self.effects.get_tensor_effects(ir, op, Some(facts))
    }
}

/// Whether the regions of `op` hold code with graphs of its own, and not the computation of one element.
fn has_control_flow_regions(ir: &Module, op: Op) -> bool {
    ir.has_any_trait(op, Traits::ISOLATED | Traits::SYMBOL_TABLE | Traits::PARALLEL) || ir.def(op).has_flow()
}

/// The bytes of the results of a branch, which both its node and the peak of its regions would count.
fn get_yielded_bytes(ir: &Module, op: Op) -> u64 {
    if ir.has_inter_region_edge(op) || ir.has_any_trait(op, Traits::PARALLEL) {
        return 0;
    }
    ir.results(op)
        .iter()
        .filter(|&&result| ir.is_tensor(result))
        .map(|&result| estimate_bytes(ir, result))
        .sum()
}

/// States in `facts` that each loop-carried value of `op` is updated in place.
fn assume_loop_updates_in_place(ir: &Module, op: Op, facts: &mut Facts) {
    // Tied operands are consecutive, and one query may take time linear in their number.
    let Some(first_operand) = ir.tied_operand(op, 0) else { return };
    for (result, operand) in (0..ir.results(op).len()).zip(first_operand..ir.operands(op).len()) {
        facts.updates(operand, result);
    }
}

fn get_argument_storage(ir: &Module, owner: Op, block: Block, index: usize) -> Storage {
    if ir.block_position(block) > 0 {
        Storage::External
    } else if ir.has_any_trait(owner, Traits::FUNCTION) {
        match ir.signature_attribute(owner, Side::Arguments, index, WRITABLE) {
            Some(Attr::TRUE) => Storage::Writable,
            None if !ir.is_public(owner) => Storage::CallerOwned,
            _ => Storage::ReadOnly,
        }
    } else if ir.def(owner).has_flow() && !ir.has_any_trait(owner, Traits::PARALLEL) {
        Storage::Writable
    } else {
        Storage::External
    }
}

fn is_used_in_other_block(ir: &Module, value: Value, block: Block) -> bool {
    ir.defining_block(value) == Some(block)
        && ir.users(value).any(|user| ir.parent_block(user) != Some(block))
}
