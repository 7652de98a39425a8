//! Visits each allocation together with the limits on where it may move.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::{AllocationOpInterface, Registry};
use tenure_ir::{IdMap, InsertPoint, Module, Op, SecondaryMap, SubtreeSummary, Type, Value, Values};

use super::block_tree::{BlockNode, BlockTree};
use crate::analysis::alias::{Buffer, BufferAliases, Escapes, FunctionSummaries};
use crate::analysis::symbolic_size::SymbolicSizes;
use crate::utils::speculation::{backward_slice, is_speculatable};

/// An op that allocates one buffer.
pub(super) struct AllocationSite<'a> {
    pub(super) op: Op,
    pub(super) model: &'a dyn AllocationOpInterface,
    pub(super) is_returned: bool,
    /// The ops that free the buffer. `None` if it may be freed or accessed in a way that its SSA uses do not show.
    pub(super) frees: Option<&'a [Op]>,
    /// The minimum depth at which the operands can be computed.
    pub(super) min_operand_depth: usize,
    /// The first and the last definition among the buffer and its derived aliases.
    alias_extent: [DefinitionIndex; 2],
    tree: &'a BlockTree,
    /// The block numbers from the entry of the function to the block of `op`.
    path: &'a [usize],
}

/// Orders definitions by block. The arguments of a block precede the results of its ops.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DefinitionIndex {
    block_number: usize,
    is_result: bool,
}

impl AllocationSite<'_> {
    /// The ancestor block at `depth`.
    pub(super) fn ancestor(&self, depth: usize) -> BlockNode {
        self.tree.nodes[self.path[depth]]
    }

    /// The block of the op.
    pub(super) fn node(&self) -> BlockNode {
        self.ancestor(self.path.len() - 1)
    }

    /// The depth of the nearest block that dominates all aliases.
    pub(super) fn common_dominator_depth(&self) -> usize {
        self.find_enclosing_depth(false).unwrap_or(0)
    }

    /// The depth of the nearest block that dominates all aliases and has none as an argument, so that none is live-in.
    pub(super) fn local_depth(&self) -> Option<usize> {
        self.find_enclosing_depth(true)
    }

    fn find_enclosing_depth(&self, exclude_arguments: bool) -> Option<usize> {
        let [first, last] = self.alias_extent;
        let encloses = |&block_number: &usize| {
            DefinitionIndex { block_number, is_result: exclude_arguments } <= first
                && last.block_number < self.tree.nodes[block_number].subtree_end
        };
        self.path.partition_point(encloses).checked_sub(1)
    }

    /// Whether each buffer that the op allocates is dead before the op runs again.
    pub(super) fn is_local_to_iteration(&self) -> bool {
        self.local_depth().is_some_and(|depth| depth >= self.node().min_depth_within_loop)
    }

    /// The maximum depth, at least `min_depth`, that is in no more loops than `min_depth`.
    pub(super) fn find_preheader_depth(&self, min_depth: usize) -> usize {
        self.path.partition_point(|&number| self.tree.nodes[number].min_depth_within_loop <= min_depth) - 1
    }

    /// Moves `op`, which is in the block of the site, up to `depth`, with the ops that compute its operands.
    pub(super) fn hoist(&self, ir: &mut Module, op: Op, depth: usize) {
        if depth >= self.node().depth {
            return;
        }
        let is_available = |value| {
            let defining_depth = ir.defining_block(value).and_then(|block| self.tree.depth(block));
            defining_depth.is_none_or(|defining_depth| defining_depth <= depth)
        };
        let slice = backward_slice(ir, ir.operands(op), usize::MAX, is_available, |_| true)
            .expect("`depth` is at least `min_operand_depth`");
        for op in slice.into_iter().chain([op]) {
            ir.move_op(op, InsertPoint::Before(self.ancestor(depth + 1).anchor));
        }
    }

    /// Hoists the allocation out of branches. A branch may guard against a negative size, so sizes are clamped to 0.
    pub(super) fn hoist_out_of_branches(&self, ir: &mut Module, registry: &Registry, depth: usize) {
        if depth >= self.node().depth {
            return;
        }
        self.hoist(ir, self.op, depth);
        let size_count =
            ir.shape(ir.result(self.op, 0)).iter().filter(|&&size| size == tenure_ir::DYNAMIC).count();
        for (index, size) in Values::from(ir.operands(self.op)).into_iter().take(size_count).enumerate() {
            let mut sizes = SymbolicSizes::new(registry);
            let symbolic = sizes.resolve_value(ir, size);
            if ir.ty(size) == Type::INDEX && !sizes.algebra.is_non_negative(symbolic) {
                let b = &mut ir.before(self.op);
                let zero = tenure_arith::index(b, 0);
                let clamped = tenure_arith::MaxSIOp::build(b, size, zero);
                ir.set_operand(self.op, index, clamped);
            }
        }
    }
}

