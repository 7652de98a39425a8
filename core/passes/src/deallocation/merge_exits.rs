//! Merges the exits of a region, so that they share their frees (LLVM's `mergereturn`).
//!
//! Each given defining block gets a *cleanup block* through which all exits that it dominates pass, on their way to
//! the cleanup block of the next such dominator and finally to the single remaining exit. A defining block and its
//! cleanup block then bound a single-entry single-exit region.

use tenure_core::{BufferDeallocationOpInterface, Jump, Lookup, Registry};
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{Block, IdMap, InsertPoint, Module, Op, Region, Types, Values};

/// Merges the exits of each region that contains one of `defining_blocks`. Returns whether the IR changed.
pub(super) fn merge_exit_blocks(ir: &mut Module, registry: &Registry, defining_blocks: &[Block]) -> bool {
    let regions =
        IdMap::from_iter(defining_blocks.iter().filter_map(|&block| Some((ir.block_region(block)?, block))));
    let defining_blocks = IdMap::from_iter(defining_blocks.iter().map(|&block| (block, ())));
    let mut changed = false;
    for (region, &block) in regions.iter() {
        if let Some(jump) =
            ir.last_op(block).and_then(|branch| find_jump_builder(ir, registry.table(), branch))
        {
            changed |= merge_region_exits(ir, region, &defining_blocks, jump);
        }
    }
    changed
}

/// How to build an unconditional branch in the region of `branch`.
pub(super) fn find_jump_builder(
    ir: &Module,
    models: Lookup<dyn BufferDeallocationOpInterface>,
    branch: Op,
) -> Option<Jump> {
    models.get(ir, branch).into_iter().chain(models.general()).find_map(|model| model.jump_builder())
}

/// Does nothing, and returns `false`, unless `region` has several exits that differ only in their operands.
fn merge_region_exits(
    ir: &mut Module,
    region: Region,
    defining_blocks: &IdMap<Block, ()>,
    jump: Jump,
) -> bool {
    let exits = Vec::from_iter(ir.exits(region));
    let [template, _, ..] = exits[..] else { return false };
    if !exits.iter().all(|&exit| can_merge(ir, exit, template)) {
        return false;
    }
    let types = Types::from_iter(ir.types(ir.operands(template)));
    let location = ir.location(template);
    let add_block = |ir: &mut Module| {
        let block = ir.create_block(&types, location);
        ir.append_block(region, block);
        (block, Values::from(ir.arguments(block)))
    };
    let dominator_tree = Graph::of_region(ir, region).dominator_tree();
    let (exit_block, results) = add_block(ir);
    let exit = ir.builder(InsertPoint::End(exit_block), location).clone_op(template, &mut Default::default());
    for (index, &result) in results.iter().enumerate() {
        ir.set_operand(exit, index, result);
    }

    // Cleanup blocks are created when an exit first needs them. `depth` counts the dominating defining blocks.
    let mut cleanup_blocks = vec![exit_block];
    let mut depth = 0;
    for visit in dominator_tree.depth_first([0]) {
        let (Visit::Enter(position) | Visit::Leave(position)) = visit;
        let block = ir.blocks(region)[position];
        if visit == Visit::Leave(position) {
            depth -= usize::from(defining_blocks.contains(block));
            cleanup_blocks.truncate(depth + 1);
            continue;
        }
        depth += usize::from(defining_blocks.contains(block));
        let Some(exit) = ir.exit(block) else { continue };
        while cleanup_blocks.len() <= depth {
            let (cleanup_block, arguments) = add_block(ir);
            let next = cleanup_blocks[cleanup_blocks.len() - 1];
            jump(&mut ir.builder(InsertPoint::End(cleanup_block), location), next, &arguments);
            cleanup_blocks.push(cleanup_block);
        }
        let operands = Values::from(ir.operands(exit));
        jump(&mut ir.before(exit), cleanup_blocks[depth], &operands);
        ir.erase_op(exit);
    }
    true
}

fn can_merge(ir: &Module, first: Op, second: Op) -> bool {
    let get_header = |op| (ir.def(op), ir.properties(op), ir.attribute_dictionary(op), ir.group_sizes(op));
    get_header(first) == get_header(second)
        && ir.regions(first).is_empty()
        && ir.types(ir.operands(first)).eq(ir.types(ir.operands(second)))
}
