//! Sparse SSA liveness of buffers: the last use of each buffer in each block that needs it.
//!
//! A use of a view is a use of its base, and a use nested in an op is a use by that op. In a region of several blocks,
//! each buffer is walked backwards from its uses to its definition (see `live_in`).
//!
//! A buffer is freed on every edge that leaves its live range, so many *wide* ranges would need quadratically many
//! frees. Such buffers are instead kept live to the end of a single-entry single-exit (SESE) region that contains all
//! their uses. Where there is no such region, [`MAX_UNBOUNDED_EDGES`] limits the work.

mod live_in;
mod uses;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_ir::{Block, Diagnostic, IdMap, Module, Op, Region, Result, Traits, Value};

use super::alias::{Buffer, BufferAliases};
use super::cfg::SeseRegions;
use live_in::{LiveInBlock, LiveInWalker};

/// A live range is wide if more edges than this leave its blocks.
const MAX_NARROW_EDGES: usize = 64;

/// Up to this many wide live ranges of a function are computed exactly.
const MAX_EXACT_WIDE_RANGES: usize = 64;

/// The limit on the sum of the edges of all wide live ranges of a function that no SESE region contains.
const MAX_UNBOUNDED_EDGES: usize = 1 << 20;

/// How an op is the last one in its block to need a buffer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UseKind {
    /// The op ends the block, and the buffer must outlast all other ops.
    EndOfBlock,
    /// The buffer is an operand.
    Operand,
    /// The regions of the op use the buffer.
    Nested,
    /// The buffer must outlast the whole op: the use is implicit, or nested too deeply to be tracked.
    Opaque,
}

/// The liveness of one buffer in one block.
#[derive(Clone, Copy)]
struct LastUse {
    op: Op,
    kind: UseKind,
    /// Whether the buffer is defined in an earlier block of the region.
    is_live_in: bool,
}

/// A SESE region throughout which a buffer is live.
#[derive(Clone, Copy)]
pub(crate) struct LiveThrough {
    /// See [`SeseRegions::chain`].
    pub(crate) chain: usize,
    /// The position of the block at which the region ends.
    pub(crate) end: usize,
}

/// The buffers whose last use in a block is one op, sorted.
pub(crate) type Deaths = SmallVec<(Buffer, UseKind), 2>;

/// The liveness of the tracked buffers of a function.
#[derive(Default)]
pub(crate) struct Liveness {
    last_uses: FxHashMap<(Block, Buffer), LastUse>,
    /// By the block at which the region starts.
    live_through: FxHashMap<(Block, Buffer), LiveThrough>,
    deaths: IdMap<Op, Deaths>,
}

impl Liveness {
    /// The buffers that no later op of the block of `op` needs.
    pub(crate) fn deaths(&self, op: Op) -> &[(Buffer, UseKind)] {
        self.deaths.get(op).map_or(&[], |deaths| deaths)
    }

    /// Whether `block`, or a block that it leads to, needs `buffer`.
    pub(crate) fn is_needed(&self, block: Block, buffer: Buffer) -> bool {
        self.last_uses.contains_key(&(block, buffer))
    }

    /// Whether `buffer` is defined before `block` and needed in or after it.
    pub(crate) fn is_live_in(&self, block: Block, buffer: Buffer) -> bool {
        self.last_uses.get(&(block, buffer)).is_some_and(|last_use| last_use.is_live_in)
    }

    /// The largest SESE region that starts at `block` and throughout which `buffer` is live.
    pub(crate) fn live_through(&self, block: Block, buffer: Buffer) -> Option<LiveThrough> {
        self.live_through.get(&(block, buffer)).copied()
    }

    /// Makes `op` the last use of `buffer` in `block`, and returns the previous one.
    fn set_last_use(&mut self, block: Block, buffer: Buffer, op: Op, kind: UseKind) -> Option<(Op, UseKind)> {
        let mut previous = None;
        self.last_uses
            .entry((block, buffer))
            .and_modify(|last_use| {
                previous = Some((last_use.op, last_use.kind));
                *last_use = LastUse { op, kind, ..*last_use };
            })
            .or_insert(LastUse { op, kind, is_live_in: false });
        previous
    }

