//! Iteration over ops. No iterator recurses or allocates.

use std::iter::successors;

use super::{Block, Module, Op, Region, SubtreeSummary};

impl Module<'_> {
    /// The block's ops, first to last.
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The block's ops, last to first.
    pub fn ops_reversed(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        successors(self.last_op(block), |&op| self.previous_op(op))
    }

    /// The last op of each of the region's blocks that does not branch to another block.
    pub fn exits(&self, region: Region) -> impl Iterator<Item = Op> + '_ {
        self.blocks(region).iter().filter_map(|&block| self.exit(block))
    }

    /// The last op of the block, if it is among the [exits](Self::exits) of its region.
    #[inline]
    pub fn exit(&self, block: Block) -> Option<Op> {
        self.last_op(block).filter(|&op| {
            self.successors(op).is_empty() && !self.has_any_trait(op, crate::Traits::UNREACHABLE)
        })
    }

    /// The ancestors of `op`, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> + '_ {
        successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    /// `op` or its ancestor whose parent block is `block`.
    pub fn ancestor_in(&self, op: Op, block: Block) -> Option<Op> {
        std::iter::once(op).chain(self.ancestors(op)).find(|&op| self.parent_block(op) == Some(block))
    }

    /// `root` and its nested ops, in preorder.
    pub fn walk(&self, root: Op) -> impl Iterator<Item = Op> + '_ {
        successors(Some(root), move |&op| self.next_in_walk(root, op))
    }

    /// The ops of [`Self::walk`] that [may involve](Self::may_contain) any of `contents`.
    pub fn walk_containing(&self, root: Op, contents: SubtreeSummary) -> impl Iterator<Item = Op> + '_ {
        let first = Some(root).filter(|&root| self.may_contain(root, contents));
        successors(first, move |&op| self.next_containing(root, op, contents))
    }

    /// The op after `op` in [`Self::walk_containing`], for a walk that modifies the IR.
    #[inline]
    pub fn next_containing(&self, root: Op, op: Op, contents: SubtreeSummary) -> Option<Op> {
        let mut next = if self.regions_may_contain(op, contents) {
            self.next_in_walk(root, op)?
        } else {
            self.next_outside(root, op)?
        };
        while !self.may_contain(next, contents) {
            next = self.next_outside(root, next)?;
        }
        Some(next)
    }

    /// The op after `op` in [`Self::walk`], for a walk that modifies the IR.
    #[inline]
    pub fn next_in_walk(&self, root: Op, op: Op) -> Option<Op> {
        match self.regions(op) {
            [] => self.next_outside(root, op),
            regions => self.first_op_from(regions, 0).or_else(|| self.next_outside(root, op)),
        }
    }

    /// As [`Self::next_in_walk`], but skips the ops within `op`.
    #[inline]
    pub fn next_outside(&self, root: Op, op: Op) -> Option<Op> {
        if op == root { None } else { self.next_op(op).or_else(|| self.next_after_block(root, op)) }
    }

    /// The op that a walk visits after `op`, which is the last op of its block.
    fn next_after_block(&self, root: Op, mut op: Op) -> Option<Op> {
        loop {
            let block = self.parent_block(op)?;
            let region = self.block_region(block)?;
            op = self.region_owner(region)?;
            let regions = &self.regions(op)[self.region_position(region)..];
            if let Some(next) = self.first_op_from(regions, self.block_position(block) + 1) {
                return Some(next);
            } else if op == root {
                return None;
            } else if let Some(next) = self.next_op(op) {
                return Some(next);
            }
        }
    }

    #[inline]
    fn first_op_from(&self, regions: &[Region], mut skipped_blocks: usize) -> Option<Op> {
        regions.iter().find_map(|&region| {
            let blocks = &self.blocks(region)[std::mem::take(&mut skipped_blocks)..];
            blocks.iter().find_map(|&block| self.first_op(block))
        })
    }
}
