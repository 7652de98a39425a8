//! The walk that finds the last use of each tracked buffer in each block.

use tenure_ir::{Block, IdMap, Module, Op, Region, SubtreeSummary, Value, with_stack};

use super::{Liveness, UseKind};
use crate::analysis::alias::{Buffer, BufferAliases};

/// Uses are tracked down to this many regions below the definition. That bounds the work per use, and the number of
/// branches that may each have to free the buffer.
const MAX_TRACKED_DEPTH: usize = 16;

/// Returns the last uses, and the upward-exposed uses: the blocks that use a buffer of another block of their region.
pub(super) fn collect_uses(
    ir: &Module,
    aliases: &BufferAliases,
    function: Op,
    get_tracked: impl Fn(Value) -> Option<Buffer>,
) -> (Liveness, Vec<(Buffer, Block)>) {
    let mut collector = UseCollector {
        ir,
        aliases,
        get_tracked,
        liveness: Liveness::default(),
        upward_exposed: Vec::new(),
        path: Vec::new(),
        depths: IdMap::default(),
    };
    collector.visit_regions(function);
    (collector.liveness, collector.upward_exposed)
}

struct UseCollector<'a, 'c, F> {
    ir: &'a Module<'c>,
    aliases: &'a BufferAliases,
    get_tracked: F,
    liveness: Liveness,
    upward_exposed: Vec<(Buffer, Block)>,
    /// The current op and its ancestors, with their blocks, outermost first.
    path: Vec<(Block, Op)>,
    /// For each visited region, the index of its ops in `path`.
    depths: IdMap<Region, usize>,
}

impl<F: Fn(Value) -> Option<Buffer>> UseCollector<'_, '_, F> {
    fn visit_regions(&mut self, parent: Op) {
        let ir = self.ir;
        for &region in ir.regions(parent) {
            self.depths.insert(region, self.path.len());
            for &block in ir.blocks(region) {
                for op in ir.ops(block).filter(|&op| ir.may_contain(op, SubtreeSummary::MEMREFS)) {
                    self.visit_op(block, op);
                }
            }
        }
    }

    fn visit_op(&mut self, block: Block, op: Op) {
        self.path.push((block, op));
        for &operand in self.ir.operands(op) {
            if let Some(buffer) = (self.get_tracked)(operand) {
                self.record_use(block, buffer);
            }
        }
        if self.ir.regions_may_contain(op, SubtreeSummary::MEMREFS) {
            with_stack(|| self.visit_regions(op));
        }
        self.path.pop();
    }

    /// Records a use in each block from `using_block` outwards to the region that defines `buffer`.
    fn record_use(&mut self, using_block: Block, buffer: Buffer) {
        let (defining_block, region) = self.aliases.definition(self.ir, buffer);
        let depth = if defining_block == using_block {
            Some(self.path.len() - 1)
        } else {
            self.depths.get(region).copied()
        };
        let path = depth.and_then(|depth| self.path.get(depth..)).unwrap_or_default();
        for (level, &(block, op)) in path.iter().enumerate().take(MAX_TRACKED_DEPTH).rev() {
            let kind = if level + 1 == path.len() {
                UseKind::Operand
            } else if level + 1 == MAX_TRACKED_DEPTH {
                UseKind::Opaque
            } else {
                UseKind::Nested
            };
            // Ops are visited in preorder, so the outer levels are up to date if this one is.
            match self.liveness.set_last_use(block, buffer, op, kind) {
                Some(previous) if previous == (op, kind) => break,
                None if level == 0 && block != defining_block => self.upward_exposed.push((buffer, block)),
                _ => {}
            }
        }
    }
}
