//! Stack promotion of small buffers that do not escape.
//!
//! Stack memory is released only when its scope ends, so a repeated allocation would exhaust it. A promoted buffer is
//! therefore allocated outside all sequential loops, a parallel iteration gets its own scope, and recursive functions
//! keep the heap.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::{OptionKind, Pass, PassOption, Registry};
use tenure_ir::{Block, Module, Op, OpState, SymbolTables, Traits, Value};
use tenure_memref::{AllocaScopeOp, AllocaScopeReturnOp};

use super::allocation_site::{AllocationSite, is_rank, visit_allocation_sites};
use crate::analysis::call_graph::CallGraph;
use crate::utils::frees::is_plain_free;

tenure_core::pass! {
    static PROMOTE_BUFFERS_TO_STACK = Pass {
        name: "promote-buffers-to-stack",
        summary: "Moves small buffers that do not escape to the stack, which never grows with iterations or recursion.",
        options: &[
            PassOption::new("max-alloc-size-in-bytes", OptionKind::Number, "1024", "The largest buffer to promote."),
            PassOption::new(
                "max-rank-of-allocated-memref",
                OptionKind::Number,
                "1",
                "The highest rank of a dynamic buffer to promote; each of its sizes must be a 'memref.rank'.",
            ),
        ],
        run: |ir, arguments, session| {
            let max_bytes = arguments.number("max-alloc-size-in-bytes");
            let max_dynamic_rank = arguments.number("max-rank-of-allocated-memref");
            promote_buffers_to_stack(ir, session.registry, ir.root(), StackLimits { max_bytes, max_dynamic_rank });
            Ok(())
        },
    };
}

/// Which buffers are small enough for the stack.
#[derive(Clone, Copy, Debug)]
pub struct StackLimits {
    /// The maximum size of a buffer with a static shape.
    pub max_bytes: u64,
    /// The maximum rank of a buffer whose dynamic sizes are all ranks of other buffers.
    pub max_dynamic_rank: u64,
}

impl StackLimits {
    fn allows(self, ir: &Module, registry: &Registry, op: Op) -> bool {
        let ctx = ir.ctx();
        let ty = ir.ty(ir.result(op, 0));
        if ty.has_static_shape(ctx) {
            return ty.byte_size(ctx).is_some_and(|bytes| bytes as u64 <= self.max_bytes);
        }
        ty.rank(ctx).is_some_and(|rank| rank as u64 <= self.max_dynamic_rank)
            && ir.operands(op).iter().all(|&size| is_rank(ir, registry, size))
    }
}

/// Replaces the small heap buffers in `root` by stack buffers, and removes their frees.
///
/// A buffer stays if it escapes, is freed through an alias, outlives an iteration, or is in a recursive function.
pub fn promote_buffers_to_stack(ir: &mut Module, registry: &Registry, root: Op, limits: StackLimits) {
    let call_graph = CallGraph::new(ir, ir.root(), &mut SymbolTables::default());
    let mut functions = ir.functions(root);
    functions.retain(|&function| !call_graph.may_reenter(function));

    let mut replacements = Vec::<(Op, Value)>::new();
    let mut frees = Vec::new();
    let mut scoped_blocks = Vec::new();
    let mut can_wrap = FxHashMap::default();
    let is_small = |ir: &Module, op| limits.allows(ir, registry, op);
    visit_allocation_sites(ir, registry, &functions, is_small, |ir, site| {
        let scope = site.ancestor(site.node().min_sequential_depth);
        if !can_promote(ir, site, scope.depth) {
            return;
        }
        if scope.depth > 0
            && !*can_wrap.entry(scope.block).or_insert_with(|| can_wrap_in_scope(ir, scope.block))
        {
            return;
        }
        let Some(buffer) = site.model.promote(&mut ir.before(site.op), site.op) else { return };
        let Some(stack_allocation) = ir.defining_op(buffer) else { return };
        site.hoist(ir, stack_allocation, scope.depth);
        frees.extend_from_slice(site.frees.unwrap_or_default());
        replacements.push((site.op, buffer));
        if scope.depth > 0 {
            scoped_blocks.push(scope.block);
        }
    });
    let promoted = replacements.iter().map(|&(op, _)| ir.result(op, 0)).collect();
    remove_frees(ir, frees, &promoted);
    for (op, buffer) in replacements {
        ir.replace_op(op, &[buffer]);
    }
    scoped_blocks.dedup();
    for block in scoped_blocks {
        wrap_in_scope(ir, block);
    }
}

/// Whether a stack buffer in the block at `scope_depth` can replace the allocation.
fn can_promote(ir: &Module, site: &AllocationSite, scope_depth: usize) -> bool {
    let is_removable = |&free: &Op| is_plain_free(ir, free) || ir.is::<tenure_bufferization::DeallocOp>(free);
    site.frees.is_some_and(|frees| frees.iter().all(is_removable))
        && !site.is_returned
        && site.min_operand_depth <= scope_depth
        && site.common_dominator_depth() >= scope_depth
        && (!site.node().is_in_loop() || site.is_local_to_iteration())
}

/// Edits or erases `frees` so that they free none of `buffers`.
fn remove_frees(ir: &mut Module, mut frees: Vec<Op>, buffers: &FxHashSet<Value>) {
    frees.sort_unstable();
    frees.dedup();
    for free in frees {
        let Some(conditional_free) = ir.cast::<tenure_bufferization::DeallocOp>(free) else {
            ir.erase_op(free);
            continue;
        };
        let memref_count = conditional_free.memrefs(ir).len();
        let false_value = tenure_arith::boolean(&mut ir.before(free), false);
        for index in 0..memref_count {
            if buffers.contains(&ir.operand(free, index)) {
                ir.set_operand(free, memref_count + index, false_value);
            }
        }
    }
}

/// Whether a `memref.alloca_scope` can hold the ops of `body`. It has a single block, so `body` must contain no op
/// that is lowered to branches: none with regions, and none on vectors.
fn can_wrap_in_scope(ir: &Module, body: Block) -> bool {
    let has_vector = |values| ir.types(values).any(|ty| ty.is_vector(ir.ctx()));
    let is_branch_free =
        |op| ir.bodies(op).is_empty() && !has_vector(ir.operands(op)) && !has_vector(ir.results(op));
    let uses_no_value =
        |op| ir.successors(op).is_empty() && ir.walk(op).all(|nested| ir.operands(nested).is_empty());
    let mut ops = ir.ops_reversed(body);
    ir.block_owner(body).is_some_and(|owner| ir.has_any_trait(owner, Traits::ALLOCATION_SCOPE))
        && ops.next().is_some_and(uses_no_value)
        && ops.all(is_branch_free)
}

fn wrap_in_scope(ir: &mut Module, body: Block) {
    let mut ops = Vec::from_iter(ir.ops(body));
    let Some(terminator) = ops.pop() else { return };
    let b = &mut ir.before(terminator);
    let region = b.region(&[], |b, _| {
        for op in ops {
            b.insert(op);
        }
        OpState::of::<AllocaScopeReturnOp>().build(b);
    });
    OpState::of::<AllocaScopeOp>().region(region).build(b);
}
