//! How long a captured buffer without a free must keep its range of the workspace.

use tenure_core::Registry;
use tenure_ir::graph::Graph;
use tenure_ir::{IdMap, Module, Op, Region};

use crate::analysis::alias::indirect_uses::{Destination, IndirectUses};
use crate::analysis::alias::{BufferAliases, Class, FunctionSummaries, has_sequential_regions};
use crate::analysis::cfg::LoopForest;
use crate::analysis::live_intervals::{Interval, OpNumbering};
use crate::deallocation::ModuleFacts;

pub(super) struct CaptureLifetimes<'a, 'c> {
    pub(super) ir: &'a Module<'c>,
    pub(super) registry: &'a Registry,
    pub(super) summaries: &'a FunctionSummaries,
    pub(super) module_facts: &'a ModuleFacts,
    pub(super) numbering: &'a OpNumbering,
    pub(super) aliases: &'a BufferAliases,
    /// Whether the workspace belongs to a caller outside the module, which may reuse it after the call.
    pub(super) is_entry_point: bool,
    /// Computed on the first query.
    pub(super) indirect_uses: Option<IndirectUses>,
    pub(super) loop_forests: IdMap<Region, LoopForest>,
}

impl CaptureLifetimes<'_, '_> {
    /// Whether unknown code receives a handle of `class`, for which [`Self::find_interval`] has been called.
    pub(super) fn is_handle_exposed(&self, class: Class) -> bool {
        self.indirect_uses.as_ref().is_some_and(|uses| uses.of_class(class).is_exposed)
    }

    /// An interval that covers every access to the buffer of `allocation`, or the reason why there is none.
    pub(super) fn find_interval(&mut self, allocation: Op, class: Class) -> Result<Interval, &'static str> {
        let ir = self.ir;
        let function = self.numbering.function();
        let table = self.summaries.table(ir, self.registry);
        let indirect_uses =
            &*self.indirect_uses.get_or_insert_with(|| IndirectUses::new(ir, table, self.aliases, function));
        let reach = indirect_uses.of_class(class);
        let outlives_call = |&destination: &Destination| match destination {
            Destination::Result(index) => !ir.function_type(function).results[index].is_memref(ir.ctx()),
            Destination::Global(global) => !self.module_facts.is_confined(ir, table, global, function),
            _ => true,
        };
        let is_escaping = reach.destinations.iter().any(outlives_call);
        if reach.is_freed {
            return Err("the buffer may be freed through a captured reference");
        }
        if is_escaping && self.is_entry_point {
            return Err("a reference to the buffer may outlive the call");
        }

        // The innermost block or region that contains all handles must not repeat between it and the allocation.
        let mut op = allocation;
        while let (Some(block), Some(region), Some(parent)) =
            (ir.parent_block(op), ir.parent_region(op), ir.parent_op(op))
        {
            let contains_handles =
                |first, last| !is_escaping && indirect_uses.contains(ir, first, last, reach);
            if let (Some(first), Some(last)) = (ir.first_op(block), ir.last_op(block))
                && contains_handles(first, last)
            {
                let last_use = ir.ancestor_in(indirect_uses.op_at(reach.last), block).unwrap_or(last);
                return Ok(self.numbering.interval(op).hull(self.numbering.interval(last_use)));
            }
            let loops = self
                .loop_forests
                .get_or_insert_with(region, || LoopForest::new(Graph::of_region(ir, region)));
            let is_in_cycle = loops.is_in_loop(ir.block_position(block));
            let blocks = ir.blocks(region);
            let region_ends = ir.first_op(blocks[0]).zip(ir.last_op(blocks[blocks.len() - 1]));
            if parent == function && !is_in_cycle
                || region_ends.is_some_and(|(first, last)| contains_handles(first, last))
                    && !(is_in_cycle && reach.is_carried)
            {
                let first = self.numbering.block_interval(ir, blocks[0]);
                return Ok(first.hull(self.numbering.block_interval(ir, blocks[blocks.len() - 1])));
            }
            if is_in_cycle || ir.has_inter_region_edge(parent) || !has_sequential_regions(ir, parent) {
                break;
            }
            op = parent;
        }
        Err("the buffer is captured beyond the iteration that allocates it, so each one needs its own memory")
    }
}
