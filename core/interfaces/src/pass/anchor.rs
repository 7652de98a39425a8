//! Restricts a pass to the nested ops that its anchors select, as MLIR's nested pass managers do.
//!
//! A pass always transforms [`Module::root`]. A selected symbol table becomes the root while the pass runs.
//! Functions share their callers and globals, so the pass runs once on their parent, from which the ops that
//! are not selected are detached in the meantime.

use tenure_ir::{InsertPoint, Module, Op, Result, Traits};

/// Calls `run` on the ops that `anchors` select below the root. Each anchor is an op name or `any`.
pub(super) fn run_on_anchors(
    ir: &mut Module,
    anchors: &[String],
    run: &mut dyn FnMut(&mut Module) -> Result,
) -> Result {
    let Some((anchor, nested_anchors)) = anchors.split_first() else { return run(ir) };
    let mut nested_roots = Vec::new();
    let mut excluded = Vec::new();
    let mut selects_function = false;
    for op in collect_children(ir, ir.root()) {
        if ir.regions(op).is_empty() {
            continue;
        }
        let is_selected =
            ir.has_any_trait(op, Traits::ISOLATED) && (anchor == "any" || anchor == ir.name(op));
        if !is_selected {
            excluded.push(op);
        } else if ir.has_any_trait(op, Traits::SYMBOL_TABLE) || !nested_anchors.is_empty() {
            nested_roots.push(op);
            excluded.push(op);
        } else {
            selects_function = true;
        }
    }
    for root in nested_roots {
        ir.with_root(root, |ir| run_on_anchors(ir, nested_anchors, run))?;
    }
    if selects_function { run_without_ops(ir, &excluded, run) } else { Ok(()) }
}

fn collect_children(ir: &Module, parent: Op) -> Vec<Op> {
    let blocks = ir.regions(parent).iter().flat_map(|&region| ir.blocks(region));
    blocks.flat_map(|&block| ir.ops(block)).collect()
}

/// Calls `run` while the `excluded` ops are detached. An op that shares SSA values with its siblings stays.
fn run_without_ops(ir: &mut Module, excluded: &[Op], run: &mut dyn FnMut(&mut Module) -> Result) -> Result {
    let mut detached = Vec::new();
    for &op in excluded {
        if ir.has_any_trait(op, Traits::ISOLATED)
            && ir.operands(op).is_empty()
            && ir.results(op).is_empty()
            && let Some(block) = ir.parent_block(op)
        {
            detached.push((op, block, ir.next_op(op)));
            ir.detach_op(op);
        }
    }
    let result = run(ir);
    for (op, block, successor) in detached.into_iter().rev() {
        let insertion_point = match successor {
            Some(successor) if !ir.is_erased(successor) => InsertPoint::Before(successor),
            _ => InsertPoint::End(block),
        };
        ir.move_op(op, insertion_point);
    }
    result
}
