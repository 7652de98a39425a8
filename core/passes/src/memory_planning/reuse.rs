//! Buffer reuse: coalesces allocations of the same type, and hoists temporaries out of loops.
//!
//! Both keep a dead buffer allocated for longer, so both need [headroom](super::headroom) during that time. Blocks are
//! processed from the inside out. The temporaries of a loop body therefore first share buffers with each other, then
//! leave the loop, and then share buffers with those of the enclosing block.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::{AllocationOpInterface, Hoisting, Pass, Registry, Session};
use tenure_ir::{Block, InsertPoint, Module, Op};

use super::headroom::{Headroom, find_allocating_calls, sequential_owner};
use super::profile::{Footprint, HeapAllocation, collect_heap_allocations};
use crate::analysis::alias::FunctionSummaries;
use crate::analysis::live_intervals::{Interval, LifetimeEnd, OpNumbering, defined_functions};
use crate::analysis::symbolic_size::{Size, SymbolicSizes};
use crate::analysis::trip_count::is_known_to_run;
use crate::utils::frees::may_have_temporaries;
use crate::utils::speculation::{backward_slice, is_speculatable};

/// The maximum number of ops that move out of a loop to compute the sizes of one allocation.
const MAX_SIZE_OPS: usize = 32;

tenure_core::pass! {
    static REUSE_BUFFERS = Pass {
        name: "reuse-buffers",
        summary: "Reuses freed buffers of the same type and hoists temporaries out of loops, within the peak.",
        options: &[],
        run: |ir, _, session| {
            reuse_buffers(ir, session);
            Ok(())
        },
    };
}

/// Removes allocations from each function of a module that has its frees.
pub fn reuse_buffers(ir: &mut Module, session: &mut Session) {
    let registry = session.registry;
    let summaries = FunctionSummaries::default();
    let allocating_calls = OnceCell::new();
    let mut numbering = OpNumbering::default();
    for function in defined_functions(ir) {
        if !may_have_temporaries(ir, function) {
            continue;
        }
        numbering.number_function(ir, function);
        let aliases = summaries.analyze(ir, registry, function);
        let mut sizes = SymbolicSizes::new(registry);
        let allocations = collect_heap_allocations(ir, registry, &numbering, &aliases, &mut sizes);
        let mut reuser = BufferReuser {
            registry,
            numbering: &numbering,
            headroom: Headroom::new(
                ir,
                registry,
                &numbering,
                &allocations,
                allocating_calls.get_or_init(|| find_allocating_calls(ir)),
            ),
            pending: BTreeMap::new(),
        };
        reuser.add_candidates(ir, &mut sizes, &allocations);
        while let Some(((_, block), candidates)) = reuser.pending.pop_last() {
            let candidate_count = candidates.len();
            let remaining = reuser.coalesce_candidates(ir, candidates);
            session.count("num-reused-buffers", candidate_count - remaining.len());
            reuser.hoist_candidates(ir, block, remaining);
        }
    }
}

/// An allocation that may take over a dead buffer, and that may pass its own buffer on if it has a `free`.
#[derive(Clone, Copy)]
struct Candidate {
    allocation: Op,
    free: Option<Op>,
    interval: Interval,
    footprint: Footprint,
    /// Allocations with the same kind are interchangeable.
    kind: usize,
}

struct BufferReuser<'a> {
    registry: &'a Registry,
    numbering: &'a OpNumbering,
    headroom: Headroom,
    /// The candidates of each unprocessed block. The key orders a block after the blocks that enclose it.
    pending: BTreeMap<(u32, Block), Vec<Candidate>>,
}