    /// The number of successors of the last use of `buffer` in `block`.
    fn count_successors(&self, ir: &Module, block: Block, buffer: Buffer) -> usize {
        self.last_uses.get(&(block, buffer)).map_or(0, |last_use| ir.successors(last_use.op).len())
    }

    fn extend_to_block_end(&mut self, ir: &Module, block: Block, buffer: Buffer) {
        let Some(last) = ir.last_op(block) else { return };
        if self.last_uses.get(&(block, buffer)).is_none_or(|last_use| last_use.op != last) {
            self.set_last_use(block, buffer, last, UseKind::EndOfBlock);
        }
    }

    /// Makes `buffer` live throughout the SESE region from `start` to the block at position `end`.
    fn extend_through(
        &mut self,
        ir: &Module,
        start: Block,
        buffer: Buffer,
        regions: &SeseRegions,
        end: usize,
    ) {
        self.extend_to_block_end(ir, start, buffer);
        let region = LiveThrough { chain: regions.chain(ir.block_position(start)), end };
        let largest = self.live_through.entry((start, buffer)).or_insert(region);
        if regions.is_before(largest.end, end) {
            *largest = region;
        }
    }
}

/// A [`Liveness`] that lacks the wide live ranges which no SESE region contains.
pub(crate) struct PartialLiveness {
    liveness: Liveness,
    walkers: IdMap<Region, LiveInWalker>,
    /// The blocks from which each buffer is walked backwards, sorted by buffer.
    walk_starts: Vec<(Buffer, Block)>,
    /// The slice of `walk_starts` of each buffer whose live range is missing.
    unbounded: Vec<Range<usize>>,
}

impl PartialLiveness {
    /// `get_tracked` maps a value to the buffer that it keeps live. Each of `implicit_uses` pairs a buffer with an op
    /// that is directly in its defining region and that it must outlast.
    pub(crate) fn new(
        ir: &Module,
        aliases: &BufferAliases,
        function: Op,
        get_tracked: impl Fn(Value) -> Option<Buffer>,
        implicit_uses: &[(Buffer, Op)],
    ) -> Self {
        let (liveness, walk_starts) = uses::collect_uses(ir, aliases, function, get_tracked);
        let mut partial =
            PartialLiveness { liveness, walkers: IdMap::default(), walk_starts, unbounded: Vec::new() };
        for &(buffer, op) in implicit_uses {
            partial.add_implicit_use(ir, aliases, buffer, op);
        }
        // A buffer that is live up to a branch with many successors has a wide range within its defining block.
        for (&(block, buffer), last_use) in &partial.liveness.last_uses {
            if ir.successors(last_use.op).len() > MAX_NARROW_EDGES
                && aliases.definition(ir, buffer).0 == block
            {
                partial.walk_starts.push((buffer, block));
            }
        }
        partial.walk_starts.sort_by_key(|&(buffer, _)| buffer);

        let mut wide = Vec::new();
        let mut start = 0;
        for starts in partial.walk_starts.chunk_by(|one, other| one.0 == other.0) {
            wide.push(start..start + starts.len());
            start += starts.len();
        }
        wide.retain(|starts| partial.add_live_range(ir, aliases, starts.clone(), MAX_NARROW_EDGES).is_none());
        if wide.len() <= MAX_EXACT_WIDE_RANGES {
            for starts in wide.drain(..) {
                partial.add_live_range(ir, aliases, starts, usize::MAX);
            }
        }
        wide.retain(|starts| !partial.extend_through_uses(ir, aliases, starts.clone()));
        PartialLiveness { unbounded: wide, ..partial }
    }

    /// The buffers whose live ranges are missing.
    pub(crate) fn unbounded_buffers(&self) -> impl Iterator<Item = Buffer> {
        self.unbounded.iter().map(|starts| self.walk_starts[starts.start].0)
    }

