//! Live intervals of buffers over a linear numbering of ops, as in linear-scan register allocation.
//!
//! Time is the preorder index of an op in its function. A value that is used in a nested region is live until the op
//! that holds the region ends, which covers every iteration of a loop.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tenure_ir::{
    Block, Module, Op, Region, SecondaryMap, SubtreeSummary, Traits, Value, ValueDef, with_stack,
};

use crate::analysis::alias::{Buffer, BufferAliases, Escapes, Origins, has_sequential_regions};
use crate::utils::frees::is_plain_free;

/// An interval of time that includes both ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(crate) struct Interval {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Interval {
    /// The smallest interval that contains both.
    pub(crate) fn hull(self, other: Interval) -> Interval {
        Interval { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub(crate) fn contains(self, other: Interval) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// The preorder numbering of one function at a time. It skips regions that hold no memref and no call.
#[derive(Default)]
pub(crate) struct OpNumbering {
    intervals: SecondaryMap<Op, Interval>,
    ops: Vec<Op>,
}

impl OpNumbering {
    /// Replaces the numbering by that of `function`, which gets time 0.
    pub(crate) fn number_function(&mut self, ir: &Module, function: Op) {
        self.ops.clear();
        self.intervals.resize(ir.op_capacity());
        self.number_op(ir, function);
    }

    fn number_op(&mut self, ir: &Module, op: Op) {
        let start = self.ops.len() as u32;
        self.ops.push(op);
        if start == 0
            || ir.regions_may_contain(op, SubtreeSummary::MEMREFS | SubtreeSummary::CALLS)
                && !ir.has_any_trait(op, Traits::FUNCTION)
        {
            with_stack(|| {
                for &block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
                    for nested in ir.ops(block) {
                        self.number_op(ir, nested);
                    }
                }
            });
        }
        self.intervals[op] = Interval { start, end: self.ops.len() as u32 - 1 };
    }

    pub(crate) fn function(&self) -> Op {
        self.ops[0]
    }

    /// The numbered ops, indexed by time.
    pub(crate) fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// From `op` to the last op nested in it.
    pub(crate) fn interval(&self, op: Op) -> Interval {
        self.intervals[op]
    }

    /// From the first op of `block` to the last op nested in it.
    pub(crate) fn block_interval(&self, ir: &Module, block: Block) -> Interval {
        match (ir.first_op(block), ir.last_op(block)) {
            (Some(first), Some(last)) => self.interval(first).hull(self.interval(last)),
            _ => Interval::default(),
        }
    }
}

/// Every function of the module that has a body.
pub(crate) fn defined_functions(ir: &Module) -> Vec<Op> {
    let mut functions = ir.functions(ir.root());
    functions.retain(|&function| ir.function_entry(function).is_some());
    functions
}

/// For each root, the interval from its definition to the last use of a buffer that has this root.
///
/// `get_root` must return a buffer that dominates its argument. Only users for which `is_counted` holds are uses.
pub(crate) fn compute_use_intervals(
    ir: &Module,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
    get_root: impl Fn(Buffer) -> Buffer,
    is_counted: impl Fn(Op) -> bool,
) -> SecondaryMap<Buffer, Interval> {
    let mut intervals = SecondaryMap::<Buffer, Interval>::with_capacity(aliases.capacity());
    for buffer in aliases.buffers() {
        let start = match ir.value_def(aliases.value(buffer)) {
            ValueDef::Result(op, _) => numbering.interval(op).end,
            ValueDef::Argument(block, _) => numbering.block_interval(ir, block).start,
        };
        intervals[buffer] = Interval { start, end: start };
    }
    let mut ops_by_region = FxHashMap::<Region, Vec<Op>>::default();
    for buffer in aliases.buffers() {
        let users = ir.users(aliases.value(buffer)).filter(|&user| is_counted(user));
        let Some(last_user) = users.max_by_key(|&user| numbering.interval(user).end) else { continue };
        let root = get_root(buffer);
        let mut end = numbering.interval(last_user).end;
        if let Some(region) = ir.defining_block(aliases.value(root)).and_then(|block| ir.block_region(block))
            && ir.parent_region(last_user) != Some(region)
        {
            // A binary search finds the user's ancestor in `region` in time that is independent of the depth.
            let collect_ops = || ir.blocks(region).iter().flat_map(|&block| ir.ops(block)).collect();
            let ops = ops_by_region.entry(region).or_insert_with(collect_ops);
            if let Some(&ancestor) = ops.get(ops.partition_point(|&op| numbering.interval(op).end < end)) {
                end = numbering.interval(ancestor).end;
            }
        }
        intervals[root].end = intervals[root].end.max(end);
    }
    intervals
}

/// For each buffer, the hull of the definitions and uses of all aliases that are derived from it. Frees are not uses.
///
/// The interval starts before the buffer's definition if a loop carries the buffer into its next iteration.
pub(crate) fn compute_live_intervals(
    ir: &Module,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
) -> SecondaryMap<Buffer, Interval> {
    let mut intervals =
        compute_use_intervals(ir, numbering, aliases, |buffer| buffer, |op| !is_plain_free(ir, op));
    for buffer in aliases.buffers() {
        if let Some(owner) = find_cfg_owner(ir, numbering, aliases.value(buffer)) {
            intervals[buffer] = numbering.interval(owner);
        }
    }
    let starts = aliases.min_over_derived(|buffer| Some(intervals[buffer].start));
    let ends = aliases.min_over_derived(|buffer| Some(Reverse(intervals[buffer].end)));
    for buffer in aliases.buffers() {
        if let (Some(start), Some(Reverse(end))) = (starts[buffer], ends[buffer]) {
            intervals[buffer] = Interval { start, end };
        }
    }
    intervals
}

/// The op whose region holds `value`, if the value is live across a branch, where preorder is not execution order.
fn find_cfg_owner(ir: &Module, numbering: &OpNumbering, value: Value) -> Option<Op> {
    let block = ir.defining_block(value)?;
    if ir.blocks(ir.block_region(block)?).len() == 1 {
        return None;
    }
    let block_interval = numbering.block_interval(ir, block);
    let is_phi = ir.defining_op(value).is_none() && ir.block_position(block) > 0;
    if is_phi || ir.users(value).any(|user| !block_interval.contains(numbering.interval(user))) {
        return ir.block_owner(block);
    }
    None
}

/// How the lifetime of a heap allocation ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum LifetimeEnd {
    /// This op frees the allocation, in the block that defines it.
    Freed(Op),
    /// The block that defines the allocation returns it.
    Returned,
    /// It depends on the path. The value represents whichever allocation it refers to, if any.
    PathDependent,
}