impl BufferReuser<'_> {
    fn add_candidates(&mut self, ir: &Module, sizes: &mut SymbolicSizes, allocations: &[HeapAllocation]) {
        let models = self.registry.table::<dyn AllocationOpInterface>();
        let mut kinds = FxHashMap::default();
        for HeapAllocation { lifetime, size } in allocations {
            let (Some(op), Some((_, footprint))) = (ir.defining_op(lifetime.value), size) else { continue };
            // An op whose buffer iterations may share leaves the contents undefined. Attributes may matter to later passes.
            let is_reusable =
                models.get(ir, op).is_some_and(|model| model.hoisting().contains(Hoisting::LOOPS))
                    && ir.results(op).len() == 1
                    && ir.regions(op).is_empty()
                    && ir.attributes(op).is_empty();
            if !is_reusable {
                continue;
            }
            let operands: SmallVec<Size, 2> =
                ir.operands(op).iter().map(|&size| sizes.resolve_value(ir, size)).collect();
            let new_kind = kinds.len();
            let key = (ir.def(op).kind(), ir.ty(lifetime.value), ir.properties(op), operands);
            let candidate = Candidate {
                allocation: op,
                free: if let LifetimeEnd::Freed(free) = lifetime.end { Some(free) } else { None },
                interval: lifetime.interval,
                footprint: *footprint,
                kind: *kinds.entry(key).or_insert(new_kind),
            };
            self.add_pending(ir, candidate);
        }
    }

    fn add_pending(&mut self, ir: &Module, candidate: Candidate) {
        if let Some(block) = ir.parent_block(candidate.allocation) {
            self.pending.entry((self.get_owner_time(ir, block), block)).or_default().push(candidate);
        }
    }

    fn get_owner_time(&self, ir: &Module, block: Block) -> u32 {
        ir.block_owner(block).map_or(0, |owner| self.numbering.interval(owner).start)
    }

    /// Gives each candidate of one block the most recently freed buffer of its kind. Returns the remaining allocations.
    fn coalesce_candidates(&mut self, ir: &mut Module, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        candidates.sort_by_key(|candidate| candidate.interval.start);
        let mut remaining = Vec::<Candidate>::new();
        // The kind, the end and the index of each remaining allocation that has a free.
        let mut freed = BTreeSet::new();
        for candidate in candidates {
            let Candidate { kind, interval, footprint, .. } = candidate;
            let mut index = remaining.len();
            if let Some(&entry @ (_, end, dead_index)) =
                freed.range((kind, 0, 0)..(kind, interval.start, 0)).next_back()
                && let gap = self.headroom.events(Interval { start: end + 1, end: interval.start - 1 })
                && self.headroom.can_hold(footprint, gap.clone())
            {
                self.headroom.reserve(footprint, gap);
                freed.remove(&entry);
                index = dead_index;
                let dead = &mut remaining[index];
                log::trace!("{} reuses the buffer of {}", candidate.allocation, dead.allocation);
                ir.erase_op(dead.free.expect("only freed buffers are reused"));
                ir.replace_op(candidate.allocation, &[ir.result(dead.allocation, 0)]);
                dead.free = candidate.free;
                dead.interval.end = interval.end;
            } else {
                remaining.push(candidate);
            }
            if candidate.free.is_some() {
                freed.insert((kind, interval.end, index));
            }
        }
        remaining
    }

    /// Moves the temporaries of `block` out of the innermost enclosing loop, where the headroom allows it.
    fn hoist_candidates(&mut self, ir: &mut Module, block: Block, candidates: Vec<Candidate>) {
        let Some(loop_op) = self.find_enclosing_loop(ir, block) else { return };
        let is_loop_body = ir.block_owner(block) == Some(loop_op);
        let always_runs = ir.entry_block(ir.regions(loop_op)[0]) == Some(block)
            && is_known_to_run(ir, self.registry, loop_op);
        let loop_interval = self.numbering.interval(loop_op);
        let loop_events = self.headroom.events(loop_interval);
        for candidate in candidates {
            let Candidate { allocation, footprint, free: Some(free), .. } = candidate else { continue };
            // A dynamic size may be invalid on a path that does not reach the allocation.
            if !always_runs && !ir.operands(allocation).is_empty() {
                continue;
            }
            let is_invariant = |value| {
                ir.defining_block(value)
                    .is_some_and(|block| self.get_owner_time(ir, block) < loop_interval.start)
            };
            let can_move = |op| is_speculatable(ir, self.registry, op);
            let Some(size_ops) =
                backward_slice(ir, ir.operands(allocation), MAX_SIZE_OPS, is_invariant, can_move)
            else {
                continue;
            };
            let live_events = self.headroom.events(candidate.interval);
            let before = loop_events.start..live_events.start;
            let after = live_events.end..loop_events.end;
            // The first event is the entry into the loop. Its load is below that at an allocation in the loop's body.
            let checked_before = before.start + usize::from(is_loop_body)..before.end;
            if !self.headroom.can_hold(footprint, after.clone())
                || !self.headroom.can_hold(footprint, checked_before)
            {
                log::trace!("{allocation} stays in {loop_op}: hoisting would raise the peak");
                continue;
            }
            self.headroom.reserve(footprint, before);
            self.headroom.reserve(footprint, after);
            for op in size_ops.into_iter().chain([allocation]) {
                ir.move_op(op, InsertPoint::Before(loop_op));
            }
            ir.set_operand(free, 0, ir.result(allocation, 0));
            ir.move_op(free, InsertPoint::After(loop_op));
            self.add_pending(ir, Candidate { interval: loop_interval, ..candidate });
        }
    }

    /// The innermost sequential loop around `block`, if only sequential regions are in between.
    fn find_enclosing_loop(&mut self, ir: &Module, mut block: Block) -> Option<Op> {
        while self.headroom.steps > 0 {
            self.headroom.spend_steps(1);
            let owner = sequential_owner(ir, block)?;
            if ir.has_inter_region_edge(owner) {
                return (!ir.has_any_trait(owner, tenure_ir::Traits::TERMINATOR)).then_some(owner);
            }
            block = ir.parent_block(owner)?;
        }
        None
    }
}