/// Calls `visit` on each allocation in `functions` for which `is_selected` holds. It may move that allocation.
pub(super) fn visit_allocation_sites(
    ir: &mut Module,
    registry: &Registry,
    functions: &[Op],
    is_selected: impl Fn(&Module, Op) -> bool,
    mut visit: impl FnMut(&mut Module, &AllocationSite),
) {
    let models = registry.table::<dyn AllocationOpInterface>();
    let get_model = |ir: &Module, op| {
        let model = models.get(ir, op)?;
        (ir.results(op).len() == 1 && ir.regions(op).is_empty() && is_selected(ir, op)).then_some(model)
    };
    let summaries = FunctionSummaries::default();
    for &function in functions {
        if !ir.walk_containing(function, SubtreeSummary::MEMREFS).any(|op| get_model(ir, op).is_some()) {
            continue;
        }
        let tree = BlockTree::new(ir, registry, function);
        let aliases = summaries.analyze(ir, registry, function);
        let facts = AliasFacts::new(ir, &tree, &aliases);
        let mut operand_depths = OperandDepths { tree: &tree, min_depths: IdMap::default() };
        let mut path = Vec::new();
        for (number, node) in tree.nodes.iter().enumerate() {
            path.truncate(node.depth);
            path.push(number);
            for op in Vec::from_iter(ir.ops(node.block)) {
                operand_depths.record_op(ir, registry, op);
                let Some(model) = get_model(ir, op) else { continue };
                let Some(buffer) = aliases.buffer(ir.result(op, 0)) else { continue };
                let (Some(first), Some(Reverse(last))) = (facts.first[buffer], facts.last[buffer]) else {
                    continue;
                };
                let site = AllocationSite {
                    op,
                    model,
                    is_returned: aliases.derived_escapes(buffer).contains(Escapes::RETURNED),
                    frees: facts.get_frees(&aliases, buffer),
                    min_operand_depth: operand_depths.get_min_depth(ir, op),
                    alias_extent: [first, last],
                    tree: &tree,
                    path: &path,
                };
                visit(ir, &site);
            }
        }
    }
}

/// For each buffer, where its derived aliases are defined and how they are freed.
struct AliasFacts {
    first: SecondaryMap<Buffer, Option<DefinitionIndex>>,
    last: SecondaryMap<Buffer, Option<Reverse<DefinitionIndex>>>,
    frees: FxHashMap<Buffer, SmallVec<Op, 1>>,
    has_freed_alias: SecondaryMap<Buffer, Option<()>>,
}

impl AliasFacts {
    fn new(ir: &Module, tree: &BlockTree, aliases: &BufferAliases) -> Self {
        let get_index = |buffer| {
            let value = aliases.value(buffer);
            let block_number = tree.number(ir.defining_block(value)?)?;
            Some(DefinitionIndex { block_number, is_result: ir.defining_op(value).is_some() })
        };
        let mut frees = FxHashMap::<Buffer, SmallVec<Op, 1>>::default();
        let mut is_source_of_freed = SecondaryMap::<Buffer, Option<()>>::new();
        for &(op, buffer) in aliases.frees() {
            frees.entry(buffer).or_default().push(op);
            for source in aliases.sources(buffer) {
                is_source_of_freed[source] = Some(());
            }
        }
        AliasFacts {
            first: aliases.min_over_derived(get_index),
            last: aliases.min_over_derived(|buffer| get_index(buffer).map(Reverse)),
            frees,
            has_freed_alias: aliases.min_over_derived(|buffer| is_source_of_freed[buffer]),
        }
    }

    fn get_frees(&self, aliases: &BufferAliases, buffer: Buffer) -> Option<&[Op]> {
        let escapes = aliases.derived_escapes(buffer);
        // An exposed buffer is in use until its block ends or it is freed, and moving it up only lengthens its lifetime.
        if escapes.contains(Escapes::CAPTURED) || self.has_freed_alias[buffer].is_some() {
            return None;
        }
        match self.frees.get(&buffer) {
            Some(frees) => Some(frees),
            None => (!escapes.contains(Escapes::FREED)).then_some(&[]),
        }
    }
}

/// The minimum depth at which each speculatable index computation can run.
struct OperandDepths<'a> {
    tree: &'a BlockTree,
    min_depths: IdMap<Value, usize>,
}

impl OperandDepths<'_> {
    fn record_op(&mut self, ir: &Module, registry: &Registry, op: Op) {
        if let [result] = *ir.results(op)
            && ir.ty(result) == Type::INDEX
            && is_speculatable(ir, registry, op)
        {
            self.min_depths.insert(result, self.get_min_depth(ir, op));
        }
    }

    /// The minimum depth at which all operands of `op` are available.
    fn get_min_depth(&self, ir: &Module, op: Op) -> usize {
        let mut min_depth = 0;
        for &operand in ir.operands(op) {
            let get_defining_depth = || self.tree.depth(ir.defining_block(operand)?);
            let depth = self.min_depths.get(operand).copied().or_else(get_defining_depth);
            min_depth = min_depth.max(depth.unwrap_or(usize::MAX));
        }
        min_depth
    }
}

/// Whether `size` is the rank of a buffer, which is small on every path.
pub(super) fn is_rank(ir: &Module, registry: &Registry, size: Value) -> bool {
    let models = registry.table::<dyn tenure_core::SizeOpInterface>();
    ir.defining_op(size).and_then(|op| models.get(ir, op)).is_some_and(|model| model.is_rank_query())
}
