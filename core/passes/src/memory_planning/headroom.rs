//! How many idle bytes a function may hold at each point without raising its peak.
//!
//! Memory grows only at *events*: allocations, calls that may allocate, and entries into ops that contain either. The load at an event
//! is a vector with one entry for each size class. An event may be filled up to the load of a *dominating peak*:
//! another event that runs whenever the first does, and whose load is at least as high in every class. The peak
//! therefore rises for no size and on no path. An event with an unknown load, or without such a peak, has no headroom.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tenure_core::Registry;
use tenure_ir::def::EffectKind;
use tenure_ir::{Block, IdMap, Module, Op, SubtreeSummary, SymbolTables, ValueDef};

use super::profile::{Footprint, HeapAllocation};
use crate::analysis::alias::has_sequential_regions;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::live_intervals::{Interval, Lifetime, LifetimeEnd, OpNumbering, compute_loads};
use crate::analysis::trip_count::is_known_to_run;

/// The number of size classes whose load is tracked. There is no headroom while a buffer of another class is live.
const MAX_SIZE_CLASSES: usize = 8;
/// The work budget of a function for each of its allocations. It keeps the passes linear.
const STEPS_PER_ALLOCATION: u64 = 256;

pub(super) struct Headroom {
    /// For each time, and one past the last, the number of earlier events.
    event_counts: Vec<u32>,
    /// The idle bytes that each event can take, by size class.
    by_class: Vec<Vec<i64>>,
    /// The remaining work budget.
    pub(super) steps: u64,
}

/// For each size class, the event of highest load in that class.
type Peaks = SmallVec<usize, 4>;

/// The op that holds `block`, if it runs that block as a whole and sequentially.
pub(super) fn sequential_owner(ir: &Module, block: Block) -> Option<Op> {
    let owner = ir.block_owner(block)?;
    (ir.blocks(ir.block_region(block)?).len() == 1 && has_sequential_regions(ir, owner)).then_some(owner)
}

impl Headroom {
    pub(super) fn new(
        ir: &Module,
        registry: &Registry,
        numbering: &OpNumbering,
        allocations: &[HeapAllocation],
        allocating_calls: &FxHashSet<Op>,
    ) -> Self {
        let mut event_ops = Vec::new();
        let mut event_counts = vec![0];
        for (&op, is_event) in
            numbering.ops().iter().zip(mark_events(ir, numbering, allocations, allocating_calls))
        {
            if is_event {
                event_ops.push(op);
            }
            event_counts.push(event_ops.len() as u32);
        }
        let classes =
            allocations.iter().filter_map(|allocation| Some(allocation.size.as_ref()?.1.size_class + 1));
        let class_count = classes.max().unwrap_or(0).min(MAX_SIZE_CLASSES);
        let mut headroom = Headroom {
            event_counts,
            by_class: vec![vec![0; event_ops.len()]; class_count],
            steps: STEPS_PER_ALLOCATION * allocations.len() as u64,
        };

        // A block argument that is live throughout its block adds the same load to all events in that block, so it
        // counts as certain. It may be borrowed, so the loads of that block are no bound for the enclosing block.
        let get_carrying_block = |lifetime: &Lifetime| match ir.value_def(lifetime.value) {
            ValueDef::Argument(block, _) if lifetime.interval == numbering.block_interval(ir, block) => {
                Some(block)
            }
            _ => None,
        };
        let carrying_blocks =
            allocations.iter().filter_map(|allocation| get_carrying_block(&allocation.lifetime)).collect();
        let certain = allocations.iter().filter(|HeapAllocation { lifetime, .. }| {
            lifetime.end != LifetimeEnd::PathDependent || get_carrying_block(lifetime).is_some()
        });
        let min_loads = &headroom.compute_class_loads(certain, event_ops.len())[..class_count];
        let max_loads = headroom.compute_class_loads(allocations.iter(), event_ops.len());
        let peaks = find_block_peaks(ir, registry, &event_ops, min_loads, &carrying_blocks);
        for (event, &op) in event_ops.iter().enumerate() {
            let hides_load = allocating_calls.contains(&op)
                || !ir.regions(op).is_empty() && !has_sequential_regions(ir, op);
            if hides_load || max_loads[class_count][event] > 0 {
                continue;
            }
            let candidates = ir.parent_block(op).and_then(|block| peaks.get(block));
            let get_difference = |peak: usize, class: usize| min_loads[class][peak] - max_loads[class][event];
            let dominates = |&&peak: &&usize| (0..class_count).all(|class| get_difference(peak, class) >= 0);
            if let Some(&peak) = candidates.into_iter().flatten().find(dominates) {
                for (class, class_headroom) in headroom.by_class.iter_mut().enumerate() {
                    class_headroom[event] = get_difference(peak, class);
                }
            }
        }
        headroom
    }

