//! `--plan-memory`: temporaries become views of a few arenas, without raising the peak.
//!
//! Temporaries are grouped by what they require of an arena: the heap, the size class, the alignment and the thread.
//! Each group is then [partitioned](super::partition) into arenas.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tenure_core::{AllocationOpInterface, ArenaOpInterface, Pass, Registry, Session};
use tenure_ir::{Block, IdMap, Module, SubtreeSummary};

use super::arena::{ArenaMember, get_arena_alignment};
use super::headroom::{Headroom, find_allocating_calls, sequential_owner};
use super::partition::{ArenaCandidate, ArenaGroup, Partitioner};
use super::profile::{FactoredSize, HeapAllocation, collect_heap_allocations};
use crate::analysis::alias::FunctionSummaries;
use crate::analysis::live_intervals::{LifetimeEnd, OpNumbering, defined_functions};
use crate::analysis::symbolic_size::SymbolicSizes;
use crate::utils::frees::may_free_temporary;

tenure_core::pass! {
    static PLAN_MEMORY = Pass {
        name: "plan-memory",
        summary: "Lets temporaries share arenas by offset, wherever that does not raise the peak.",
        options: &[],
        run: |ir, _, session| {
            plan_memory(ir, session);
            Ok(())
        },
    };
}

/// Replaces temporaries by views of arenas, in each function of a module that has its frees.
pub fn plan_memory(ir: &mut Module, session: &mut Session) {
    let registry = session.registry;
    let summaries = FunctionSummaries::default();
    let allocating_calls = OnceCell::new();
    let mut numbering = OpNumbering::default();
    for function in defined_functions(ir) {
        let mut frees =
            ir.walk_containing(function, SubtreeSummary::FREES).filter(|&op| may_free_temporary(ir, op));
        if frees.nth(1).is_none() {
            continue;
        }
        drop(frees);
        numbering.number_function(ir, function);
        let aliases = summaries.analyze(ir, registry, function);
        let allocations =
            collect_heap_allocations(ir, registry, &numbering, &aliases, &mut SymbolicSizes::new(registry));
        let headroom = Headroom::new(
            ir,
            registry,
            &numbering,
            &allocations,
            allocating_calls.get_or_init(|| find_allocating_calls(ir)),
        );
        let mut groups = ArenaGroups::default();
        for allocation in &allocations {
            groups.add_allocation(ir, registry, &headroom, allocation);
        }
        let mut partitioner = Partitioner { ir, numbering: &numbering, headroom, arenas: Vec::new() };
        for group in &groups.groups {
            partitioner.partition_group(group);
        }
        let arenas = partitioner.arenas;
        session.count("num-arenas", arenas.len());
        session.count("num-planned-buffers", arenas.iter().map(|arena| arena.members.len()).sum());
        // The insertion point of an arena may be a member of another, so all are allocated before any op is erased.
        let allocated = Vec::from_iter(arenas.into_iter().map(|arena| arena.allocate(ir, registry)));
        for arena in allocated {
            arena.replace_allocations(ir);
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct GroupKey {
    scope: Block,
    heap: &'static str,
    size_class: usize,
    unit_bytes: i64,
    alignment: i64,
}

/// The groups of a function, ordered by their first members.
#[derive(Default)]
struct ArenaGroups {
    groups: Vec<ArenaGroup>,
    indices: FxHashMap<GroupKey, usize>,
    scopes: IdMap<Block, Block>,
}

impl ArenaGroups {
    /// Adds `allocation` to its group. Returns `None` if it cannot be in an arena.
    fn add_allocation(
        &mut self,
        ir: &Module,
        registry: &Registry,
        headroom: &Headroom,
        allocation: &HeapAllocation,
    ) -> Option<()> {
        let LifetimeEnd::Freed(free) = allocation.lifetime.end else { return None };
        let (size, footprint) = allocation.size.as_ref()?;
        let op = ir.defining_op(allocation.lifetime.value)?;
        // A later pass would not find the attributes of an allocation on its view.
        if size.constant == 0 || !ir.attributes(op).is_empty() {
            return None;
        }
        let heap = registry.table::<dyn AllocationOpInterface>().get(ir, op)?.heap();
        let request = registry.table::<dyn ArenaOpInterface>().get(ir, op)?.request(ir, op)?;
        let alignment = get_arena_alignment(ir, op, &request)?;
        // If the constant of a dynamic size is not a multiple of `alignment`, it is the unit itself. Rounding it up
        // would waste the padding times the product of the factors.
        let unit_bytes =
            if size.is_static() || size.constant % alignment == 0 { alignment } else { size.constant };
        let scope = self.find_scope(ir, ir.parent_block(op)?);
        let key = GroupKey { scope, heap, size_class: footprint.size_class, unit_bytes, alignment };
        let index = *self.indices.entry(key).or_insert(self.groups.len());
        if index == self.groups.len() {
            let unit = FactoredSize { constant: unit_bytes, factors: size.factors.clone() };
            self.groups.push(ArenaGroup {
                candidates: Vec::new(),
                size_class: footprint.size_class,
                unit,
                alignment,
            });
        }
        self.groups[index].candidates.push(ArenaCandidate {
            member: ArenaMember { allocation: op, free, bytes: size.constant },
            end_time: allocation.lifetime.interval.end,
            events: headroom.events(allocation.lifetime.interval),
            footprint: *footprint,
        });
        Some(())
    }

    /// The outermost block that can hold an arena for `block`. It is never outside a parallel region.
    fn find_scope(&mut self, ir: &Module, mut block: Block) -> Block {
        let mut path = Vec::new();
        let scope = loop {
            if let Some(&scope) = self.scopes.get(block) {
                break scope;
            }
            path.push(block);
            match sequential_owner(ir, block).and_then(|owner| ir.parent_block(owner)) {
                Some(outer) => block = outer,
                None => break block,
            }
        };
        self.scopes.extend(path.into_iter().map(|block| (block, scope)));
        scope
    }
}
