//! Code motion of allocations: out of branches, and out of loops.

use tenure_core::{DEFAULT_HEAP, Hoisting, IndexExpr, Pass, Registry, SizeOpInterface};
use tenure_ir::{InsertPoint, Module, Op, Traits, Value};

use super::allocation_site::{AllocationSite, is_rank, visit_allocation_sites};
use crate::utils::frees::is_plain_free;

/// A larger buffer that is not on the default heap may exhaust its memory, so it is never allocated speculatively.
const MAX_SPECULATED_BYTES: i64 = 1 << 16;

tenure_core::pass! {
    static BUFFER_HOISTING = Pass {
        name: "buffer-hoisting",
        summary: "Moves each allocation up to the block that dominates all its aliases, but not out of a loop.",
        options: &[],
        run: |ir, _, session| {
            hoist_buffers(ir, session.registry, ir.root());
            Ok(())
        },
    };
}

tenure_core::pass! {
    static BUFFER_LOOP_HOISTING = Pass {
        name: "buffer-loop-hoisting",
        summary: "Allocates a buffer that is local to an iteration once, outside the enclosing sequential loops.",
        options: &[],
        run: |ir, _, session| {
            hoist_buffers_out_of_loops(ir, session.registry, ir.root());
            Ok(())
        },
    };
}

/// Moves each allocation in `root` towards the block that dominates all its aliases, never out of a loop.
///
/// A buffer that already has a free stays, because the other paths would leak it.
pub fn hoist_buffers(ir: &mut Module, registry: &Registry, root: Op) {
    visit_allocation_sites(ir, registry, &ir.functions(root), is_outside_entry_block, |ir, site| {
        if site.model.hoisting().contains(Hoisting::BLOCKS) && site.frees == Some(&[]) {
            let min_depth = site.node().min_depth_within_loop.max(site.min_operand_depth);
            site.hoist_out_of_branches(ir, registry, site.common_dominator_depth().max(min_depth));
        }
    });
}

/// Moves the allocations in `root` out of sequential loops, with their frees and the ops that compute their sizes.
///
/// A buffer stays if it may outlive its iteration, or if its size may be invalid when the loop does not run.
pub fn hoist_buffers_out_of_loops(ir: &mut Module, registry: &Registry, root: Op) {
    visit_allocation_sites(ir, registry, &ir.functions(root), is_outside_entry_block, |ir, site| {
        if site.model.hoisting().contains(Hoisting::LOOPS)
            && site.is_local_to_iteration()
            && !site.is_returned
        {
            hoist_out_of_loops(ir, registry, site);
        }
    });
}

fn is_outside_entry_block(ir: &Module, op: Op) -> bool {
    !ir.is_directly_in_function(op) || ir.parent_block(op).is_some_and(|block| ir.block_position(block) > 0)
}

fn hoist_out_of_loops(ir: &mut Module, registry: &Registry, site: &AllocationSite) {
    let node = site.node();
    let min_depth = get_min_speculation_depth(ir, registry, site).max(node.depth_outside_loops);
    let depth = site.find_preheader_depth(min_depth.max(site.min_operand_depth));
    if depth >= node.depth {
        return;
    }
    let anchor = site.ancestor(depth + 1).anchor;
    match site.frees {
        Some([]) => site.hoist(ir, site.op, depth),
        Some(&[free])
            if is_plain_free(ir, free)
                && ir.parent_block(free) == Some(node.block)
                && !ir.has_any_trait(anchor, Traits::TERMINATOR) =>
        {
            site.hoist(ir, site.op, depth);
            ir.move_op(free, InsertPoint::After(anchor));
        }
        _ => log::trace!("{} stays in its loop: it escapes, or its frees cannot move", site.op),
    }
}

/// The minimum depth at which the size of the allocation is valid on every path.
fn get_min_speculation_depth(ir: &Module, registry: &Registry, site: &AllocationSite) -> usize {
    let node = site.node();
    let sizes = ir.operands(site.op);
    let is_default_heap = site.model.heap() == DEFAULT_HEAP;
    let is_small = || {
        ir.ty(ir.result(site.op, 0)).byte_size(ir.ctx()).is_some_and(|bytes| bytes <= MAX_SPECULATED_BYTES)
    };
    let is_valid =
        |&size: &Value| is_rank(ir, registry, size) || is_default_heap && is_dimension(ir, registry, size);
    if sizes.is_empty() && (is_default_heap || is_small()) {
        node.min_sequential_depth
    } else if !sizes.is_empty() && sizes.iter().all(is_valid) {
        node.min_depth_within_branch
    } else {
        node.min_unspeculated_depth
    }
}

/// Whether `size` is a non-negative constant or a dimension of an existing buffer.
fn is_dimension(ir: &Module, registry: &Registry, size: Value) -> bool {
    let get_expr = |op| registry.table::<dyn SizeOpInterface>().get(ir, op)?.result_value(ir, op);
    ir.constant_int(size).is_some_and(|constant| constant >= 0)
        || matches!(
            ir.defining_op(size).and_then(get_expr),
            Some(IndexExpr::Dim(..) | IndexExpr::Constant(0..))
        )
}