    /// Adds the missing live ranges.
    pub(crate) fn finish(mut self, ir: &Module, aliases: &BufferAliases) -> Result<Liveness> {
        let mut remaining_edges = MAX_UNBOUNDED_EDGES;
        for starts in std::mem::take(&mut self.unbounded) {
            let buffer = self.walk_starts[starts.start].0;
            let Some(edge_count) = self.add_live_range(ir, aliases, starts, remaining_edges) else {
                let message = format!(
                    "too many buffers are live across branches whose paths do not merge: their live ranges \
                     exceed the limit of {MAX_UNBOUNDED_EDGES} control-flow edges; split the function"
                );
                return Err(Diagnostic::error(ir.value_location(aliases.value(buffer)), message));
            };
            remaining_edges -= edge_count;
        }
        let mut liveness = self.liveness;
        for (&(_, buffer), last_use) in &liveness.last_uses {
            liveness.deaths.get_or_insert_with(last_use.op, Deaths::new).push((buffer, last_use.kind));
        }
        for deaths in liveness.deaths.values_mut() {
            deaths.sort_unstable();
        }
        Ok(liveness)
    }

    fn add_implicit_use(&mut self, ir: &Module, aliases: &BufferAliases, buffer: Buffer, op: Op) {
        let Some(block) = ir.parent_block(op) else { return };
        let previous = self.liveness.last_uses.get(&(block, buffer)).map(|last_use| last_use.op);
        if previous.is_none() && aliases.definition(ir, buffer).0 != block {
            self.walk_starts.push((buffer, block));
        }
        if ends_block(ir, op) {
            self.liveness.extend_to_block_end(ir, block, buffer);
        } else if previous.is_none_or(|previous| previous == op || ir.is_before(previous, op)) {
            self.liveness.set_last_use(block, buffer, op, UseKind::Opaque);
        }
    }

    /// Makes a buffer live on all paths to the blocks of `walk_starts[starts]`. Returns the number of edges that leave
    /// its live range, or `None`, with nothing changed, if that exceeds `max_edges`.
    fn add_live_range(
        &mut self,
        ir: &Module,
        aliases: &BufferAliases,
        starts: Range<usize>,
        max_edges: usize,
    ) -> Option<usize> {
        let buffer = self.walk_starts[starts.start].0;
        let liveness = &mut self.liveness;
        let (defining_block, region) = aliases.definition(ir, buffer);
        let walker = self.walkers.get_or_insert_with(region, || LiveInWalker::new(ir, region));
        let using_blocks = self.walk_starts[starts].iter().map(|&(_, block)| block);
        let max_successors =
            using_blocks.clone().map(|block| liveness.count_successors(ir, block, buffer)).max();
        let max_successors = max_successors.filter(|&count| count <= max_edges)?;
        let positions = using_blocks.map(|block| ir.block_position(block));
        let edge_count = walker.walk(ir.block_position(defining_block), positions, max_edges)?;

        let blocks = ir.blocks(region);
        for &LiveInBlock { block, region_start } in &walker.live_in_blocks {
            if let Some(last_use) = liveness.last_uses.get_mut(&(blocks[block], buffer)) {
                last_use.is_live_in = true;
            }
            if let Some(start) = region_start {
                liveness.extend_through(ir, blocks[start], buffer, &walker.regions, block);
            } else {
                for predecessor in walker.predecessors.successors(block) {
                    liveness.extend_to_block_end(ir, blocks[predecessor], buffer);
                }
            }
        }
        Some(edge_count.max(max_successors))
    }

    /// Makes a buffer live throughout a SESE region from its definition past the blocks of `walk_starts[starts]`.
    /// Returns whether there is such a region.
    fn extend_through_uses(&mut self, ir: &Module, aliases: &BufferAliases, starts: Range<usize>) -> bool {
        let buffer = self.walk_starts[starts.start].0;
        let (defining_block, region) = aliases.definition(ir, buffer);
        let regions = &self.walkers[region].regions;
        let blocks = self.walk_starts[starts].iter().map(|&(_, block)| {
            (ir.block_position(block), self.liveness.count_successors(ir, block, buffer) > MAX_NARROW_EDGES)
        });
        let Some(end) = regions.find_end(ir.block_position(defining_block), blocks) else { return false };
        self.liveness.extend_through(ir, defining_block, buffer, regions, end);
        true
    }
}

/// Whether `op` is a terminator, or an unregistered op in the position of one. No op can be inserted after it.
pub(crate) fn ends_block(ir: &Module, op: Op) -> bool {
    ir.has_any_trait(op, Traits::TERMINATOR)
        || ir.next_op(op).is_none() && ir.is::<tenure_ir::builtin::UnregisteredOp>(op)
}
