//! The loop-carried values that may still refer to the buffer of an earlier execution of an allocation.
//!
//! If the live interval of a buffer starts before its allocation, a loop carries it. An earlier instance that is live
//! when the allocation runs again is then reachable from a block argument that is in scope.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tenure_ir::graph::{Graph, Visit};
use tenure_ir::{Module, Op, Region, Value, Values};

use crate::analysis::alias::{BufferAliases, Class, Origins};
use crate::analysis::live_intervals::OpNumbering;

pub(super) struct CarriedAliases<'a, 'c> {
    ir: &'a Module<'c>,
    numbering: &'a OpNumbering,
    aliases: &'a BufferAliases,
    regions: FxHashMap<Region, VisibleArguments>,
}

impl<'a, 'c> CarriedAliases<'a, 'c> {
    pub(super) fn new(ir: &'a Module<'c>, numbering: &'a OpNumbering, aliases: &'a BufferAliases) -> Self {
        CarriedAliases { ir, numbering, aliases, regions: FxHashMap::default() }
    }

    /// The block arguments of `class` that `allocation` sees, in the regions that start at or after `start_time`.
    /// Returns `None` if there are more than `max_count`.
    pub(super) fn find_aliases(
        &mut self,
        allocation: Op,
        class: Class,
        start_time: u32,
        max_count: usize,
    ) -> Option<Values> {
        let ir = self.ir;
        let mut carried = Values::new();
        let ops = std::iter::once(allocation).chain(ir.ancestors(allocation));
        for op in ops.take_while(|&op| op != self.numbering.function()) {
            let (Some(block), Some(region)) = (ir.parent_block(op), ir.parent_region(op)) else { break };
            if self.numbering.block_interval(ir, ir.blocks(region)[0]).start < start_time {
                break;
            }
            let arguments =
                self.regions.entry(region).or_insert_with(|| VisibleArguments::new(ir, self.aliases, region));
            carried.extend(arguments.iter(ir.block_position(block), class).take(max_count + 1));
        }
        (carried.len() <= max_count).then_some(carried)
    }
}

/// The block arguments of a region that may refer to the heap, as a persistent scoped table.
///
/// A block sees its own arguments, those of the entry block, and those of its dominators in the same cycle. Those
/// blocks form a tree, and a time is a step of a depth-first walk over it.
struct VisibleArguments {
    entry_times: Vec<usize>,
    /// The innermost argument of a class from a time on, as an index into `arguments`.
    innermost: BTreeMap<(Class, usize), Option<usize>>,
    /// Each argument, with the index of the next outer one of its class.
    arguments: Vec<(Value, Option<usize>)>,
}

impl VisibleArguments {
    fn new(ir: &Module, aliases: &BufferAliases, region: Region) -> Self {
        let graph = Graph::of_region(ir, region);
        let components = graph.components();
        let dominators = graph.dominators();
        let get_parent = |block: usize| {
            dominators[block].filter(|&idom| components[idom] == components[block]).unwrap_or(0)
        };
        let tree = Graph::new(graph.len(), (1..graph.len()).map(|block| (get_parent(block), block)));

        let mut table = VisibleArguments {
            entry_times: vec![0; graph.len()],
            innermost: BTreeMap::new(),
            arguments: Vec::new(),
        };
        for (time, visit) in tree.depth_first([0]).enumerate() {
            let (Visit::Enter(block) | Visit::Leave(block)) = visit;
            let is_entry = visit == Visit::Enter(block);
            if is_entry {
                table.entry_times[block] = time;
            }
            for &argument in ir.arguments(ir.blocks(region)[block]).iter().rev() {
                let Some(buffer) = aliases.buffer(argument) else { continue };
                if !aliases.origins(buffer).contains(Origins::HEAP) {
                    continue;
                }
                let class = aliases.class(buffer);
                let current = table.find_innermost(class, time);
                let next = if is_entry {
                    table.arguments.push((argument, current));
                    Some(table.arguments.len() - 1)
                } else {
                    current.and_then(|index| table.arguments[index].1)
                };
                table.innermost.insert((class, time), next);
            }
        }
        table
    }

    fn find_innermost(&self, class: Class, time: usize) -> Option<usize> {
        *self.innermost.range((class, 0)..=(class, time)).next_back()?.1
    }

    /// The arguments of `class` that the block at `block_index` sees, innermost first.
    fn iter(&self, block_index: usize, class: Class) -> impl Iterator<Item = Value> {
        let innermost = self.find_innermost(class, self.entry_times[block_index]);
        std::iter::successors(innermost, |&index| self.arguments[index].1)
            .map(|index| self.arguments[index].0)
    }
}