    /// The load of each tracked class at each event, followed by the number of live untracked buffers.
    fn compute_class_loads<'a>(
        &self,
        allocations: impl Iterator<Item = &'a HeapAllocation>,
        event_count: usize,
    ) -> Vec<Vec<i64>> {
        let class_count = self.by_class.len();
        let mut amounts = vec![Vec::new(); class_count + 1];
        for allocation in allocations {
            let events = self.events(allocation.lifetime.interval);
            match allocation.size {
                Some((_, Footprint { size_class, bytes })) if size_class < class_count => {
                    amounts[size_class].push((events, bytes));
                }
                _ => amounts[class_count].push((events, 1)),
            }
        }
        amounts.into_iter().map(|amounts| compute_loads(event_count, amounts)).collect()
    }

    /// The indices of the events in `interval`.
    pub(super) fn events(&self, interval: Interval) -> Range<usize> {
        self.event_counts[interval.start as usize] as usize
            ..self.event_counts[interval.end as usize + 1] as usize
    }

    /// The headroom at each event; `None` for an untracked class, which has none.
    pub(super) fn class_mut(&mut self, size_class: usize) -> Option<&mut [i64]> {
        self.by_class.get_mut(size_class).map(Vec::as_mut_slice)
    }

    /// Whether `footprint` can stay allocated during `events`. Returns `false` once the budget is used up.
    pub(super) fn can_hold(&mut self, footprint: Footprint, events: Range<usize>) -> bool {
        // The scan starts at the end, where a later allocation is most likely to leave no headroom.
        for event in events.rev() {
            let headroom = self.by_class.get(footprint.size_class).map(|headroom| headroom[event]);
            if self.steps == 0 || headroom.is_none_or(|headroom| headroom < footprint.bytes) {
                return false;
            }
            self.steps -= 1;
        }
        true
    }

    /// Subtracts `footprint` from the headroom of `events`.
    pub(super) fn reserve(&mut self, footprint: Footprint, events: Range<usize>) {
        if let Some(headroom) = self.class_mut(footprint.size_class) {
            for bytes in &mut headroom[events] {
                *bytes -= footprint.bytes;
            }
        }
    }

    pub(super) fn spend_steps(&mut self, count: usize) {
        self.steps = self.steps.saturating_sub(count as u64);
    }
}

/// The calls of the module whose callee is unknown, recursive, or allocates directly or through its own callees.
pub(super) fn find_allocating_calls(ir: &Module) -> FxHashSet<Op> {
    let mut calls = FxHashSet::default();
    if !ir.regions_may_contain(ir.root(), SubtreeSummary::CALLS) {
        return calls;
    }
    let call_graph = CallGraph::new(ir, ir.root(), &mut SymbolTables::default());
    let may_allocate = |op| {
        let mut allocates = false;
        ir.effects_among(op, EffectKind::ALLOCATE | EffectKind::ALLOCATE_ON_STACK, |_| allocates = true);
        allocates
    };
    for function in call_graph.bottom_up_functions(ir) {
        let own_calls = call_graph.calls_in(function);
        calls.extend(own_calls.iter().filter(|&&call| call_graph.callee(call).is_none()));
        let call_sites = call_graph.call_sites(function);
        let allocates = || {
            ir.function_entry(function).is_none()
                || call_graph.is_recursive(function)
                || own_calls.iter().any(|call| calls.contains(call))
                || ir.walk_containing(function, SubtreeSummary::MEMREFS).any(may_allocate)
        };
        if !call_sites.is_empty() && allocates() {
            calls.extend(call_sites);
        }
    }
    calls
}

/// For each time, whether its op is an event.
fn mark_events(
    ir: &Module,
    numbering: &OpNumbering,
    allocations: &[HeapAllocation],
    allocating_calls: &FxHashSet<Op>,
) -> Vec<bool> {
    let mut is_event = Vec::from_iter(numbering.ops().iter().map(|op| allocating_calls.contains(op)));
    for allocation in allocations {
        is_event[allocation.lifetime.interval.start as usize] = true;
    }
    for time in (1..is_event.len()).rev() {
        if is_event[time]
            && let Some(parent) = ir.parent_op(numbering.ops()[time])
        {
            is_event[numbering.interval(parent).start as usize] = true;
        }
    }
    is_event[0] = false;
    is_event
}

/// For each block with an event, the highest events among those that run whenever the block runs.
fn find_block_peaks(
    ir: &Module,
    registry: &Registry,
    event_ops: &[Op],
    loads: &[Vec<i64>],
    carrying_blocks: &FxHashSet<Block>,
) -> IdMap<Block, Peaks> {
    let merge_peaks = |peaks: &mut Peaks, others: &[usize]| {
        for (class, (peak, &other)) in peaks.iter_mut().zip(others).enumerate() {
            let get_height =
                |event: usize| (loads[class][event], loads.iter().map(|load| load[event]).sum::<i64>());
            if get_height(other) > get_height(*peak) {
                *peak = other;
            }
        }
    };
    let mut peaks = IdMap::<Block, Peaks>::default();
    // Each block follows the block that encloses it.
    let mut blocks = Vec::new();
    for (event, &op) in event_ops.iter().enumerate() {
        let Some(block) = ir.parent_block(op) else { continue };
        let own = Peaks::from_iter(std::iter::repeat_n(event, loads.len()));
        if let Some(block_peaks) = peaks.get_mut(block) {
            merge_peaks(block_peaks, &own);
        } else {
            peaks.insert(block, own);
            blocks.push(block);
        }
    }
    let mut propagate = |source: Block, target: Block| {
        if let Some(others) = peaks.get(source).cloned()
            && let Some(target_peaks) = peaks.get_mut(target)
        {
            merge_peaks(target_peaks, &others);
        }
    };
    let get_nesting = |&block: &Block| {
        let owner = sequential_owner(ir, block)?;
        Some((block, owner, ir.parent_block(owner)?))
    };
    for (block, owner, outer) in blocks.iter().rev().filter_map(get_nesting) {
        if !carrying_blocks.contains(&block)
            && ir.entry_block(ir.regions(owner)[0]) == Some(block)
            && is_known_to_run(ir, registry, owner)
        {
            propagate(block, outer);
        }
    }
    for (block, _, outer) in blocks.iter().filter_map(get_nesting) {
        propagate(outer, block);
    }
    peaks
}