/// An interval during which `value` refers to allocated heap memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lifetime {
    pub(crate) value: Value,
    pub(crate) interval: Interval,
    pub(crate) end: LifetimeEnd,
}

/// The lifetimes of the heap allocations of a function that has its frees, ordered by start.
///
/// Those that are not [path-dependent](LifetimeEnd::PathDependent) are exact. Together they cover all live memory.
pub(crate) fn compute_heap_lifetimes(
    ir: &Module,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
) -> Vec<Lifetime> {
    let function = numbering.function();
    let mut last_ops = SecondaryMap::<Buffer, Option<Op>>::with_capacity(aliases.capacity());
    let exits = ir.regions(function).iter().flat_map(|&region| ir.exits(region));
    let frees = aliases.frees().iter().map(|&(op, _)| op).filter(|&op| is_plain_free(ir, op));
    for op in exits.chain(frees) {
        for base in ir.operands(op).iter().filter_map(|&operand| aliases.base_of(operand)) {
            if ir.defining_block(aliases.value(base)) == ir.parent_block(op) {
                last_ops[base] = Some(op);
            }
        }
    }

    let mut lifetimes = Vec::new();
    let mut path_dependent = Vec::new();
    for buffer in aliases.buffers().filter(|&buffer| aliases.own_origins(buffer).contains(Origins::HEAP)) {
        let value = aliases.value(buffer);
        if let (Some(first), Some(last)) = (ir.defining_op(value), last_ops[buffer]) {
            let end = if ir.has_any_trait(last, Traits::TERMINATOR) {
                LifetimeEnd::Returned
            } else {
                LifetimeEnd::Freed(last)
            };
            lifetimes.push(Lifetime {
                value,
                interval: numbering.interval(first).hull(numbering.interval(last)),
                end,
            });
        } else {
            path_dependent.push(buffer);
        }
    }
    if !path_dependent.is_empty() {
        let intervals = compute_base_intervals(ir, numbering, aliases);
        for base in aliases.derived(path_dependent).filter(|&buffer| aliases.base(buffer) == buffer) {
            let mut interval = intervals[base];
            // An allocation that is never freed, or only through its address, outlives its uses.
            if !aliases.escapes(base).intersects(Escapes::FREED | Escapes::RETURNED) {
                interval.end = numbering.interval(function).end;
            }
            lifetimes.push(Lifetime {
                value: aliases.value(base),
                interval,
                end: LifetimeEnd::PathDependent,
            });
        }
    }
    lifetimes.sort_by_key(|lifetime| lifetime.interval.start);
    lifetimes
}

/// For each base, the interval from its definition to its last use. A buffer that enters or leaves a region under
/// another value is counted once: the interval of one value ends where that of the next begins.
fn compute_base_intervals(
    ir: &Module,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
) -> SecondaryMap<Buffer, Interval> {
    let mut intervals = compute_use_intervals(
        ir,
        numbering,
        aliases,
        |buffer| aliases.base(buffer),
        |op| !has_sequential_regions(ir, op),
    );
    for buffer in aliases.buffers() {
        let value = aliases.value(buffer);
        let base = aliases.base(buffer);
        if base == buffer
            && ir
                .defining_op(value)
                .is_some_and(|op| has_sequential_regions(ir, op) && ir.next_op(op).is_some())
        {
            intervals[base].start += 1;
            intervals[base].end = intervals[base].end.max(intervals[base].start);
        }
        for user in ir.users(value).filter(|&user| has_sequential_regions(ir, user)) {
            intervals[base].end = intervals[base].end.max(numbering.interval(user).start);
        }
    }
    intervals
}

/// For each index below `length`, the sum of the amounts whose range contains it, by a prefix sum.
pub(crate) fn compute_loads(
    length: usize,
    amounts: impl IntoIterator<Item = (Range<usize>, i64)>,
) -> Vec<i64> {
    let mut changes = vec![0i128; length + 1];
    for (range, amount) in amounts {
        changes[range.start] += i128::from(amount);
        changes[range.end] -= i128::from(amount);
    }
    let mut loads = Vec::with_capacity(length);
    let mut load = 0;
    for change in &changes[..length] {
        load += change;
        loads.push(i64::try_from(load).unwrap_or(i64::MAX));
    }
    loads
}
